// Where the data and the master key are.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { PurlinError } from "@purlin/model";
import { IssuerKeys } from "./issuers/keys.js";
import { Database, type Location } from "./database/database.js";
import { type LimitSettings, RateLimits } from "./http/limits.js";
import { addKeyToFile, MASTER_KEY_VARIABLE, MasterKeys } from "./keys/master-keys.js";
import { masterKeysInUse, verifyMasterKeys } from "./keys/rotation.js";
import type { Instance } from "./instance.js";
import { outboundOf } from "./outbound.js";
import { SignOnProvider, type SignOnSettings } from "./sign-on/provider.js";
import { Outlines } from "./stacks/outlines.js";

export interface Settings extends LimitSettings, SignOnSettings {
  readonly cwd: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly data?: string | undefined;
  readonly database?: string | undefined;
  readonly masterKeyFile?: string | undefined;
  readonly allowedHosts?: readonly string[] | undefined;
  readonly webhookNetworks?: readonly string[] | undefined;
  readonly publicUrl?: string | undefined;
}

/** Only a server and a restore may create a SQLite database. To any other command a missing one is a typo. */
export function openDatabase(settings: Settings, { mayCreate }: { mayCreate: boolean }): Promise<Database> {
  const location = locate(settings);
  if ("file" in location && !mayCreate && !existsSync(location.file))
    throw new PurlinError("FILE_UNREADABLE", `there is no ${location.file}`, {
      hint: "Name the server's folder with --data.",
    });
  return Database.open(location);
}

export async function openInstance(settings: Settings, options: { mayCreate: boolean }): Promise<Instance> {
  const masterKeys = masterKeysOf(settings);
  const outbound = outboundOf(settings);
  const access = {
    limits: new RateLimits(settings),
    issuerKeys: new IssuerKeys(outbound),
    signOn: SignOnProvider.from(settings, outbound),
  };
  const database = await openDatabase(settings, options);
  const instance = { database, masterKeys, outbound, outlines: new Outlines(), ...access };
  try {
    const ownFile = ownKeyFile(settings);
    // In a transaction, so that two servers which start at once do not each make one.
    if (ownFile) {
      await database.write(async ({ db, engine }) => {
        await engine.setUpLock.execute(db);
        const used = await masterKeysInUse({ db, engine });
        if (used.length === 0 && !existsSync(ownFile)) await addKeyToFile(ownFile);
      });
    }
    await verifyMasterKeys(instance);
    return instance;
  } catch (error) {
    await database.close();
    throw error;
  }
}

/** The file that the server makes and rotates by itself. Undefined where the operator gives the keys. */
export function ownKeyFile({ cwd, env, data, masterKeyFile }: Settings): string | undefined {
  return data && !masterKeyFile && !env[MASTER_KEY_VARIABLE] ? resolve(cwd, data, "master.key") : undefined;
}

function masterKeysOf(settings: Settings): MasterKeys {
  const { cwd, env, masterKeyFile } = settings;
  locate(settings);
  const file = masterKeyFile ? resolve(cwd, masterKeyFile) : ownKeyFile(settings);
  if (file) return new MasterKeys({ file });
  const text = env[MASTER_KEY_VARIABLE];
  if (text) return new MasterKeys({ text });
  throw new PurlinError("MASTER_KEY_INVALID", "with PostgreSQL, all instances need the same master key", {
    hint: `Make one with \`openssl rand -base64 32\`, and give it in ${MASTER_KEY_VARIABLE} or with --master-key-file.`,
  });
}

function locate({ cwd, data, database }: Settings): Location {
  if (data && database) throw new PurlinError("USAGE", "give --data or a PostgreSQL URL, and not both");
  if (data) return { file: join(resolve(cwd, data), "purlin.db") };
  if (!database) throw new PurlinError("USAGE", "name a folder with --data, or a PostgreSQL database with --database");
  if (!/^postgres(ql)?:\/\//.test(database)) throw new PurlinError("USAGE", "--database has to be a postgres:// URL");
  return { url: database };
}
