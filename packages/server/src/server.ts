import { readFile } from "node:fs/promises";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext, type Server as TlsServer } from "node:tls";
import { messageOf, PurlinError } from "@purlin/model";
import { createFirstUser } from "./access/accounts.js";
import { hashOf, holderOf } from "./access/tokens.js";
import { type AppOptions, createApp } from "./app.js";
import { type Loop, startLoops } from "./background.js";
import type { Route } from "./http/route.js";
import { openInstance, type Settings } from "./settings.js";
import type { Instance } from "./instance.js";
import { RUN_LOOP } from "./runs/upkeep.js";
import { WEBHOOK_LOOPS } from "./webhooks/sender.js";

export interface ServerOptions extends Settings, Omit<AppOptions, "tls"> {
  readonly host?: string | undefined;
  readonly port?: number | undefined;
  readonly tlsCert?: string | undefined;
  readonly tlsKey?: string | undefined;
}

export interface Server {
  readonly url: string;
  /** Set if this start has made one up. It cannot be had again. */
  readonly firstToken: string | undefined;
  readonly routes: readonly Route[];
  readonly instance: Instance;
  reloadCertificate(): Promise<void>;
  /** Answers the requests that are under way first. */
  close(): Promise<void>;
}

const LOOPS: readonly Loop[] = [...WEBHOOK_LOOPS, RUN_LOOP];
const DEFAULT_PORT = 8080;
const SHUTDOWN_GRACE_MS = 20_000;
const TOKEN_VARIABLE = "PURLIN_SERVER_ADMIN_TOKEN";
const SAFE_TOKEN_LENGTH = 20;

export async function startServer(options: ServerOptions): Promise<Server> {
  const { host = "127.0.0.1", port = DEFAULT_PORT, behindProxy, env, log } = options;
  const isLoopback = /^(localhost|::1|127(\.\d+){3})$/.test(host);
  const tls = await readCertificate(options);
  if (!isLoopback && !tls && !behindProxy) {
    throw new PurlinError("USAGE", `on ${host}, tokens and secrets would cross the network in plain`, {
      hint: "Give --tls-cert and --tls-key, or --behind-proxy if a proxy in front does TLS.",
    });
  }
  const givenToken = env[TOKEN_VARIABLE]?.trim() || undefined;
  checkToken(givenToken, isLoopback && !behindProxy);

  const instance = await openInstance(options, { mayCreate: true });
  const { app, routes } = createApp(instance, { tls, behindProxy, log });
  const stopLoops = startLoops(instance, LOOPS, log);
  async function close(): Promise<void> {
    // A connection that is kept alive after its last answer would hold the server open.
    const sweep = setInterval(() => app.server.closeIdleConnections(), 100);
    const finished = Promise.all([app.close(), stopLoops()]);
    await Promise.race([finished, sleep(SHUTDOWN_GRACE_MS, undefined, { ref: false })]);
    clearInterval(sweep);
    app.server.closeAllConnections();
    await instance.database.close();
  }
  try {
    await app.listen({ host, port }).catch((error: unknown) => {
      throw new PurlinError("USAGE", `the server cannot listen: ${messageOf(error)}`, {
        hint: "Check --host and --port.",
      });
    });
    // Only now, or a start that fails would have made a token that nobody saw.
    const firstToken = await setUpAdmin(instance, givenToken, log);
    const address = `${host.includes(":") ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`;
    return {
      url: `${tls ? "https" : "http"}://${address}`,
      firstToken,
      routes,
      instance,
      close,
      async reloadCertificate() {
        const renewed = await readCertificate(options);
        if (renewed) (app.server as unknown as TlsServer).setSecureContext(renewed);
      },
    };
  } catch (error) {
    await close();
    throw error;
  }
}

function checkToken(token: string | undefined, isPrivate: boolean): void {
  if (token === undefined) return;
  if (!/^[!-~]+$/.test(token))
    throw new PurlinError("USAGE", `${TOKEN_VARIABLE} has to be printable ASCII with no spaces`);
  if (!isPrivate && token.length < SAFE_TOKEN_LENGTH) {
    throw new PurlinError("USAGE", `beyond loopback, ${TOKEN_VARIABLE} needs ${SAFE_TOKEN_LENGTH} characters or more`, {
      hint: "`openssl rand -hex 32` makes a good one.",
    });
  }
}

async function setUpAdmin(
  { database }: Instance,
  given: string | undefined,
  log: AppOptions["log"],
): Promise<string | undefined> {
  const token = await database.write((queries) => createFirstUser(queries, given));
  if (given === undefined) return token;
  if (!(await holderOf(database, "hash", hashOf(given))))
    log(`${TOKEN_VARIABLE} counts only at the first start. \`purlin serve token admin\` makes another token.`);
  return undefined;
}

async function readCertificate({ cwd, tlsCert, tlsKey }: ServerOptions): Promise<AppOptions["tls"]> {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  try {
    const pair = { cert: await readFile(resolve(cwd, tlsCert ?? "")), key: await readFile(resolve(cwd, tlsKey ?? "")) };
    createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new PurlinError("FILE_UNREADABLE", `the TLS certificate and key cannot be used: ${messageOf(error)}`, {
      hint: "--tls-cert and --tls-key name two PEM files that belong together.",
    });
  }
}
