import { readFileSync } from "node:fs";
import http, { type RequestListener } from "node:http";
import https from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { rootCertificates } from "node:tls";
import { createAgent } from "../src/agent.js";
import { createDispatcher, fetch } from "../src/dispatcher.js";
import { describeNetworkFailure, type NetworkSettings } from "../src/index.js";
import {
  CA_FILE,
  CERTIFICATE,
  CERTIFICATE_FILES,
  folderWith,
  listen,
  serve,
  serveTls,
  startProxy,
  startSocksProxy,
} from "./support/network.js";

const hello: RequestListener = (_request, response) => response.end("hello");
const CA = readFileSync(CA_FILE, "utf8");
const trusting = { SSL_CERT_FILE: CA_FILE };

async function withDispatcher(url: string, settings: NetworkSettings): Promise<string> {
  const dispatcher = createDispatcher(settings);
  try {
    return await (await fetch(url, { dispatcher })).text();
  } finally {
    await dispatcher.destroy();
  }
}

function withAgent(url: string, settings: NetworkSettings): Promise<string> {
  const agent = createAgent(settings);
  return new Promise<string>((resolve, reject) =>
    (url.startsWith("https") ? https : http).get(url, { agent }, (answer) => resolve(text(answer))).on("error", reject),
  ).finally(() => agent.destroy());
}

