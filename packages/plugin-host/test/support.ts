import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { createGzip } from "node:zlib";
import { type Headers, pack } from "tar-stream";

const cleanups: (() => void)[] = [];
afterAll(() => cleanups.forEach((cleanup) => cleanup()));

export function temporaryFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "purlin-plugin-host-")));
  cleanups.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function write(path: string, content: string | Buffer, mode = 0o644): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

export type Entry = Partial<Headers> & { name: string; content?: string };

export function archive(...entries: Entry[]): Promise<Buffer> {
  const tar = pack();
  for (const { content, ...header } of entries) tar.entry({ mode: 0o755, ...header }, content ?? "");
  tar.finalize();
  return buffer(tar.pipe(createGzip()));
}

export const sha256 = (bytes: Buffer): string => createHash("sha256").update(bytes).digest("hex");

export type Answer = Buffer | ((response: ServerResponse) => void);

/** Gives its answers in turn, and then repeats the last. */
export async function webServer(...answers: Answer[]) {
  const requests: { url?: string; authorization?: string }[] = [];
  const server = createServer(({ url, headers }, response) => {
    const answer = answers[Math.min(requests.push({ url, authorization: headers.authorization }), answers.length) - 1]!;
    if (Buffer.isBuffer(answer)) response.end(answer);
    else answer(response);
  }).listen(0, "127.0.0.1");
  cleanups.push(() => server.close().closeAllConnections());
  await once(server, "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}
