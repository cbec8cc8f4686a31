import { createRequire } from "node:module";
import { basename } from "node:path";
import { PULUMI_VERSION } from "@purlin/model";
import { runCommandLine } from "./command-line.js";
import { Terminal } from "./terminal.js";

const manifest = createRequire(import.meta.url)("../package.json") as { version: string };
// Tools that drive Pulumi go by its version number, so under its name we give the one whose protocol we speak.
const self =
  basename(process.argv[1] ?? "") === "pulumi"
    ? { name: "pulumi", version: `v${PULUMI_VERSION}` }
    : { name: "purlin", version: manifest.version };
const streams = [process.stdout, process.stderr];
// A reader that goes away, such as `head`, must not stop a deployment.
for (const stream of streams) stream.on("error", () => undefined);
void runCommandLine(process.argv.slice(2), new Terminal(), self).then(async (code) => {
  process.exitCode = code;
  await Promise.all(streams.map((stream) => new Promise((resolve) => stream.write("", resolve))));
  process.exit();
});
