// The one HTML document that every page starts from, and the files that it loads.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { IncomingHttpHeaders } from "node:http";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { escapeHtml } from "./html.js";

export interface Reply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | Uint8Array;
}

export interface ShellOptions {
  /** For `purlin console`, whose pages send a token instead of a cookie. */
  readonly isLocal?: boolean;
  /** Shows the form for signing in, which then leads to this path. If that is empty, it leads back to the same page. */
  readonly signIn?: string;
  /** What has gone wrong. Without `signIn`, it is all that the page shows. */
  readonly problem?: string | undefined;
}

export const SECURITY_HEADERS = {
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "content-security-policy":
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
} as const;

export const ASSETS = {
  "/console.js": "text/javascript; charset=utf-8",
  "/console.css": "text/css; charset=utf-8",
  "/console.svg": "image/svg+xml",
  "/console.woff2": "font/woff2",
} as const;

/** Smaller answers are not worth compressing. */
const LEAST_COMPRESSED = 4096;
const loaded = new Map<string, { plain: Buffer; packed: Buffer; etag: string }>();

export function shell(status: number, { isLocal, signIn, problem }: ShellOptions = {}): Reply {
  const data = Object.entries({ local: isLocal ? "true" : undefined, "sign-in": signIn, problem }).map(
    ([name, value]) => (value === undefined ? "" : ` data-${name}="${escapeHtml(value)}"`),
  );
  const body = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Purlin</title>
<link rel="icon" href="/console.svg">
<link rel="stylesheet" href="/console.css">
<script type="module" src="/console.js"></script>
</head>
<body><div id="console"${data.join("")}></div><noscript>The console needs JavaScript.</noscript></body>
</html>
`;
  return { status, headers: { "content-type": "text/html; charset=utf-8" }, body };
}

export async function asset(path: keyof typeof ASSETS, request: IncomingHttpHeaders): Promise<Reply> {
  let file = loaded.get(path);
  if (!file) {
    const plain = await readFile(new URL(`../dist/web${path}`, import.meta.url));
    file = {
      plain,
      packed: await promisify(gzip)(plain),
      etag: `W/"${createHash("sha256").update(plain).digest("base64url")}"`,
    };
    loaded.set(path, file);
  }
  const headers = {
    "content-type": ASSETS[path],
    "cache-control": "no-cache",
    etag: file.etag,
    vary: "accept-encoding",
  };
  if (request["if-none-match"] === file.etag) return { status: 304, headers, body: "" };
  return takesGzip(request)
    ? { status: 200, headers: { ...headers, "content-encoding": "gzip" }, body: file.packed }
    : { status: 200, headers, body: file.plain };
}

export async function jsonReply(view: unknown, request: IncomingHttpHeaders, status = 200): Promise<Reply> {
  const body = JSON.stringify(view);
  const headers = { "content-type": "application/json" };
  if (body.length < LEAST_COMPRESSED || !takesGzip(request)) return { status, headers, body };
  return {
    status,
    headers: { ...headers, "content-encoding": "gzip" },
    body: await promisify(gzip)(body, { level: 1 }),
  };
}

function takesGzip(request: IncomingHttpHeaders): boolean {
  return /\bgzip\b(?!;q=0(,|$))/.test(String(request["accept-encoding"]));
}
