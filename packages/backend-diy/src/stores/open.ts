import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Environment, Telemetry } from "@purlin/plugin-kit";
import { assertPeersInstalled } from "@purlin/plugin-kit/installation";
import { FileStore } from "./file.js";
import { callTimeoutMs, resilient } from "./resilient.js";
import type { Store } from "./store.js";
import { invalidUrl, readParameters } from "./url.js";

/** All that it takes to open a store again, on another thread too. */
export interface StoreAddress {
  readonly url: string;
  readonly env: Environment;
  readonly cwd: string;
}

const ATTEMPTS = 6;
/** The SDKs of Google and Azure go on trying for about a quarter of a minute by themselves. */
const ATTEMPTS_OVER_SLOW_RETRIES = 2;
/** Pulumi's switches for its file store. Ours always creates folders, writes beside the target and keeps no metadata. */
const FILE_PARAMETERS = ["no_tmp_dir", "create_dir", "metadata"];
const SDKS: Readonly<Record<string, readonly string[]>> = {
  "s3:": ["@aws-sdk/client-s3"],
  "gs:": ["@google-cloud/storage"],
  "azblob:": ["@azure/storage-blob", "@azure/identity"],
};

/** Without a password. */
export function printableUrl(url: string): string {
  return url.replace(/^(\w+:\/\/[^:/@]*):.*@/, "$1@").replace(/([?&]\w*password=)[^&]*/gi, "$1***");
}

export async function openStore(address: StoreAddress, telemetry?: Telemetry): Promise<Store> {
  const { url, env } = address;
  const timeoutMs = url.startsWith("file:") ? undefined : callTimeoutMs(env);
  return resilient(
    await openBareStore(address),
    printableUrl(url),
    { attempts: /^(gs|azblob):/.test(url) ? ATTEMPTS_OVER_SLOW_RETRIES : ATTEMPTS, firstDelayMs: 100, timeoutMs },
    telemetry,
  );
}

/** Each SDK is loaded only for its own scheme. */
export async function openBareStore({ url, env, cwd }: StoreAddress): Promise<Store> {
  if (url.startsWith("file://")) {
    const [path = "", query = ""] = url.slice("file://".length).split("?");
    readParameters(new URL(`file:///?${query}`), FILE_PARAMETERS);
    return new FileStore(
      resolve(
        cwd,
        decodePath(path).replace(/^~(?=\/|$)/, () => env.HOME || homedir()),
      ),
    );
  }
  if (!URL.canParse(url)) throw invalidUrl(`"${printableUrl(url)}" is not the URL of a backend`);
  const parsed = new URL(url);
  assertPeersInstalled(import.meta.url, SDKS[parsed.protocol] ?? [], `state in ${parsed.protocol}//`);
  switch (parsed.protocol) {
    case "s3:":
      return (await import("./s3.js")).openS3(parsed, env);
    case "gs:":
      return (await import("./gcs.js")).openGcs(parsed, env);
    case "azblob:":
      return (await import("./azure.js")).openAzure(parsed, env);
    case "postgres:":
    case "postgresql:":
      return (await import("./postgres.js")).openPostgres(parsed, env, cwd);
    default:
      throw invalidUrl(`there is no backend for ${parsed.protocol}// (there are file, s3, gs, azblob and postgres)`);
  }
}

function decodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    // A `%` that escapes nothing is just part of the name.
    return path;
  }
}
