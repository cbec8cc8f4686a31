import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env, Sandbox } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";

export const MIRROR: Env = { PURLIN_TERRAFORM_MIRROR: join(TOOLS, "terraform/plugins") };
export const FIXTURE_PROVIDER: string = join(TOOLS, "terraform-fixtures/provider");

/** The name of the link says which of the providers in fixtures/terraform-providers runs. */
export function linkProvider(folder: string, name: "lab_v1.0.0" | "lab_v2.0.0" | "legacy"): string {
  const path = join(folder, `terraform-provider-${name}`);
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(FIXTURE_PROVIDER, path);
  return path;
}

export function usePcl(box: Sandbox): Sandbox {
  box.write("Pulumi.yaml", "name: p\nruntime: pcl\n");
  return box;
}

/** Gives the operations on each resource, by its name. Those with nothing to do are left out. */
export async function stepsOf(box: Sandbox, command: string): Promise<Record<string, string[]>> {
  const log = join(box.root, "events.jsonl");
  await box.ok(`${command} --yes --skip-preview --event-log ${log}`);
  const steps: Record<string, string[]> = {};
  for (const line of box.read(log).trim().split("\n")) {
    const step = JSON.parse(line).resOutputsEvent?.metadata;
    if (step && !step.type.startsWith("pulumi:") && !["same", "replace"].includes(step.op))
      (steps[step.urn.split("::").at(-1)] ??= []).push(step.op);
  }
  return steps;
}

export async function outputsOf(box: Sandbox, flags = ""): Promise<Record<string, unknown>> {
  return JSON.parse((await box.ok(`stack output --json ${flags}`.trim())).stdout);
}
