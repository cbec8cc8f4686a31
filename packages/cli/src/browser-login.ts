// Gets a token from a server's console, through the user's browser. The exchange is the one that Pulumi's CLI uses.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { hostname } from "node:os";
import { PurlinError } from "@purlin/model";
import type { Basics } from "./command.js";

const WAIT_MINUTES = 15;

export async function tokenFromBrowser({ terminal, env }: Basics, serverUrl: string): Promise<string> {
  const base = consoleUrlOf(serverUrl, env.PULUMI_CONSOLE_DOMAIN);
  const nonce = randomBytes(32).toString("hex");
  const listener = createServer();
  const received = new Promise<string>((resolve, reject) => {
    const late = new PurlinError(
      "LOGIN_REQUIRED",
      `the login in the browser was not finished within ${WAIT_MINUTES} minutes`,
    );
    setTimeout(() => reject(late), WAIT_MINUTES * 60_000).unref();
    listener.on("request", (request, response) => {
      const query = new URLSearchParams(request.url?.split("?")[1]);
      const token = query.get("accessToken");
      if (!token || query.get("nonce") !== nonce) response.writeHead(400).end();
      else response.writeHead(303, { location: `${base}/welcome/cli` }).end(() => resolve(token));
    });
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  try {
    const query = new URLSearchParams({
      cliSessionPort: String((listener.address() as AddressInfo).port),
      cliSessionNonce: nonce,
      cliSessionDescription: `purlin login on ${hostname()}`,
    });
    const url = `${base}/cli-login?${query.toString()}`;
    terminal.note(`Finish the login in your browser. If none opens, visit this address on this computer:\n${url}`);
    // The address is printed, so a computer without a browser to start is no failure.
    await import("open")
      .then(({ default: open }) => open(url))
      .then(
        (child) => child.on("error", () => undefined),
        () => undefined,
      );
    return await received;
  } finally {
    listener.close();
    listener.closeAllConnections();
  }
}

/** Purlin's console is at the server's own URL. */
function consoleUrlOf(serverUrl: string, domain: string | undefined): string {
  const url = new URL(serverUrl);
  url.host = domain || (url.host === "api.pulumi.com" ? "app.pulumi.com" : url.host);
  return url.href.replace(/\/$/, "");
}
