// A key manager behind a company's proxy and authority. The real SDKs talk to it, and it follows each service's API.
import type { IncomingHttpHeaders } from "node:http";
import type { ServerOptions } from "node:https";
import { text } from "node:stream/consumers";
import { serveTls, startProxy } from "../../../http/test/support/network.js";
import { Keyring } from "../../src/index.js";

export type Env = Record<string, string>;
export interface Call {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Record<string, string>;
}
export type Answer = [status: number, body: object | string, headers?: Env];

/** Its own inverse, so it stands for both encryption and decryption. */
export const flip = (base64: string, encoding: BufferEncoding = "base64") =>
  Buffer.from(Buffer.from(base64, "base64").map((byte) => byte ^ 0xff)).toString(encoding);

export async function startCompany(answer: (call: Call) => Answer, tls: ServerOptions = {}) {
  const calls: Call[] = [];
  const port = await serveTls(async (request, response) => {
    const { method = "", url = "", headers } = request;
    const sent = await text(request);
    calls.push({ method, url, headers, body: sent.startsWith("{") ? JSON.parse(sent) : sent });
    const [status, body, more] = answer(calls.at(-1)!);
    response.writeHead(status, {
      "content-type": typeof body === "string" ? "text/html" : "application/json",
      ...more,
    });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  }, tls);
  const proxy = await startProxy(port);
  return { calls, port, proxy, HTTPS_PROXY: proxy.url };
}

export const keyring = (env: Env) => new Keyring({ env, cwd: "/" });

/** Returns the wrapped key, as state stores it. */
export async function roundTrip(url: string, env: Env): Promise<string> {
  const { provider, encrypt } = await keyring(env).create(url);
  expect(provider).toMatchObject({ type: "cloud", state: { url } });
  expect(
    await keyring(env)
      .open(provider)
      .decrypt(await encrypt(["hush"])),
  ).toEqual(["hush"]);
  return Buffer.from(provider.state!.encryptedkey as string, "base64").toString();
}

/** Returns the error's message and next step, on one line. */
export function failureOf(url: string, env: Env): Promise<string> {
  return keyring(env)
    .create(url)
    .then(
      () => "no failure",
      ({ code, message, hint }) => `${code}: ${message} -> ${hint}`,
    );
}
