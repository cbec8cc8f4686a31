// Runs a language's compiler on a generated project.
import { describeExit, type ToolSpec, tryTool } from "@purlin/plugin-kit";

/** The folder of an installed project, and what a command needs in order to run there. */
export type CheckJob = Pick<ToolSpec, "env" | "signal"> & { readonly cwd: string };

export interface CompileError {
  /** Relative to the project's folder. Undefined if the compiler names no place. */
  readonly path?: string;
  readonly line?: number;
  readonly message: string;
}

/** Returns the errors of a compiler. `pattern` matches the first line of one, with the groups path, line and message. */
export async function compilerErrors(spec: ToolSpec, pattern: RegExp): Promise<CompileError[]> {
  const result = await tryTool(spec);
  if (result.code === 0) return [];
  const printed = `${result.stdout}\n${result.stderr}`.trim();
  const errors = printed.split(/\r?\n/).flatMap((text) => {
    const { path = "", line, message } = pattern.exec(text)?.groups ?? {};
    return message ? { path: path.replaceAll("\\", "/"), line: Number(line), message } : [];
  });
  return errors.length > 0 ? errors : [{ message: `${spec.label} ${describeExit(result)}\n${printed}`.trim() }];
}
