// Archives of plugins, and a server that has them.
import { createHash } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { createGzip } from "node:zlib";
import { type Headers, pack } from "tar-stream";

export const PLATFORM = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;

export type Entry = Headers & { content?: string };
export type Answer = Buffer | object | ((request: IncomingMessage, response: ServerResponse) => void);

export function archive(...entries: Entry[]): Promise<Buffer> {
  const tar = pack();
  for (const { content, ...header } of entries)
    tar.entry({ mode: 0o755, mtime: new Date(0), ...header }, content ?? "");
  tar.finalize();
  return buffer(tar.pipe(createGzip()));
}

/** A tool that prints `text` and its arguments. */
export function tool(name: string, text = name): Entry {
  return { name: `pulumi-tool-${name}`, content: `#!/bin/sh\necho ${text} "$@"\n` };
}

export function sha256(bytes: Buffer): string {
  return createHash("sha256").update(bytes).digest("hex");
}

/** Answers by path, and notes each request. A list is answered in turn, and then with its last. */
export class Releases {
  readonly answers = new Map<string, Answer[]>();
  readonly requests: { path: string; host: string | undefined; authorization: string | undefined }[] = [];

  serve(path: string, ...answers: Answer[]): void {
    this.answers.set(path, answers);
  }

  readonly listener: RequestListener = (request, response) => {
    const path = request.url ?? "";
    this.requests.push({ path, host: request.headers.host, authorization: request.headers.authorization });
    const answers = this.answers.get(path) ?? [];
    const answer = answers.length > 1 ? answers.shift() : answers[0];
    if (typeof answer === "function") answer(request, response);
    else if (answer) response.end(Buffer.isBuffer(answer) ? answer : JSON.stringify(answer));
    else response.writeHead(404).end();
  };
}
