// Deploys the example. Its state stays in its own folder, so that trying Purlin touches no stack of yours.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

const example = resolve("examples/file-share");
const home = resolve(example, ".home");
const env = { ...process.env, PULUMI_HOME: home, PULUMI_BACKEND_URL: `file://${home}`, PULUMI_CONFIG_PASSPHRASE: "" };
const given = process.argv.slice(2);

for (const args of [["stack", "select", "--create", "dev"], given.length > 0 ? given : ["up", "--yes"]]) {
  const { status } = spawnSync(resolve("node_modules/.bin/purlin"), args, { cwd: example, env, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}
