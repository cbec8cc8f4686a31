import { createHash } from "node:crypto";
import { mkdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { type Environment, pulumiHome } from "@purlin/plugin-kit";
import writeFileAtomic from "write-file-atomic";
import type { FoundPlugin } from "./find.js";

const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");

/**
 * Returns a provider's schema from disk, or from `read`. Only the schemas of installed executables are cached, since any
 * other plugin can change under the same version. A file starts with the digest of the rest, and a damaged one is ignored.
 */
export async function throughSchemaCache(
  found: FoundPlugin | undefined,
  parameterization: object | undefined,
  env: Environment,
  read: () => Promise<string>,
): Promise<string> {
  if (found?.source !== "cache" || !found.command) return read();
  const { size, ctimeMs } = await stat(found.command);
  const folder = join(pulumiHome(env), "purlin/schemas");
  const path = join(folder, sha256(JSON.stringify([found.command, size, ctimeMs, parameterization])));
  const kept = await readFile(path, "utf8").catch(() => "");
  const old = kept.slice(kept.indexOf("\n") + 1);
  if (kept.startsWith(`${sha256(old)}\n`)) return old;

  const schema = await read();
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFileAtomic(path, `${sha256(schema)}\n${schema}`, { mode: 0o600, fsync: false });
  } catch {
    // The next run asks the provider again.
  }
  return schema;
}
