import type { Stack, Workspace } from "@purlin/automation";
import type { FlagsOf, GLOBAL_OPTIONS, OperationName, OPERATIONS, ValuesOf } from "@purlin/spec";
import type { Environment } from "@purlin/plugin-kit";
import type { Terminal } from "./terminal.js";

export type Globals = ValuesOf<typeof GLOBAL_OPTIONS>;

/** The flags of the commands that run the engine. */
export type DeployFlags = Omit<FlagsOf<"up">, "output"> & Pick<FlagsOf<"preview">, "output">;

/** What every command has. */
export interface Basics {
  readonly terminal: Terminal;
  readonly globals: Globals;
  readonly env: Environment;
  /** Absolute. */
  readonly cwd: string;
  /** The name that we were started under, and the version that goes with it. */
  readonly self: { readonly name: string; readonly version: string };
}

export interface Session extends Basics {
  readonly workspace: Workspace;
  readonly automation: typeof import("@purlin/automation");
}

export type RunnableName = {
  [Name in OperationName]: (typeof OPERATIONS)[Name] extends { group: true } ? never : Name;
}[OperationName];

/** The handler of each command. It may return an exit code. */
export type Handlers<Names extends RunnableName = RunnableName, S = Session> = {
  readonly [Name in Names]: (
    session: S,
    flags: FlagsOf<Name>,
    args: readonly string[],
  ) => Promise<number | void> | number | void;
};

export function stackOf(
  { automation, workspace }: Session,
  flags: { stack?: string | undefined; configFile?: string | undefined },
): Promise<Stack> {
  return automation.openStack(workspace, flags.stack, flags.configFile);
}

export function wantsJson(flags: { json?: boolean | undefined; output?: string | undefined }): boolean {
  return flags.json === true || flags.output === "json";
}
