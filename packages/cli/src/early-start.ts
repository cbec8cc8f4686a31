// Lets the Node host start a program's process and its type check while the rest of Purlin is being loaded.
import { pathToFileURL } from "node:url";
import { isIsolated, resolveFirstParty } from "@purlin/plugin-host";
import type { Environment } from "@purlin/plugin-kit";
import { findProject } from "@purlin/workspace";

type CleanUp = () => Promise<void>;
type StartEarly = (program: object) => Promise<CleanUp>;

/** With one of these, the command runs another folder's program, or none in this process. */
const OTHER_WAY = /^(-[Ch]|--(cwd|help|all|client|remote|attach-debugger)(=|$))/;

/**
 * Guesses from the flags of `up` or `preview`, before they are parsed. A wrong guess only costs time: the host runs none
 * of the program's code for it, and drops what the engine's request does not match.
 */
export async function startProgramEarly(
  flags: readonly string[],
  env: Environment,
  cwd: string,
): Promise<CleanUp | undefined> {
  if (flags.some((flag) => OTHER_WAY.test(flag)) || isIsolated({ env })) return undefined;
  try {
    const project = await findProject(cwd);
    if (project?.runtime !== "nodejs") return undefined;
    const { directory: rootDirectory, programDirectory, entryPoint, runtimeOptions: options } = project;
    const host = resolveFirstParty("language-nodejs/component", env, programDirectory);
    if (!host) return undefined;
    const { startEarly } = (await import(pathToFileURL(host).href)) as { startEarly?: StartEarly };
    return await startEarly?.({ rootDirectory, programDirectory, entryPoint, options, env });
  } catch {
    // The command meets the same fault, and reports it.
    return undefined;
  }
}
