// Downloads the files of a remote module.
import { join } from "node:path";
import { type Json, messageOf, PurlinError } from "@purlin/model";
import { assertLinksStayInside, checkOut, jsonOf, unpack } from "@purlin/plugin-host/download";
import type { ComponentContext } from "@purlin/plugin-kit";
import {
  at,
  badReply,
  type Constraint,
  isText,
  listAt,
  newest,
  readCliConfig,
  secureUrl,
} from "@purlin/terraform-registry";
import { discover, Server } from "@purlin/terraform-registry/client";
import { type Location, packageNameOf, parseSource } from "./address.js";

export type FetchContext = Pick<ComponentContext, "cwd" | "env" | "output">;

export interface Wanted {
  readonly location: Location;
  readonly constraint: Constraint;
  /** The commit that the lock file has. A branch or a tag may have moved since. */
  readonly commit: string | undefined;
}

export interface Fetched {
  readonly folder: string;
  /** A registry's version, a git reference, or `any`. */
  readonly version: string;
  readonly commit?: string | undefined;
  /** Where a registry says that the module is among the files. */
  readonly subfolder: string;
}

const MAX_UNPACKED = { bytes: 1024 ** 3, entries: 100_000 };

/** `scratch` is an empty folder. */
export async function fetchModule(wanted: Wanted, scratch: string, context: FetchContext): Promise<Fetched> {
  const server = new Server(await readCliConfig(context.env, context.cwd), context);
  const { location: given, commit } = wanted;
  const { location, version } =
    given.kind === "registry"
      ? await askRegistry(server, given, wanted.constraint)
      : { location: given, version: given.kind === "git" ? given.ref : "any" };
  context.output("stderr", `Downloading the module ${packageNameOf(given)}${version === "any" ? "" : ` ${version}`}\n`);
  const folder = join(scratch, "module");
  const fetched = { folder, version, subfolder: given === location ? "" : location.subfolder };
  if (location.kind === "git") {
    const actual = await checkOut(location.url, commit ?? location.ref, folder, context);
    await refusingFaults(assertLinksStayInside(folder));
    return { ...fetched, commit: actual };
  }
  const archive = join(scratch, "archive");
  await server.file(secureUrl(location.url), archive);
  if (location.format === "zip") await (await import("@purlin/terraform-registry/unzip")).unzip(archive, folder);
  else await refusingFaults(unpack(archive, folder, 0, MAX_UNPACKED));
  return fetched;
}

async function refusingFaults(work: Promise<void>): Promise<void> {
  await work.catch((error: unknown) => {
    throw new PurlinError(
      "PLUGIN_ARCHIVE_INVALID",
      `the module is refused: ${messageOf(error).replace("the plugin's", "its")}`,
    );
  });
}

type Download = Exclude<Location, { kind: "registry" }>;

async function askRegistry(
  server: Server,
  { host, path }: Location & { kind: "registry" },
  constraint: Constraint,
): Promise<{ location: Download; version: string }> {
  const base = secureUrl(`${path}/`, await discover(server, host, "module"));
  const [listed] = listAt(await server.json(new URL("versions", base), host), "modules");
  const versions = listAt(listed, "versions")
    .map((entry) => at(entry, "version"))
    .filter(isText);
  const release = newest(
    versions.map((written) => ({ written, version: written.replace(/^v/, "") })),
    constraint,
  );
  if (!release)
    throw new PurlinError("PLUGIN_DOWNLOAD_FAILED", `${host}/${path} has no such version`, {
      hint: "Check the module's version.",
    });
  const url = new URL(`${release.written}/download`, base);
  const answer = await server.answer(url, host);
  const written = answer.headers["x-terraform-get"] ?? at(jsonOf({ url: url.href }, answer) as Json, "location");
  if (!isText(written)) throw badReply(url, "its answer has no location");
  const location = parseSource(/^\.{0,2}\//.test(written) ? new URL(written, url).href : written);
  // A registry must not be able to name files on this machine.
  if (location.kind === "registry" || location.url.startsWith("file:"))
    throw badReply(url, "its answer names no remote repository or archive");
  return { location, version: release.version };
}
