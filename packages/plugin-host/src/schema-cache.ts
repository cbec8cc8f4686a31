import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Environment, pulumiHome } from "@purlin/plugin-kit";
import type { FoundPlugin } from "./find.js";

const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");

/**
 * Only an installed executable has its schema kept, since any other plugin can change under the same version. A file
 * starts with the digest of the rest, and one that is damaged or cannot be written is passed by.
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
  const temporary = `${path}.${randomUUID()}`;
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(temporary, `${sha256(schema)}\n${schema}`, { mode: 0o600 });
    await rename(temporary, path);
  } catch {
    await rm(temporary, { force: true }).catch(() => undefined);
  }
  return schema;
}
