// Plain JavaScript, because it runs before anything is installed.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";

const installed = statSync("node_modules/.package-lock.json", { throwIfNoEntry: false });
if (!installed || installed.mtimeMs < statSync("package-lock.json").mtimeMs) {
  execFileSync("npm", [installed ? "install" : "ci"], { stdio: "inherit" });
}
