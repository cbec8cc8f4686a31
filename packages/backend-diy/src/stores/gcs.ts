import { CRC32C } from "@google-cloud/storage";
import { createAgent } from "@purlin/http/agent";
import type { Environment } from "@purlin/plugin-kit";
import { isWebPage, UnexpectedAnswer } from "./failures.js";
import { CLIENT_PARAMETERS, createClient } from "./gcs-client.js";
import { countRounds } from "./rounds.js";
import { Conflict, type ObjectInfo, type Store } from "./store.js";
import { keyPrefix, readParameters, statusOf } from "./url.js";

interface Page {
  readonly kind?: string;
  readonly items?: readonly { readonly name: string; readonly updated?: string }[];
  readonly nextPageToken?: string;
}

export function openGcs(url: URL, env: Environment): Store {
  const parameters = readParameters(url, [...CLIENT_PARAMETERS, "prefix"]);
  const prefix = keyPrefix(url, parameters.prefix);
  const agent = createAgent({ env });
  const bucket = createClient(parameters, env, agent).bucket(url.hostname);
  const asConflict = (key: string) => (error: unknown) => {
    throw statusOf(error) === 412 ? new Conflict(key) : error;
  };

  return {
    async get(key) {
      for (const next = countRounds(`read ${key}`); ; next()) {
        const reply = await bucket
          .file(prefix + key)
          .getMetadata()
          .catch(unlessMissing);
        if (!reply) return undefined;
        const [metadata] = reply;
        const version = generationIn(metadata);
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
      const found: ObjectInfo[] = [];
      const tokens = new Set<string | undefined>();
      for (let pageToken: string | undefined; !tokens.has(pageToken);) {
        tokens.add(pageToken);
        // On an empty answer, `getFiles` would throw where nothing can catch it.
        const reply = await bucket.request({
          uri: "/o",
          qs: { prefix: prefix + start, ...(pageToken && { pageToken }) },
        });
        const { kind, items = [], nextPageToken } = (reply[0] ?? {}) as Page;
        if (kind === undefined && items.length === 0) throw new UnexpectedAnswer("no listing");
        for (const { name, updated = "" } of items) {
          if (!name.endsWith("/")) found.push({ key: name.slice(prefix.length), modified: Date.parse(updated) });
        }
        if (!nextPageToken) return found;
        pageToken = nextPageToken;
      }
      throw new UnexpectedAnswer("the same part of a listing again");
    },
    async put(key, data, expected) {
      const file = bucket.file(prefix + key);
      const preconditionOpts = expected === undefined ? {} : { ifGenerationMatch: expected ?? 0 };
      const checksum = new CRC32C();
      checksum.update(data);
      // The store checks the sum. The SDK's own validation would delete the object on an answer that lacks one.
      const metadata = { contentType: "application/octet-stream", crc32c: checksum.toString() };
      await file.save(data, { resumable: false, validation: false, metadata, preconditionOpts }).catch(asConflict(key));
      return generationIn(file.metadata);
    },
    async delete(key, expected) {
      const file = bucket.file(prefix + key);
      // An emulator may ignore the condition.
      const [current] = expected ? ((await file.getMetadata().catch(unlessMissing)) ?? []) : [];
      if (current && String(current.generation) !== expected) throw new Conflict(key);
      await file
        .delete(expected ? { ifGenerationMatch: expected } : {})
        .catch(unlessMissing)
        .catch(asConflict(key));
    },
    network: { env },
    close: () => Promise.resolve(agent.destroy()),
  };
}

function generationIn({ generation }: { generation?: string | number } = {}): string {
  if (generation === undefined) throw new UnexpectedAnswer("no generation");
  return String(generation);
}

function unlessMissing(error: unknown): undefined {
  if (statusOf(error) !== 404 || isWebPage(error) || /bucket does not exist/i.test((error as Error).message))
    throw error;
}
