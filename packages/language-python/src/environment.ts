import { fileURLToPath } from "node:url";
import { assertSdkVersion, type Job, tool } from "@purlin/language-kit";
import { PurlinError } from "@purlin/model";
import { OLDEST_SDK, runTool } from "@purlin/plugin-kit";
import type { Interpreter, Toolchain } from "./toolchains/toolchain.js";

export interface Distribution {
  /** In lower case, with dashes. */
  readonly name: string;
  readonly version: string;
  readonly requires: readonly string[];
  readonly pluginFile: string | null;
}

export interface PythonEnvironment extends Interpreter {
  readonly toolchain: Toolchain;
  readonly version: string;
  readonly distributions: readonly Distribution[];
}

export function ourScript(name: string): string {
  return fileURLToPath(new URL(`../python/${name}.py`, import.meta.url));
}

/** With `mayInstall`, a virtual environment that is missing is made, as a fresh clone needs, and one that exists is synced. */
export async function locateInterpreter(job: Job, toolchain: Toolchain, mayInstall: boolean): Promise<Interpreter> {
  let interpreter = await toolchain.locate();
  if (interpreter && mayInstall) await toolchain.sync?.();
  if (!interpreter && mayInstall) {
    job.output("stderr", `There is no virtual environment yet, so ${toolchain.name} makes one.\n`);
    await toolchain.install();
    interpreter = await toolchain.locate();
  }
  if (interpreter) return interpreter;
  throw new PurlinError("SDK_MISSING", `the program in ${job.programDirectory} has no virtual environment`, {
    hint: `Run \`purlin install\` in ${job.rootDirectory}.`,
  });
}

export async function openEnvironment(job: Job, toolchain: Toolchain, mayInstall = true): Promise<PythonEnvironment> {
  const interpreter = await locateInterpreter(job, toolchain, mayInstall);
  const { python, env } = interpreter;
  const printed = await runTool(
    { ...tool(job, python, ourScript("list_distributions")), env, label: python },
    {
      code: "TOOLCHAIN_MISSING",
      hint: "Use Python 3.8 or later. If this is a virtual environment, delete it and run `purlin install`.",
    },
  );
  // Whatever a site hook prints comes first.
  const listing = JSON.parse(printed.trimEnd().split("\n").at(-1) ?? "") as Pick<
    PythonEnvironment,
    "version" | "distributions"
  >;
  return { ...interpreter, ...listing, toolchain };
}

export function assertInstalled(
  { distributions, toolchain, python }: PythonEnvironment,
  name: string,
  requirement = name,
): Distribution {
  const found = distributions.find((distribution) => distribution.name === name);
  if (found) return found;
  throw new PurlinError("SDK_MISSING", `the program needs ${requirement}, which is not installed for ${python}`, {
    hint: toolchain.remedy(requirement),
  });
}

export function assertSdk(environment: PythonEnvironment): Distribution {
  const requirement = `pulumi>=${OLDEST_SDK}`;
  const sdk = assertInstalled(environment, "pulumi", requirement);
  assertSdkVersion("pulumi", sdk.version, environment.toolchain.remedy(requirement));
  return sdk;
}