describe.each([
  ["a dispatcher", withDispatcher],
  ["an agent", withAgent],
])("%s", (_name, get) => {
  const failure = (url: string, settings: NetworkSettings) =>
    get(url, settings).catch((error: unknown) => describeNetworkFailure(error, settings, url));

  test("trusts an authority from each place, however its file was saved", async () => {
    const url = `https://127.0.0.1:${await serveTls(hello)}`;
    const folder = folderWith({ "ca.crt": `\uFEFF# Ours\r\n${CA.replaceAll("\n", "\r\n")}`, "notes.txt": "none" });
    for (const settings of [
      { env: trusting },
      { env: { SSL_CERT_DIR: `/no/such/folder:${folder}`, SSL_CERT_FILE: "/no/such/file" } },
      { env: { NODE_EXTRA_CA_CERTS: join(folder, "ca.crt") } },
      { env: {}, authorities: { setting: "OWN", path: folder } },
      { env: {}, authorities: { setting: "OWN", pem: CA } },
      { env: {}, authorities: { setting: "OWN", path: CERTIFICATE_FILES.cert } },
      { env: trusting, authorities: { setting: "OWN", path: "" } },
      { env: {}, insecure: true },
    ])
      expect(await get(url, settings)).toBe("hello");
  });

  test("says where an unknown authority belongs, and a client's own replace the system's", async () => {
    const url = `https://127.0.0.1:${await serveTls(hello)}`;
    expect(await failure(url, { env: {} })).toMatchObject({
      reason: expect.stringContaining("its certificate is not trusted"),
      hint: expect.stringContaining("SSL_CERT_FILE"),
      isPermanent: true,
    });
    const authorities = { setting: "OWN", pem: rootCertificates[0] ?? "" };
    expect(await failure(url, { env: trusting, authorities })).toMatchObject({ hint: expect.stringContaining("OWN") });
  });

  test("names a setting that cannot be used", async () => {
    const url = `https://127.0.0.1:${await serveTls(hello)}`;
    const own = (path: string) => failure(url, { env: {}, authorities: { setting: "OWN", path } });
    expect(await own("/no/file")).toMatchObject({ reason: "OWN (/no/file) cannot be read: ENOENT", isPermanent: true });
    expect(await own(CERTIFICATE_FILES.key)).toMatchObject({ reason: expect.stringContaining("holds no certificate") });
  });

  test("presents a client certificate, and expects another name", async () => {
    const url = `https://127.0.0.1:${await serveTls(hello, { requestCert: true, ca: CA })}`;
    const settings = { env: trusting, clientCertificate: CERTIFICATE };
    expect(await get(url, { ...settings, serverName: "a.corp.invalid" })).toBe("hello");
    expect(await failure(url, { ...settings, serverName: "b.invalid" })).toMatchObject({
      code: "ERR_TLS_CERT_ALTNAME_INVALID",
    });
    expect(await failure(url, { env: trusting, clientCertificate: { ...CERTIFICATE, key: "x" } })).toMatchObject({
      reason: expect.stringContaining("client certificate cannot be used"),
    });
  });

  test.each([false, true])("tunnels https through a proxy with a password (TLS to the proxy: %s)", async (tls) => {
    const proxy = await startProxy(await serveTls(hello), { login: "me:p@ss", tls });
    const env = { ...trusting, HTTPS_PROXY: proxy.url.replace("//", "//me:p%40ss@") };
    expect(await get("https://a.corp.invalid/x", { env })).toBe("hello");
    expect(proxy.seen).toEqual(["CONNECT a.corp.invalid:443"]);
  });

  test("checks a certificate in a tunnel against the server's address, not the proxy's name", async () => {
    const port = await serveTls(hello);
    const env = { ...trusting, HTTPS_PROXY: (await startProxy(port)).url };
    // These addresses mean this machine, and are not exempt from the proxy as loopback is.
    expect(await get(`https://0.0.0.0:${port}`, { env })).toBe("hello");
    expect(await failure(`https://[::]:${port}`, { env })).toMatchObject({ code: "ERR_TLS_CERT_ALTNAME_INVALID" });
  });

  test("sends plain http to the proxy without a tunnel, and loopback past it", async () => {
    const port = await serve(hello);
    const proxy = await startProxy(port);
    const env = { http_proxy: proxy.host };
    expect(await get("http://a.corp.invalid/x?y", { env })).toBe("from the proxy");
    expect(await get(`http://127.0.0.1:${port}`, { env })).toBe("hello");
    expect(proxy.seen).toEqual(["GET http://a.corp.invalid/x?y"]);
  });

  test("leaves the name to a SOCKS proxy", async () => {
    const proxy = await startSocksProxy(await serveTls(hello));
    expect(await get("https://a.corp.invalid", { env: { ...trusting, HTTPS_PROXY: proxy.url } })).toBe("hello");
    expect(proxy.seen).toEqual(["a.corp.invalid"]);
  });

  test.each([
    [407, "user name and password", true],
    [403, "allow this host", true],
    [502, "allow this host", false],
  ])("tells a proxy's %d from the server's answer", async (status, hint, isPermanent) => {
    const proxy = await startProxy(0, { status });
    expect(await failure("https://a.corp.invalid", { env: { HTTPS_PROXY: `me:hush@${proxy.host}` } })).toEqual({
      code: "ERR_PROXY_REFUSED",
      reason: `the proxy answered ${status} (through the proxy ${proxy.host})`,
      hint: expect.stringContaining(hint),
      isPermanent,
    });
  });

  test("gives the cause when nothing listens, the server hangs up, or it speaks no TLS", async () => {
    const server = createServer();
    const closed = `127.0.0.1:${await listen(server)}`;
    server.close();
    expect(await failure(`http://${closed}`, { env: {} })).toMatchObject({
      reason: `connect ECONNREFUSED ${closed}`,
      isPermanent: false,
    });
    expect(await failure("https://a.corp.invalid", { env: { https_proxy: closed } })).toMatchObject({
      hint: expect.stringContaining("Check the proxy in https_proxy"),
    });
    const rude = await serve((request) => request.socket.destroy());
    expect(await failure(`http://127.0.0.1:${rude}`, { env: {} })).toMatchObject({ isPermanent: false });
    expect(await failure(`https://127.0.0.1:${await serve(hello)}`, { env: {} })).toMatchObject({
      reason: expect.stringMatching(/^the TLS handshake failed: [a-z ]+$/),
    });
  });
});

test("an agent reuses its connections, within its limit", async () => {
  const ports = new Set<number | undefined>();
  const port = await serve((request, response) => (ports.add(request.socket.remotePort), response.end()));
  const agent = createAgent({ env: {} }, { maxSockets: 2 });
  const get = () => new Promise((resolve) => http.get({ host: "127.0.0.1", port, agent }, (r) => resolve(text(r))));
  await Promise.all(Array.from({ length: 10 }, get));
  agent.destroy();
  expect(ports.size).toBe(2);
});

test("an error that is not the network's is not described", () => {
  expect(describeNetworkFailure(Object.assign(new Error("no"), { code: "ENOENT" }), { env: {} })).toBeUndefined();
});
