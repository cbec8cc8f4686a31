import type { DeployOptions } from "@purlin/automation";
import { command, list, text, toggle } from "../command.js";
import { readUserFile, writeUserFile } from "../files.js";
import {
  CHANGING,
  CONTINUE,
  deploy,
  type DeployFlags,
  EXPECT_NO_CHANGES,
  PROGRAM,
  REFRESH,
  RUNNING,
} from "./deploying.js";
import { stackOf, TARGETS } from "./flags.js";

const UPDATING = {
  ...{ ...RUNNING, ...TARGETS, ...PROGRAM, ...REFRESH, ...EXPECT_NO_CHANGES },
  replace: list("Replace this resource: a URN, which may have * and ** in it"),
  "target-replace": list("Both --target and --replace"),
};

type Replacing = { readonly replace?: string[] | undefined; readonly "target-replace"?: string[] | undefined };

function withTargets<F extends DeployFlags & Replacing>(flags: F): F {
  return { ...flags, target: [...(flags.target ?? []), ...(flags["target-replace"] ?? [])] };
}

function replacements(flags: Replacing): DeployOptions {
  return { replaces: [...(flags.replace ?? []), ...(flags["target-replace"] ?? [])] };
}

export const up = command({
  usage: "up",
  aliases: ["update"],
  summary: "Create or update the stack's resources",
  flags: { ...UPDATING, ...CHANGING, ...CONTINUE, plan: text("Refuse any step that is not in this plan") },
  examples: ["up --yes", "up --target '**::web' --target-dependents"],
  async run(session, flags) {
    const stack = await stackOf(session, flags);
    const planJson = flags.plan === undefined ? undefined : (await readUserFile(session, flags.plan)) || " ";
    const operate = (options: DeployOptions): ReturnType<typeof deploy> =>
      session.automation.up(stack, { ...options, ...replacements(flags), planJson });
    await deploy(session, withTargets(flags), { words: ["update", "Updating"], stack, operate });
  },
});

export const preview = command({
  usage: "preview",
  aliases: ["pre"],
  summary: "Show what `up` would do",
  flags: { ...UPDATING, "save-plan": text("Write a plan for `up --plan` to this file") },
  examples: ["preview --diff", "preview --save-plan plan.json"],
  async run(session, flags) {
    const stack = await stackOf(session, flags);
    const file = flags["save-plan"];
    const operate = (options: DeployOptions): ReturnType<typeof deploy> =>
      session.automation.up(stack, { ...options, ...replacements(flags), generatePlan: file !== undefined });
    const { planJson } = await deploy(
      session,
      { ...withTargets(flags), "preview-only": true },
      { words: ["update", "Updating"], stack, operate },
    );
    if (file !== undefined) await writeUserFile(session, file, planJson);
  },
});

export const destroy = command({
  usage: "destroy",
  aliases: ["down"],
  summary: "Delete the stack's resources",
  flags: {
    ...{ ...RUNNING, ...CHANGING, ...TARGETS, ...PROGRAM, ...REFRESH, ...CONTINUE },
    "exclude-protected": toggle("Leave protected resources, and what they need"),
  },
  async run(session, flags) {
    const stack = await stackOf(session, flags);
    const operate = (options: DeployOptions): ReturnType<typeof deploy> =>
      session.automation.destroy(stack, { ...options, excludeProtected: flags["exclude-protected"] });
    await deploy(session, flags, { words: ["destroy", "Destroying"], stack, operate });
  },
});
