import { Agent as HttpAgent } from "node:http";
import {
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  paginateListObjectsV2,
  PutObjectCommand,
  S3Client,
  type S3ClientConfig,
  type ServerSideEncryption,
} from "@aws-sdk/client-s3";
import type { Environment } from "@purlin/plugin-kit";
import { Conflict, type ObjectInfo, type Store } from "./store.js";
import { isTrue, keyPrefix, readParameters, statusOf } from "./url.js";

const PARAMETERS = [
  ...["region", "endpoint", "profile", "prefix", "awssdk", "ssetype", "kmskeyid", "accelerate", "dualstack", "fips"],
  ...["disableSSL", "disable_https", "s3ForcePathStyle", "use_path_style", "hostname_immutable"],
  ...["request_checksum_calculation", "response_checksum_validation"],
];

export function openS3(url: URL, env: Environment): Store {
  const parameters = readParameters(url, PARAMETERS);
  const client = new S3Client(configure(parameters, env));
  const prefix = keyPrefix(url, parameters.prefix);
  const at = (key: string): { Bucket: string; Key: string } => ({ Bucket: url.hostname, Key: prefix + key });
  const encryption = {
    ServerSideEncryption: parameters.ssetype as ServerSideEncryption | undefined,
    SSEKMSKeyId: parameters.kmskeyid,
  };
  const versionOf = async (key: string): Promise<string | undefined> =>
    (await client.send(new HeadObjectCommand(at(key))).catch(unlessMissing))?.ETag;
  const asConflict = (key: string) => (error: unknown) => {
    throw statusOf(error) === 412 || isMissing(error) ? new Conflict(key) : error;
  };

  return {
    async get(key) {
      const reply = await client.send(new GetObjectCommand(at(key))).catch(unlessMissing);
      if (!reply?.Body) return undefined;
      return {
        key,
        data: Buffer.from(await reply.Body.transformToByteArray()),
        version: reply.ETag ?? "",
        modified: Number(reply.LastModified),
      };
    },
    async list(start) {
      const found: ObjectInfo[] = [];
      for await (const page of paginateListObjectsV2({ client }, { Bucket: url.hostname, Prefix: prefix + start })) {
        for (const { Key = "", LastModified } of page.Contents ?? []) {
          if (!Key.endsWith("/")) found.push({ key: Key.slice(prefix.length), modified: Number(LastModified) });
        }
      }
      return found;
    },
    // MinIO ignores If-Match on a missing key and on a deletion, hence the look before each.
    async put(key, Body, expected) {
      if (expected && (await versionOf(key)) !== expected) throw new Conflict(key);
      const condition = expected === null ? { IfNoneMatch: "*" } : { IfMatch: expected };
      return (
        (
          await client
            .send(new PutObjectCommand({ ...at(key), Body, ...encryption, ...condition }))
            .catch(asConflict(key))
        ).ETag ?? ""
      );
    },
    async delete(key, expected) {
      if (expected && ![expected, undefined].includes(await versionOf(key))) throw new Conflict(key);
      await client
        .send(new DeleteObjectCommand({ ...at(key), IfMatch: expected }))
        .catch(unlessMissing)
        .catch(asConflict(key));
    },
    close: () => Promise.resolve(client.destroy()),
  };
}

function configure(parameters: Partial<Record<string, string>>, env: Environment): S3ClientConfig {
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  } = env;
  const endpoint = parameters.endpoint ?? env.AWS_ENDPOINT_URL_S3 ?? env.AWS_ENDPOINT_URL;
  const scheme = isTrue(parameters.disableSSL) || isTrue(parameters.disable_https) ? "http" : "https";
  // Other services than AWS often know no checksums, and need no region.
  const checksums = (setting: string | undefined): "WHEN_REQUIRED" | "WHEN_SUPPORTED" =>
    (setting ?? (endpoint ? "when_required" : "")).toLowerCase() === "when_required"
      ? "WHEN_REQUIRED"
      : "WHEN_SUPPORTED";
  return {
    region: parameters.region ?? env.AWS_REGION ?? env.AWS_DEFAULT_REGION ?? (endpoint && "us-east-1"),
    endpoint: endpoint && (endpoint.includes("://") ? endpoint : `${scheme}://${endpoint}`),
    profile: parameters.profile,
    credentials:
      accessKeyId && secretAccessKey && !parameters.profile
        ? { accessKeyId, secretAccessKey, sessionToken }
        : undefined,
    forcePathStyle: [parameters.s3ForcePathStyle, parameters.use_path_style, parameters.hostname_immutable].some(
      isTrue,
    ),
    useAccelerateEndpoint: isTrue(parameters.accelerate),
    useDualstackEndpoint: isTrue(parameters.dualstack),
    useFipsEndpoint: isTrue(parameters.fips),
    requestChecksumCalculation: checksums(parameters.request_checksum_calculation),
    responseChecksumValidation: checksums(parameters.response_checksum_validation),
    followRegionRedirects: true,
    maxAttempts: 1,
    // MinIO hangs up after a failed condition, which spoils a connection that is kept.
    requestHandler: { httpAgent: new HttpAgent({ keepAlive: false }) },
  };
}

/** A missing bucket must never pass for a missing stack. */
function isMissing(error: unknown): boolean {
  return statusOf(error) === 404 && (error as Error).name !== "NoSuchBucket";
}

function unlessMissing(error: unknown): undefined {
  if (!isMissing(error)) throw error;
}
