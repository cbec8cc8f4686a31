import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Asset, type AssetSource, errnoOf, PurlinError } from "@purlin/model";

/** Bytes that can be read once. */
export interface Content {
  /** Unknown for a download. */
  readonly size: number | undefined;
  readonly chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

export interface AssetContext {
  /** A relative path starts from here. */
  readonly baseDirectory: string;
  /** Gives the proxies and certificate authorities for downloads. */
  readonly env: Readonly<Record<string, string>>;
}

export async function openAsset({ source }: Asset, context: AssetContext): Promise<Content> {
  const location = locate(source, context);
  if (location !== undefined) return openLocation(location, context);
  const bytes = Buffer.from(source.text ?? "");
  return { size: bytes.length, chunks: [bytes] };
}

/** An absolute path or a web address, or undefined for something that a program holds itself. */
export function locate({ path, uri }: AssetSource, { baseDirectory }: AssetContext): string | URL | undefined {
  if (path) return isAbsolute(path) ? path : join(baseDirectory, path);
  if (!uri) return undefined;
  if (!URL.canParse(uri)) throw unreadable("its URI is not valid");
  const url = new URL(uri);
  if (url.protocol === "file:") return fileURLToPath(url);
  if (url.protocol === "http:" || url.protocol === "https:") return url;
  throw unreadable(`its URI starts with ${url.protocol}, and only http:, https: and file: are supported`);
}

export async function openLocation(location: string | URL, { env }: AssetContext): Promise<Content> {
  if (typeof location === "string") return openFile(location);
  const { download } = await import("./download.js");
  const failure = (cause: string, hint?: string): Error =>
    unreadable(`${describeLocation(location)} could not be downloaded: ${cause}`, hint);
  return { size: undefined, chunks: await download(location, { env }, failure) };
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

export function unreadable(problem: string, hint?: string): PurlinError {
  return new PurlinError("ASSET_UNREADABLE", problem, {
    hint: hint ?? "Check the asset's path or URI. A relative path starts from the program's folder.",
  });
}
