// A real Kubernetes API server on loopback. It has no controllers and no kubelet, so a test plays their parts.
import { type ChildProcess, spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request } from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { selfSigned } from "../support/certificate.js";
import { listen } from "../support/proxies.js";
import { eventually } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";

export interface Cluster {
  /** For the user `runner`, who has no permission until a test gives one. */
  readonly kubeconfig: string;
  /** Calls the API as an administrator. A body is JSON or YAML. */
  call<T>(method: string, path: string, body?: object | string): Promise<T>;
  stop(): Promise<unknown>;
}

async function freePorts(count: number): Promise<number[]> {
  const servers = await Promise.all(Array.from({ length: count }, () => listen(createServer())));
  return servers.map((server) => (server.close(), server.port));
}

export async function startCluster(folder: string): Promise<Cluster> {
  const [etcdPort, peerPort, port] = await freePorts(3);
  const [etcd, peer, url] = [
    `http://127.0.0.1:${etcdPort}`,
    `http://127.0.0.1:${peerPort}`,
    `https://127.0.0.1:${port}`,
  ];
  const { cert, path: certificate } = selfSigned(folder);
  const write = (name: string, content: string | Buffer): string => (
    writeFileSync(join(folder, name), content),
    join(folder, name)
  );
  const signing = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "sec1", format: "pem" });
  const start = (program: string, flags: Record<string, unknown>): ChildProcess =>
    spawn(
      join(TOOLS, "kubernetes/bin", program),
      Object.entries(flags).map(([name, value]) => `--${name}=${String(value)}`),
      { stdio: "ignore", env: {} },
    );
  const children = [
    start("etcd", {
      "data-dir": join(folder, "etcd"),
      "unsafe-no-fsync": true,
      "listen-client-urls": etcd,
      "advertise-client-urls": etcd,
      "listen-peer-urls": peer,
    }),
    start("kube-apiserver", {
      "etcd-servers": etcd,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": port,
      "endpoint-reconciler-type": "none",
      "tls-cert-file": certificate,
      "tls-private-key-file": join(folder, "key.pem"),
      "token-auth-file": write("tokens.csv", "admin-token,admin,1,system:masters\nrunner-token,runner,2\n"),
      "authorization-mode": "RBAC",
      "service-account-issuer": url,
      "service-account-key-file": write("signing.pem", signing),
      "service-account-signing-key-file": join(folder, "signing.pem"),
      "service-cluster-ip-range": "10.0.0.0/24",
      "disable-admission-plugins": "ServiceAccount",
    }),
  ];
  const exits = children.map((child) => once(child, "exit"));
  const stop = (): Promise<unknown> => (children.forEach((child) => child.kill("SIGKILL")), Promise.all(exits));

  async function call<T>(method: string, path: string, body?: object | string): Promise<T> {
    const type = method === "PATCH" ? "merge-patch+json" : typeof body === "string" ? "yaml" : "json";
    const headers = { authorization: "Bearer admin-token", "content-type": `application/${type}` };
    const sent = request(url + path, { method, headers, ca: cert, agent: false });
    sent.end(typeof body === "object" ? JSON.stringify(body) : body);
    const [response] = (await once(sent, "response")) as [AsyncIterable<Buffer> & { statusCode: number }];
    const answer = await text(response);
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${answer}`);
    return (answer === "ok" ? answer : JSON.parse(answer)) as T;
  }

  await eventually(() => call("GET", "/readyz").catch(() => false), "the API server is ready").catch(
    async (error: unknown) => {
      await stop();
      throw error;
    },
  );
  const kubeconfig = {
    clusters: [{ name: "test", cluster: { server: url, "certificate-authority": certificate } }],
    users: [{ name: "runner", user: { token: "runner-token" } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "runner" } }],
    "current-context": "test",
  };
  return { kubeconfig: write("kubeconfig", JSON.stringify(kubeconfig)), call, stop };
}
