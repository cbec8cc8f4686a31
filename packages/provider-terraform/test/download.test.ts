// Downloads from a registry and from a network mirror. Only the HTTP client is replaced.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { jest } from "@jest/globals";
import { PurlinError } from "@purlin/model";
import { THIS_PLATFORM } from "@purlin/plugin-host";
import * as download from "@purlin/plugin-host/download";
import { TARGET } from "../src/source/address.js";
import { findProvider } from "../src/source/find.js";
import { cleanUp, contextIn, newFolder } from "./harness.js";

const sha256 = (content: string | Buffer, encoding: "hex" | "base64" = "hex") =>
  createHash("sha256").update(content).digest(encoding);

let served: Record<string, unknown>;
let requests: [string, string | undefined][];
let home: string;

function answer({ url, headers }: download.Link) {
  requests.push([url, headers?.authorization]);
  if (url in served) return served[url];
  throw new PurlinError("PLUGIN_DOWNLOAD_FAILED", `${url}: HTTP 404`);
}

jest.unstable_mockModule("@purlin/plugin-host/download", () => ({
  ...download,
  getJson: async (link: download.Link) => answer(link),
  async getFile(link: download.Link, path: string) {
    const content = answer(link) as Buffer;
    writeFileSync(path, content);
    return sha256(content);
  },
}));

beforeEach(() => void ([served, requests, home] = [{}, [], newFolder()]));
afterEach(cleanUp);

const EXECUTABLE = "terraform-provider-cloud_v1.2.0";
const FILE = `terraform-provider-cloud_1.2.0_${TARGET}.zip`;
const OTHER_DIGEST = "ab".repeat(32);

/** An archive with one entry, which is not compressed. */
function zip(name = EXECUTABLE, content = "binary") {
  const u32 = (...values: number[]) => Buffer.from(Uint32Array.of(...values).buffer);
  const sizes = u32(crc32(content), content.length, content.length, name.length);
  const entry = Buffer.concat([u32(0x04034b50), Buffer.alloc(10), sizes, Buffer.from(name + content)]);
  const directory = Buffer.concat([u32(0x02014b50), Buffer.alloc(12), sizes, Buffer.alloc(14), Buffer.from(name)]);
  return Buffer.concat([
    entry,
    directory,
    u32(0x06054b50, 0, 0x10001, directory.length, entry.length),
    Buffer.alloc(2),
  ]);
}

function publish(archive: Buffer, { listed = sha256(archive), ...release }: Record<string, string> = {}) {
  const base = "https://registry.test/v1/team/cloud";
  served = {
    "https://registry.test/.well-known/terraform.json": { "providers.v1": "/v1" },
    [`${base}/versions`]: { versions: ["1.1.0", "1.2.0", "2.0.0"].map((version) => ({ version })) },
    [`${base}/1.2.0/download/${TARGET.replace("_", "/")}`]: {
      filename: FILE,
      shasum: sha256(archive),
      download_url: `https://files.test/${FILE}`,
      shasums_url: "https://files.test/sums",
      ...release,
    },
    "https://files.test/sums": `${OTHER_DIGEST}  terraform-provider-cloud_1.2.0_plan9_arm.zip\n${listed}  ${FILE}\n`,
    [`https://files.test/${FILE}`]: archive,
  };
}

const find = (version = "~> 1.1", env = {}, checksums = {}) =>
  findProvider({ source: "registry.test/team/cloud", version, checksums, isExplicit: false }, contextIn(home, env));
const isCached = () => existsSync(join(home, ".pulumi/purlin/terraform/registry.test"));

test("a provider is downloaded once, with the checksums of every platform", async () => {
  publish(zip());
  const found = await find();
  expect([found.version, readFileSync(found.command, "utf8"), isCached()]).toEqual(["1.2.0", "binary", true]);
  expect(found.checksums).toEqual({
    [THIS_PLATFORM]: sha256("binary"),
    [`${THIS_PLATFORM}.zip`]: sha256(zip()),
    "plan9-arm.zip": OTHER_DIGEST,
  });
  requests = [];
  expect([await find("1.2.0"), requests]).toEqual([found, []]);
});

test.each([
  ["a variable", { TF_TOKEN_registry_test: "sesame" }, ""],
  ["the CLI configuration", {}, 'credentials "registry.test" {\n  token = "sesame"\n}\n'],
])("a token from %s goes to its own host alone", async (_, env, config) => {
  publish(zip());
  writeFileSync(join(home, ".terraformrc"), config);
  await find("1.2.0", env);
  expect(new Set(requests.map(([url, token]) => `${new URL(url).host} ${token}`))).toEqual(
    new Set(["registry.test Bearer sesame", "files.test undefined"]),
  );
});

test.each([
  ["and the registry has", zip(), { shasum: OTHER_DIGEST }],
  ["and its list of checksums has", zip(), { listed: OTHER_DIGEST }],
  ["is not an https:// URL", zip(), { download_url: `http://files.test/${FILE}` }],
  ["its answer has no shasums_url", zip(), { shasums_url: "" }],
  ["its archive is refused: invalid relative path", zip(`../${EXECUTABLE}`), {}],
  ["its archive is refused", zip().subarray(0, 50), {}],
  ["it holds no terraform-provider-cloud", zip("README"), {}],
])("a bad download leaves nothing behind: %s", async (message, archive, claims) => {
  publish(archive, claims);
  await expect(find()).rejects.toThrow(message);
  expect(isCached()).toBe(false);
});

test("another build than the pinned one, a missing version and an unwanted download are refused", async () => {
  publish(zip());
  await expect(find("1.2.0", {}, { [THIS_PLATFORM]: OTHER_DIGEST })).rejects.toThrow("and the project has");
  await expect(find("3.0.0")).rejects.toThrow("has no such version");
  await expect(find("", { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true" })).rejects.toThrow("is not installed");
  expect(isCached()).toBe(false);
});

test("a network mirror's hashes are checked", async () => {
  const base = "https://mirror.test/registry.test/team/cloud";
  const findWith = (hash: string) => {
    served = {
      [`${base}/index.json`]: { versions: { "1.2.0": {} } },
      [`${base}/1.2.0.json`]: { archives: { [TARGET]: { url: FILE, hashes: [hash] } } },
      [`${base}/${FILE}`]: zip(),
    };
    return find();
  };
  writeFileSync(
    join(home, ".tofurc"),
    'provider_installation {\n  network_mirror { url = "https://mirror.test" }\n}\n',
  );
  await expect(findWith(`zh:${OTHER_DIGEST}`)).rejects.toThrow("and the mirror has abab");
  await expect(findWith("h1:AAAA")).rejects.toThrow("and the mirror has h1:AAAA");
  const found = await findWith(`h1:${sha256(`${sha256("binary")}  ${EXECUTABLE}\n`, "base64")}`);
  expect(found.version).toBe("1.2.0");
});
