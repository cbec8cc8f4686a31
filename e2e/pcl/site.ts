// A program in PCL, and what it has to deploy in any language.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { FIXTURES, type Sandbox } from "../support/sandbox.js";

export const PASSWORD = "hunter2";

export const OUTPUTS = {
  paths: ["public/home.html", "public/about.html"],
  text: "`${a}` {b} %d \\n \"c\" ''' \u2028 é\n in public",
  login: "[secret]",
};

export function writeSite(box: Sandbox, folder = "."): void {
  cpSync(join(FIXTURES, "pcl/site"), join(box.project, folder), { recursive: true });
  box.write(join(folder, "Pulumi.yaml"), "name: p\nruntime: pcl\n");
}

/** Gives the outputs. */
export async function deploySite(box: Sandbox): Promise<unknown> {
  await box.ok("stack init dev");
  await box.ok(`config set --secret password ${PASSWORD}`);
  await box.ok("up --yes --skip-preview");
  return JSON.parse((await box.ok("stack output --json")).stdout);
}
