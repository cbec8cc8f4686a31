import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A certificate for loopback, and for the names that a test's own proxy answers for. `path` is for clients to trust. */
export function selfSigned(folder: string, ...hosts: string[]): { key: Buffer; cert: Buffer; path: string } {
  const [key, path] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const names = ["IP:127.0.0.1", ...hosts.map((host) => `DNS:${host}`)].join(",");
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test".split(" ");
  execFileSync("openssl", [...request, "-keyout", key, "-out", path, "-addext", `subjectAltName=${names}`], {
    stdio: "pipe",
  });
  return { key: readFileSync(key), cert: readFileSync(path), path };
}
