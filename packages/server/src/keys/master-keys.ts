import { createHash, randomBytes } from "node:crypto";
import { open, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";
import type { StackRow } from "../database/tables.js";
import { KEY_BYTES, seal, unseal } from "./cipher.js";

export type WrappedKey = Pick<StackRow, "data_key" | "master_key">;
export type KeySource = { readonly text: string } | { readonly file: string };

export const MASTER_KEY_VARIABLE = "PURLIN_SERVER_MASTER_KEY";

/** The keys that wrap those of the stacks. The first wraps, and any unwraps. */
export class MasterKeys {
  constructor(readonly source: KeySource) {}

  /** By ID. A file is read each time, so a rotation needs no restart. */
  async load(): Promise<Map<string, Buffer>> {
    const { source } = this;
    const [where, text] =
      "text" in source ? [MASTER_KEY_VARIABLE, source.text] : [source.file, await readKeys(source.file)];
    const words = text.split(/[\s,]+/).filter(Boolean);
    if (words.length === 0 || !words.every((word) => /^[A-Za-z\d+/]{43}=$/.test(word))) {
      throw new PurlinError("MASTER_KEY_INVALID", `${where} has to hold keys of ${KEY_BYTES} bytes in base64`, {
        hint: "`openssl rand -base64 32` makes one.",
      });
    }
    return new Map(words.map((word) => Buffer.from(word, "base64")).map((key) => [idOf(key), key]));
  }

  async wrap(stackId: string, dataKey: Buffer = randomBytes(KEY_BYTES)): Promise<WrappedKey> {
    const [key = Buffer.of()] = (await this.load()).values();
    return { master_key: idOf(key), data_key: seal(key, stackId, dataKey).toString("base64") };
  }

  async unwrap({ id, data_key: wrapped, master_key: keyId }: WrappedKey & { id: string }): Promise<Buffer> {
    const key = (await this.load()).get(keyId);
    const dataKey = key && unseal(key, id, Buffer.from(wrapped, "base64"));
    if (dataKey) return dataKey;
    throw missingMasterKey(keyId);
  }
}

export function missingMasterKey(id: string): PurlinError {
  return new PurlinError(
    "MASTER_KEY_INVALID",
    `stacks are under the master key ${id}, which this server does not have`,
  );
}

/** Puts a new key first. The file is on disk before anything is wrapped by that key. */
export async function addKeyToFile(file: string): Promise<void> {
  try {
    const older = await readFile(file, "utf8").catch((error: unknown) => {
      if (errnoOf(error) === "ENOENT") return "";
      throw error;
    });
    const partial = `${file}.${process.pid}.partial`;
    await writeFile(partial, `${randomBytes(KEY_BYTES).toString("base64")}\n${older}`, { mode: 0o600, flush: true });
    await rename(partial, file);
    const folder = await open(dirname(file));
    await folder.sync().finally(() => folder.close());
  } catch (error) {
    throw new PurlinError("FILE_UNWRITABLE", `the master key cannot be written: ${messageOf(error)}`);
  }
}

function readKeys(file: string): Promise<string> {
  return readFile(file, "utf8").catch((error: unknown) => {
    throw new PurlinError("MASTER_KEY_INVALID", `the master key cannot be read: ${messageOf(error)}`);
  });
}

function idOf(key: Buffer): string {
  return createHash("sha256").update(key).digest("hex").slice(0, 12);
}
