import {
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  ServerSideEncryption,
} from "@aws-sdk/client-s3";
import type { NetworkSettings } from "@purlin/http";
import { createAgent } from "@purlin/http/agent";
import type { Environment } from "@purlin/plugin-kit";
import { isWebPage, UnexpectedAnswer } from "./failures.js";
import { CLIENT_PARAMETERS, createClient } from "./s3-client.js";
import { ConditionalWrites } from "./s3-conditions.js";
import type { ObjectInfo, Store } from "./store.js";
import { keyPrefix, readChoice, readParameters, statusOf } from "./url.js";

export async function openS3(url: URL, env: Environment): Promise<Store> {
  const parameters = readParameters(url, [...CLIENT_PARAMETERS, "prefix", "ssetype", "kmskeyid"]);
  const encryption = {
    ServerSideEncryption: readChoice("ssetype", parameters.ssetype, Object.values(ServerSideEncryption)),
    SSEKMSKeyId: parameters.kmskeyid || undefined,
  };
  const network: NetworkSettings = { env, authorities: { setting: "AWS_CA_BUNDLE", path: env.AWS_CA_BUNDLE } };
  const client = await createClient(parameters, env, createAgent(network));
  const prefix = keyPrefix(url, parameters.prefix);
  const at = (key: string): { Bucket: string; Key: string } => ({ Bucket: url.hostname, Key: prefix + key });
  const writes = new ConditionalWrites({
    async etagOf(key) {
      const reply = await client.send(new HeadObjectCommand(at(key))).catch(unlessMissing);
      return reply ? etagIn(reply) : null;
    },
    put: async (key, Body, condition) =>
      etagIn(await client.send(new PutObjectCommand({ ...at(key), Body, ...encryption, ...condition }))),
    delete: async (key, condition) =>
      void (await client.send(new DeleteObjectCommand({ ...at(key), ...condition })).catch(unlessMissing)),
  });

  return {
    async get(key) {
      const reply = await client.send(new GetObjectCommand(at(key))).catch(unlessMissing);
      if (!reply) return undefined;
      const data = Buffer.from((await reply.Body?.transformToByteArray()) ?? []);
      if (reply.ContentType?.startsWith("text/html")) throw new UnexpectedAnswer("a web page");
      return { key, data, version: etagIn(reply), modified: Number(reply.LastModified) };
    },
    async list(start) {
      const found: ObjectInfo[] = [];
      const tokens = new Set<string>();
      for (let ContinuationToken: string | undefined; ; tokens.add(ContinuationToken)) {
        const page = await client.send(
          new ListObjectsV2Command({ Bucket: url.hostname, Prefix: prefix + start, ContinuationToken }),
        );
        if ((page.Name ?? page.IsTruncated ?? page.Contents) === undefined) throw new UnexpectedAnswer("no listing");
        for (const { Key = "", LastModified } of page.Contents ?? []) {
          if (!Key.endsWith("/")) found.push({ key: Key.slice(prefix.length), modified: Number(LastModified) });
        }
        if (!page.IsTruncated) return found;
        ContinuationToken = page.NextContinuationToken;
        if (!ContinuationToken || tokens.has(ContinuationToken))
          throw new UnexpectedAnswer("a part of a listing, with no way to the next part");
      }
    },
    put: (key, data, expected) => writes.put(key, data, expected),
    delete: (key, expected) => writes.delete(key, expected),
    support: () => writes.support(),
    network,
    close: () => Promise.resolve(client.destroy()),
  };
}

function etagIn({ ETag }: { ETag?: string | undefined }): string {
  if (!ETag) throw new UnexpectedAnswer("no ETag");
  return ETag;
}

/** Neither a missing bucket nor a web server's 404 may pass for a missing stack. */
function unlessMissing(error: unknown): undefined {
  if (statusOf(error) !== 404 || (error as Error).name === "NoSuchBucket" || isWebPage(error)) throw error;
}
