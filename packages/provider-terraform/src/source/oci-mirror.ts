// OpenTofu's layout of a provider in an OCI repository: a tag is an index, with a manifest and a zip for each platform.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { evaluate, hasErrors, parseTemplate, SourceFile } from "@purlin/hcl";
import { isList, type Json, messageOf, PurlinError } from "@purlin/model";
import { THIS_PLATFORM } from "@purlin/plugin-host";
import { getBytes, getFile, jsonOf } from "@purlin/plugin-host/download";
import type { ComponentContext } from "@purlin/plugin-kit";
import { at, badReply, type CliConfig, isText, listAt, secureUrl } from "@purlin/terraform-registry";
import { type Address, TARGET } from "./address.js";
import { assertChecksum } from "./checksums.js";
import { OciRepository } from "./oci-repository.js";
import { type Archive, noBuild, type Remote } from "./remote.js";

const INDEX = "application/vnd.oci.image.index.v1+json";
const MANIFEST = "application/vnd.oci.image.manifest.v1+json";
const PROVIDER = "application/vnd.opentofu.provider";
const REPOSITORY = /^([a-z\d][a-z\d.-]*(?::\d+)?)\/([a-z\d][\w.-]*(?:\/[a-z\d][\w.-]*)*)$/i;
const MAX_PAGES = 1000;

export async function openOciMirror(
  template: string,
  address: Address,
  config: CliConfig,
  context: ComponentContext,
): Promise<Remote> {
  const [host, name] = repositoryOf(template, address);
  const repository = new OciRepository(host, name, config, context);
  // A tag cannot have a plus sign.
  const versions = (await listTags(repository)).map((tag) => tag.replaceAll("_", "+"));
  return { versions, download: (version, scratch) => download(repository, version, scratch) };
}

function repositoryOf(template: string, { host, namespace, type }: Address): [host: string, name: string] {
  const invalid = (problem: string): PurlinError =>
    new PurlinError("PLUGIN_SOURCE_INVALID", `the repository_template of oci_mirror ${problem}`, {
      hint: 'Write it like "example.com/providers/${namespace}/${type}". It may use ${hostname} too.',
    });
  const { expression, diagnostics } = parseTemplate(new SourceFile("repository_template", template));
  if (hasErrors(diagnostics)) throw invalid("is not a template");
  let text: unknown;
  try {
    text = evaluate(expression, { variables: new Map(Object.entries({ hostname: host, namespace, type })) });
  } catch (error) {
    throw invalid(`fails: ${messageOf(error)}`);
  }
  const [, registry, name] = (typeof text === "string" && REPOSITORY.exec(text)) || [];
  if (registry && name) return [registry, name];
  throw invalid("gives no host and repository");
}

async function listTags(repository: OciRepository): Promise<string[]> {
  const tags: string[] = [];
  let url = new URL("tags/list", repository.base);
  for (let page = 0; page < MAX_PAGES; page++) {
    const answer = await repository.send(url, "application/json", (link) => getBytes(link, repository.context));
    const listed = at(jsonOf({ url: url.href }, answer) as Json, "tags");
    if (!isList(listed) && listed !== null) throw badReply(url, "its answer has no list of tags");
    for (const tag of listed ?? []) if (isText(tag)) tags.push(tag);
    const next = /<([^>]+)>;\s*rel="?next/.exec(String(answer.headers.link))?.[1];
    if (!next) return tags;
    url = secureUrl(next, url);
  }
  throw badReply(url, `its tags fill more than ${MAX_PAGES} pages`);
}

async function download(repository: OciRepository, version: string, scratch: string): Promise<Archive> {
  const url = new URL(`manifests/${version.replaceAll("+", "_")}`, repository.base);
  const index = await readManifest(repository, url, INDEX);
  if (at(index, "artifactType") !== PROVIDER) throw badReply(url, `its artifactType is not ${PROVIDER}`);
  const targets = listAt(index, "manifests").filter((each) => at(each, "artifactType") === `${PROVIDER}-target`);
  const platformOf = (target: Json): string =>
    ["os", "architecture"]
      .map((key) => at(target, "platform", key))
      .filter(isText)
      .join("_");
  const target = targets.find((each) => platformOf(each) === TARGET);
  if (!target) throw noBuild(version, targets.map(platformOf));

  const digest = digestOf(target, url);
  const manifest = await readManifest(
    repository,
    new URL(`manifests/sha256:${digest}`, repository.base),
    MANIFEST,
    digest,
  );
  const [layer, another] = listAt(manifest, "layers").filter((each) => at(each, "mediaType") === "archive/zip");
  if (!layer || another) throw badReply(url, `it has to have exactly one archive/zip for ${TARGET}`);
  const expected = digestOf(layer, url);
  const path = join(scratch, "archive.zip");
  const actual = await repository.send(new URL(`blobs/sha256:${expected}`, repository.base), "*/*", (link) =>
    getFile(link, path, repository.context, () => undefined),
  );
  assertChecksum("its archive", actual, expected, "the mirror");
  return { path, checksums: { [`${THIS_PLATFORM}.zip`]: actual }, contentHashes: [] };
}

async function readManifest(repository: OciRepository, url: URL, type: string, digest?: string): Promise<Json> {
  const answer = await repository.send(url, type, (link) => getBytes(link, repository.context));
  if (digest)
    assertChecksum("its manifest", createHash("sha256").update(answer.body).digest("hex"), digest, "the mirror");
  return jsonOf({ url: url.href }, answer) as Json;
}

function digestOf(descriptor: Json, url: URL): string {
  const digest = at(descriptor, "digest");
  if (isText(digest) && /^sha256:[\da-f]{64}$/.test(digest)) return digest.slice("sha256:".length);
  throw badReply(url, "it has a digest that is no SHA-256");
}
