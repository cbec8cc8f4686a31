import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Asset, type AssetSource, errnoOf, messageOf, PurlinError } from "@purlin/model";

/** Bytes that can be read once. */
export interface Content {
  /** Unknown for a download. */
  readonly size: number | undefined;
  readonly chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

const DOWNLOAD_RETRIES = { retries: 3, minTimeout: 100, factor: 4 };

/** A relative path starts from `baseDirectory`. */
export async function openAsset({ source }: Asset, baseDirectory: string): Promise<Content> {
  const location = locate(source, baseDirectory);
  if (location !== undefined) return openLocation(location);
  const bytes = Buffer.from(source.text ?? "");
  return { size: bytes.length, chunks: [bytes] };
}

/** An absolute path or a web address, or undefined for something that a program holds itself. */
export function locate({ path, uri }: AssetSource, baseDirectory: string): string | URL | undefined {
  if (path) return isAbsolute(path) ? path : join(baseDirectory, path);
  if (!uri) return undefined;
  if (!URL.canParse(uri)) throw unreadable("its URI is not valid");
  const url = new URL(uri);
  if (url.protocol === "file:") return fileURLToPath(url);
  if (url.protocol === "http:" || url.protocol === "https:") return url;
  throw unreadable(`its URI starts with ${url.protocol}, and only http:, https: and file: are supported`);
}

export function openLocation(location: string | URL): Promise<Content> {
  return typeof location === "string" ? openFile(location) : download(location);
}

/** Describes a location for messages, without a URL's credentials and query. */
export function describeLocation(location: string | URL): string {
  return typeof location === "string" ? location : `${location.origin}${location.pathname}`;
}

/** The file is opened only once it is read, so content that is skipped needs no closing. */
export async function openFile(path: string | Buffer): Promise<Content> {
  const info = await stat(path).catch((error: unknown) => {
    throw errnoOf(error) === "ENOENT" ? unreadable(`${path.toString()} does not exist`) : error;
  });
  if (info.isDirectory()) throw unreadable(`${path.toString()} is a directory, where a file is needed`);
  if (!info.isFile()) throw unreadable(`${path.toString()} is not a regular file`);
  return { size: info.size, chunks: { [Symbol.asyncIterator]: () => createReadStream(path)[Symbol.asyncIterator]() } };
}

export async function collect({ chunks }: Content): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  for await (const chunk of chunks) parts.push(chunk);
  return Buffer.concat(parts);
}

export function unreadable(problem: string): PurlinError {
  return new PurlinError("ASSET_UNREADABLE", problem, {
    hint: "Check the asset's path or URI. A relative path starts from the program's folder.",
  });
}

/** Tries again after a network error or a status of 500 and above. */
async function download(url: URL): Promise<Content> {
  const { default: pRetry, AbortError } = await import("p-retry");
  const failure = (cause: string): Error => unreadable(`${describeLocation(url)} could not be downloaded: ${cause}`);
  return pRetry(async () => {
    const response = await request(url).catch((error: Error) => {
      throw failure(messageOf(error.cause ?? error));
    });
    if (response.ok) return { size: undefined, chunks: response.body ?? [] };
    await response.body?.cancel();
    const error = failure(`the server answered ${response.status}`);
    throw response.status >= 500 ? error : new AbortError(error);
  }, DOWNLOAD_RETRIES);
}

/** `fetch` refuses credentials in an address, so they move to a header. */
function request(url: URL): Promise<Response> {
  if (!url.username && !url.password) return fetch(url);
  const credentials = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  const bare = Object.assign(new URL(url), { username: "", password: "" });
  return fetch(bare, { headers: { authorization: `Basic ${credentials}` } });
}
