// Lets the Node host start a program's process and its type check while the engine and the state are being loaded.
import { pathToFileURL } from "node:url";
import type { Workspace } from "@purlin/automation";
import { isIsolated, resolveFirstParty } from "@purlin/plugin-host";

type Stop = () => Promise<void>;

/** With one of these, this process does not run the project's program in the usual way. */
const OTHER_WAYS = ["all", "client", "remote", "attachDebugger"];

/** This is only a hint to the host, which runs none of the program's code for it. It never fails. */
export async function startProgramEarly(workspace: Workspace, flags: object): Promise<Stop | undefined> {
  const { project, context } = workspace;
  const isUsual = OTHER_WAYS.every((name) => ![Reflect.get(flags, name) as unknown].flat().some(Boolean));
  if (project?.runtime !== "nodejs" || !isUsual || isIsolated(context)) return undefined;
  const { directory: rootDirectory, programDirectory, entryPoint, runtimeOptions: options } = project;
  const host = resolveFirstParty("language-nodejs/component", context.env, programDirectory);
  if (!host) return undefined;
  try {
    const { startEarly } = (await import(pathToFileURL(host).href)) as {
      startEarly?: (program: object) => Promise<Stop>;
    };
    return await startEarly?.({ rootDirectory, programDirectory, entryPoint, options, env: context.env });
  } catch {
    return undefined;
  }
}
