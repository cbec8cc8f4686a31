import { buffer } from "node:stream/consumers";
import { BlobServiceClient, StorageSharedKeyCredential } from "@azure/storage-blob";
import type { Environment } from "@purlin/plugin-kit";
import { Conflict, type ObjectInfo, type Store } from "./store.js";
import { invalidUrl, isTrue, keyPrefix, readParameters, statusOf } from "./url.js";

const PARAMETERS = ["storage_account", "domain", "protocol", "cdn", "localemu", "prefix"];
const NO_RETRIES = { retryOptions: { maxTries: 1 } };

export async function openAzure(url: URL, env: Environment): Promise<Store> {
  const parameters = readParameters(url, PARAMETERS);
  const container = (await connect(parameters, env)).getContainerClient(url.hostname);
  const prefix = keyPrefix(url, parameters.prefix);
  const asConflict = (key: string) => (error: unknown) => {
    throw statusOf(error) === 412 || codeOf(error) === "BlobAlreadyExists" || codeOf(error) === "BlobNotFound"
      ? new Conflict(key)
      : error;
  };

  return {
    async get(key) {
      const reply = await container
        .getBlobClient(prefix + key)
        .download()
        .catch(unlessMissing);
      if (!reply?.readableStreamBody) return undefined;
      return {
        key,
        data: await buffer(reply.readableStreamBody),
        version: reply.etag ?? "",
        modified: Number(reply.lastModified),
      };
    },
    async list(start) {
      const found: ObjectInfo[] = [];
      for await (const { name, properties } of container.listBlobsFlat({ prefix: prefix + start })) {
        // An account with a hierarchical namespace lists its folders too.
        if (properties.contentLength !== 0)
          found.push({ key: name.slice(prefix.length), modified: Number(properties.lastModified) });
      }
      return found;
    },
    async put(key, data, expected) {
      const conditions = expected === null ? { ifNoneMatch: "*" } : { ifMatch: expected };
      return (
        (
          await container
            .getBlockBlobClient(prefix + key)
            .upload(data, data.length, { conditions })
            .catch(asConflict(key))
        ).etag ?? ""
      );
    },
    async delete(key, expected) {
      await container
        .getBlobClient(prefix + key)
        .delete({ conditions: { ifMatch: expected } })
        .catch(unlessMissing)
        .catch(asConflict(key));
    },
  };
}

async function connect(parameters: Partial<Record<string, string>>, env: Environment): Promise<BlobServiceClient> {
  const { AZURE_STORAGE_KEY: key, AZURE_STORAGE_SAS_TOKEN: token } = env;
  const connectionString = env.AZURE_STORAGE_CONNECTION_STRING ?? env.AZURE_STORAGEBLOB_CONNECTIONSTRING;
  if (connectionString && !key && !token) return BlobServiceClient.fromConnectionString(connectionString, NO_RETRIES);
  const account = parameters.storage_account ?? env.AZURE_STORAGE_ACCOUNT;
  if (!account) throw invalidUrl("an azblob:// backend needs AZURE_STORAGE_ACCOUNT or the parameter storage_account");
  const domain = parameters.domain ?? env.AZURE_STORAGE_DOMAIN ?? "blob.core.windows.net";
  const protocol = parameters.protocol ?? env.AZURE_STORAGE_PROTOCOL ?? "https";
  const isLocal =
    isTrue(parameters.localemu ?? env.AZURE_STORAGE_IS_LOCAL_EMULATOR) || /^(127\.0\.0\.1|localhost)\b/.test(domain);
  const host = isTrue(parameters.cdn ?? env.AZURE_STORAGE_IS_CDN)
    ? domain
    : isLocal
      ? `${domain}/${account}`
      : `${account}.${domain}`;
  const address = `${protocol}://${host}`;
  if (key) return new BlobServiceClient(address, new StorageSharedKeyCredential(account, key), NO_RETRIES);
  if (token) return new BlobServiceClient(`${address}?${token.replace(/^\?/, "")}`, undefined, NO_RETRIES);
  const { DefaultAzureCredential } = await import("@azure/identity");
  return new BlobServiceClient(address, new DefaultAzureCredential(), NO_RETRIES);
}

function codeOf(error: unknown): string | undefined {
  const { code, details } = error as { code?: string; details?: { errorCode?: string } };
  return code ?? details?.errorCode;
}

function unlessMissing(error: unknown): undefined {
  if (codeOf(error) !== "BlobNotFound") throw error;
}
