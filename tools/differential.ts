// Runs the differential suite against a Pulumi of your choice: `npm run differential -- --peer PATH [jest options]`.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

const [flag, peer, ...rest] = process.argv.slice(2);
if (flag !== "--peer" || !peer) {
  console.error("usage: npm run differential -- --peer PATH_OF_PULUMI [jest options]");
  process.exit(1);
}
const env = { ...process.env, PURLIN_TEST_PEER: resolve(peer), PURLIN_LONG: "1" };
process.exitCode =
  spawnSync("npm", ["run", "jest", "--", "e2e/differential", ...rest], { env, stdio: "inherit" }).status ?? 1;
