// What the commands below `purlin serve` do to the database, whether or not a server is running on it.
import { resolve } from "node:path";
import { PurlinError } from "@purlin/model";
import { OPERATOR } from "./access/audit.js";
import { requireUser } from "./access/roles.js";
import { issueToken } from "./access/tokens.js";
import { restoreBackup, writeBackup } from "./database/backup.js";
import type { Database } from "./database/database.js";
import { addKeyToFile } from "./keys/master-keys.js";
import { rewrapKeys } from "./keys/rotation.js";
import { stopRestoredWork } from "./runs/restoring.js";
import { openDatabase, openInstance, ownKeyFile, type Settings } from "./settings.js";

export function backUp(settings: Settings, file: string): Promise<number> {
  return withDatabase(settings, false, (database) => writeBackup(database, resolve(settings.cwd, file)));
}

export function restore(settings: Settings, file: string): Promise<number> {
  return withDatabase(settings, true, (database) =>
    restoreBackup(database, resolve(settings.cwd, file), stopRestoredWork),
  );
}

/** For whoever has the database and has lost every token. */
export function createToken(settings: Settings, user: string): Promise<string> {
  return withDatabase(settings, false, (database) =>
    database.write(async (queries) => {
      await requireUser(queries, user).catch(() => {
        throw new PurlinError("REQUEST_REFUSED", `the server has no user "${user}"`, {
          hint: "The first one is admin.",
        });
      });
      return (await issueToken(queries, OPERATOR, { user, description: "Made on the server" })).token;
    }),
  );
}

/** Where the server keeps the key file itself, it adds a new key first, and gives that file. */
export async function rotateKey(settings: Settings): Promise<{ stacks: number; keyFile: string | undefined }> {
  const instance = await openInstance(settings, { mayCreate: false });
  try {
    const file = ownKeyFile(settings);
    if (file) await addKeyToFile(file);
    return { stacks: await rewrapKeys(instance), keyFile: file };
  } finally {
    await instance.database.close();
  }
}

async function withDatabase<T>(
  settings: Settings,
  mayCreate: boolean,
  work: (database: Database) => Promise<T>,
): Promise<T> {
  const database = await openDatabase(settings, { mayCreate });
  return work(database).finally(() => database.close());
}
