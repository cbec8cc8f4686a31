import { Storage, type StorageOptions } from "@google-cloud/storage";
import type { Environment } from "@purlin/plugin-kit";
import { Conflict, type Store } from "./store.js";
import { invalidUrl, keyPrefix, readParameters, statusOf } from "./url.js";

export function openGcs(url: URL, env: Environment): Store {
  const prefix = keyPrefix(url, readParameters(url, ["prefix"]).prefix);
  const storage = new Storage({ ...configure(env), retryOptions: { autoRetry: false } });
  // The SDK reads STORAGE_EMULATOR_HOST by itself too, as a whole URL. Pulumi takes it for a host.
  storage.baseUrl = `${storage.apiEndpoint}/storage/v1`;
  const bucket = storage.bucket(url.hostname);
  const asConflict = (key: string) => (error: unknown) => {
    throw statusOf(error) === 412 ? new Conflict(key) : error;
  };

  return {
    async get(key) {
      for (;;) {
        const [metadata] =
          (await bucket
            .file(prefix + key)
            .getMetadata()
            .catch(unlessMissing)) ?? [];
        if (!metadata) return undefined;
        const version = String(metadata.generation);
        const [data] =
          (await bucket
            .file(prefix + key, { generation: version })
            .download()
            .catch(unlessMissing)) ?? [];
        // Otherwise it was overwritten between the two calls.
        if (data) return { key, data, version, modified: Date.parse(metadata.updated ?? "") };
      }
    },
    async list(start) {
      const [files] = await bucket.getFiles({ prefix: prefix + start });
      return files
        .filter(({ name }) => !name.endsWith("/"))
        .map(({ name, metadata }) => ({
          key: name.slice(prefix.length),
          modified: Date.parse(metadata.updated ?? ""),
        }));
    },
    async put(key, data, expected) {
      const file = bucket.file(prefix + key);
      const preconditionOpts = expected === undefined ? {} : { ifGenerationMatch: expected ?? 0 };
      await file
        .save(data, { resumable: false, contentType: "application/octet-stream", preconditionOpts })
        .catch(asConflict(key));
      return String(file.metadata.generation);
    },
    async delete(key, expected) {
      const file = bucket.file(prefix + key);
      // An emulator may ignore the condition.
      const [current] = expected ? ((await file.getMetadata().catch(unlessMissing)) ?? []) : [];
      if (current && String(current.generation) !== expected) throw new Conflict(key);
      await file
        .delete({ ignoreNotFound: true, ...(expected && { ifGenerationMatch: expected }) })
        .catch(asConflict(key));
    },
  };
}

function configure(env: Environment): StorageOptions {
  const {
    STORAGE_EMULATOR_HOST: emulator,
    GOOGLE_CREDENTIALS: credentials,
    GOOGLE_APPLICATION_CREDENTIALS: keyFilename,
  } = env;
  if (emulator)
    return { apiEndpoint: emulator.includes("://") ? emulator : `http://${emulator}`, projectId: "emulator" };
  if (!credentials) return { keyFilename };
  if (!credentials.trimStart().startsWith("{")) return { keyFilename: credentials };
  try {
    return { credentials: JSON.parse(credentials) as StorageOptions["credentials"] };
  } catch {
    // The parser's message would quote the key.
    throw invalidUrl("GOOGLE_CREDENTIALS is not valid JSON");
  }
}

function unlessMissing(error: unknown): undefined {
  if (statusOf(error) !== 404 || /bucket does not exist/i.test((error as Error).message)) throw error;
}
