import type { JsonObject } from "@purlin/model";
import type { ComponentContext, Environment } from "@purlin/plugin-kit";
import type { Project } from "@purlin/workspace";

/** The folder and the project that the tools work in. The `Workspace` of `@purlin/automation` is one. */
export interface ToolWorkspace {
  readonly options: {
    readonly cwd: string;
    readonly env: Environment;
    /** Set when the project exists only in memory. */
    readonly project?: JsonObject | undefined;
  };
  readonly project: Project | undefined;
  readonly context: ComponentContext;
  /** Returns the project, or fails when there is none. */
  requireProject(): Project;
  /** Makes a path that a user gave absolute. */
  resolve(path: string): string;
  /** Returns the variables with which a plugin reaches the server that the user is logged in to. */
  loginVariables?(): Promise<Environment>;
  /** Shows the user a warning. */
  notify(message: string): void;
}
