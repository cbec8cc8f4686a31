import { setMaxListeners } from "node:events";
import type { Agent } from "node:http";
import { buffer } from "node:stream/consumers";
import { BlobServiceClient, type StoragePipelineOptions, StorageSharedKeyCredential } from "@azure/storage-blob";
import { createAgent } from "@purlin/http/agent";
import type { Environment } from "@purlin/plugin-kit";
import { UnexpectedAnswer } from "./failures.js";
import { Conflict, type ObjectInfo, type Store } from "./store.js";
import { invalidUrl, isTrue, keyPrefix, readParameters, readSwitch, statusOf } from "./url.js";

const PARAMETERS = ["storage_account", "domain", "protocol", "cdn", "localemu", "prefix"];

export async function openAzure(url: URL, env: Environment): Promise<Store> {
  const parameters = readParameters(url, PARAMETERS);
  const agent = createAgent({ env });
  const container = (await connect(parameters, env, agent)).getContainerClient(url.hostname);
  const prefix = keyPrefix(url, parameters.prefix);
  // Without this signal, the SDK would go on retrying the calls that `close` breaks.
  const closed = new AbortController();
  const abortSignal = closed.signal;
  setMaxListeners(0, abortSignal);
  const asConflict = (key: string) => (error: unknown) => {
    throw statusOf(error) === 412 || codeOf(error) === "BlobAlreadyExists" || codeOf(error) === "BlobNotFound"
      ? new Conflict(key)
      : error;
  };

  return {
    async get(key) {
      const reply = await container
        .getBlobClient(prefix + key)
        .download(0, undefined, { abortSignal })
        .catch(unlessMissing)
        .catch(explainMissingHeader);
      if (!reply) return undefined;
      if (!reply.readableStreamBody) throw new UnexpectedAnswer("no content");
      return {
        key,
        data: await buffer(reply.readableStreamBody),
        version: etagIn(reply),
        modified: Number(reply.lastModified),
      };
    },
    async list(start) {
      const found: ObjectInfo[] = [];
      const markers = new Set<string>();
      const pages = container.listBlobsFlat({ prefix: prefix + start, abortSignal }).byPage();
      for await (const page of explainingOtherAnswers(pages)) {
        if (page.containerName === undefined) throw new UnexpectedAnswer("no listing");
        if (markers.has(page.continuationToken ?? "")) throw new UnexpectedAnswer("the same part of a listing again");
        markers.add(page.continuationToken ?? "");
        for (const { name, properties } of page.segment.blobItems) {
          // An account with a hierarchical namespace lists its folders too.
          if (properties.contentLength !== 0)
            found.push({ key: name.slice(prefix.length), modified: Number(properties.lastModified) });
        }
      }
      return found;
    },
    async put(key, data, expected) {
      const conditions = expected === null ? { ifNoneMatch: "*" } : { ifMatch: expected };
      const blob = container.getBlockBlobClient(prefix + key);
      return etagIn(await blob.upload(data, data.length, { conditions, abortSignal }).catch(asConflict(key)));
    },
    async delete(key, expected) {
      await container
        .getBlobClient(prefix + key)
        .delete({ conditions: { ifMatch: expected }, abortSignal })
        .catch(unlessMissing)
        .catch(asConflict(key));
    },
    network: { env },
    close() {
      closed.abort();
      return Promise.resolve(agent.destroy());
    },
  };
}

async function connect(
  parameters: Partial<Record<string, string>>,
  env: Environment,
  agent: Agent,
): Promise<BlobServiceClient> {
  // The SDK passes `agent` on to its pipeline, though its own type does not list it.
  const options = { agent } as StoragePipelineOptions;
  const { AZURE_STORAGE_KEY: key, AZURE_STORAGE_SAS_TOKEN: token } = env;
  const connectionString = env.AZURE_STORAGE_CONNECTION_STRING || env.AZURE_STORAGEBLOB_CONNECTIONSTRING;
  if (connectionString && !key && !token) return BlobServiceClient.fromConnectionString(connectionString, options);
  const account = parameters.storage_account || env.AZURE_STORAGE_ACCOUNT;
  if (!account) throw invalidUrl("an azblob:// backend needs AZURE_STORAGE_ACCOUNT or the parameter storage_account");
  const domain = parameters.domain || env.AZURE_STORAGE_DOMAIN || "blob.core.windows.net";
  const protocol = parameters.protocol || env.AZURE_STORAGE_PROTOCOL || "https";
  const isLocal =
    (readSwitch(parameters, "localemu") ?? isTrue(env.AZURE_STORAGE_IS_LOCAL_EMULATOR)) ||
    /^(127\.0\.0\.1|localhost)\b/.test(domain);
  const host =
    (readSwitch(parameters, "cdn") ?? isTrue(env.AZURE_STORAGE_IS_CDN))
      ? domain
      : isLocal
        ? `${domain}/${account}`
        : `${account}.${domain}`;
  const address = `${protocol}://${host}`;
  if (key) return new BlobServiceClient(address, new StorageSharedKeyCredential(account, key), options);
  if (token) return new BlobServiceClient(`${address}?${token.replace(/^\?/, "")}`, undefined, options);
  const { DefaultAzureCredential } = await import("@azure/identity");
  return new BlobServiceClient(address, new DefaultAzureCredential({ agent }), options);
}

function etagIn({ etag }: { etag?: string }): string {
  if (!etag) throw new UnexpectedAnswer("no ETag");
  return etag;
}

/** The SDK reports a download without a length or an ETag as a RangeError. */
function explainMissingHeader(error: unknown): never {
  throw (error as Error).name === "RangeError" ? new UnexpectedAnswer("something that is not a blob") : error;
}

/** The SDK fails with a TypeError on an answer that is not a listing. */
async function* explainingOtherAnswers<Page>(pages: AsyncIterable<Page>): AsyncIterable<Page> {
  try {
    yield* pages;
  } catch (error) {
    throw error instanceof TypeError ? new UnexpectedAnswer("no listing") : error;
  }
}

function codeOf(error: unknown): string | undefined {
  const { code, details } = error as { code?: string; details?: { errorCode?: string } };
  return code ?? details?.errorCode;
}

function unlessMissing(error: unknown): undefined {
  if (codeOf(error) !== "BlobNotFound") throw error;
}
