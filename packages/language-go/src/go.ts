import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { findUpwards, type Job, requireExecutable, tool } from "@purlin/language-kit";
import { PurlinError } from "@purlin/model";
import { runTool, type ToolSpec } from "@purlin/plugin-kit";
import { readOptions } from "./options.js";

export const SDK_MODULE = "github.com/pulumi/pulumi/sdk/v3";

export async function go(job: Job, ...args: readonly string[]): Promise<ToolSpec> {
  const remedy =
    "Install Go, as with `brew install go` or `apt install golang`, or name a built program in the runtime option `binary`.";
  return tool(job, await requireExecutable(job, ["go"], remedy), ...args);
}

export function moduleRoot({ programDirectory }: Job): string {
  const file = findUpwards(programDirectory, ["go.mod"]);
  if (file) return dirname(file);
  throw new PurlinError("SDK_MISSING", `there is no go.mod in ${programDirectory} or above it`, {
    hint: "Run `go mod init program && go mod tidy` there.",
  });
}

export async function install(job: Job): Promise<void> {
  if (readOptions(job.options).binary) return;
  const root = moduleRoot(job);
  const workspace = (await runTool(await go(job, "env", "GOWORK"))).trim().replace(/^off$/, "");
  if (existsSync(join(workspace ? dirname(workspace) : root, "vendor", "modules.txt"))) return;
  // `tidy` does not see the other modules of a workspace, and would look for them on the network.
  const spec = await go(job, "mod", workspace ? "download" : "tidy");
  await runTool({ ...spec, output: job.output }, { code: "INSTALL_FAILED" });
}
