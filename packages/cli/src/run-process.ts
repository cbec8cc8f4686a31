import { createRequire } from "node:module";
import { basename } from "node:path";
import { PULUMI_VERSION } from "@purlin/model";
import { processEnvironment } from "@purlin/plugin-kit";
import { trimNodeCache } from "@purlin/plugin-kit/cache-folder";
import { runCommandLine } from "./command-line.js";
import { reportFailure } from "./failure.js";
import { limitHeapGrowth } from "./heap.js";
import { ignoreHangUpsWithoutTerminal } from "./interrupts.js";
import { Terminal } from "./terminal.js";

/** Runs this process's command line, then `cleanUp`, and exits. */
export async function runProcess(words: readonly string[], cleanUp?: () => Promise<void>): Promise<never> {
  const manifest = createRequire(import.meta.url)("../package.json") as { version: string };
  // Tools that drive Pulumi check its version, so under the name `pulumi` this is the version whose protocol Purlin
  // speaks.
  const self =
    basename(process.argv[1] ?? "") === "pulumi"
      ? { name: "pulumi", version: `v${PULUMI_VERSION}` }
      : { name: "purlin", version: manifest.version };
  const terminal = new Terminal();
  ignoreHangUpsWithoutTerminal(terminal);
  limitHeapGrowth();
  let command = "";
  // The journal is durable at every moment, so a sudden end loses nothing.
  process.on("uncaughtException", (error) => process.exit(reportFailure(error, terminal, command, self.version)));
  const surroundings = { terminal, self, env: processEnvironment(), cwd: "." };
  const code = await runCommandLine(words, surroundings, (found) => (command = found));
  process.exitCode = code;
  await cleanUp?.();
  trimNodeCache(surroundings.env);
  const failure = await terminal.stdout.flush();
  const codeOfOutput = failure ? reportFailure(failure, terminal, "", self.version) : 0;
  await terminal.stderr.flush();
  process.exit(code || codeOfOutput);
}
