import type { Workspace } from "@purlin/automation";
import type { InferredOptionTypes, Options } from "yargs";
import type { Terminal } from "./terminal.js";

export type Flags = Readonly<Record<string, Options>>;

/** What a command works with. */
export interface Session {
  readonly terminal: Terminal;
  readonly workspace: Workspace;
  readonly automation: typeof import("@purlin/automation");
}

export interface Command<F extends Flags = Flags> {
  /** The command's word, then its arguments: `<required>`, `[optional]`, and `[several..]`. */
  readonly usage: string;
  readonly aliases?: readonly string[];
  readonly summary: string;
  readonly flags?: F;
  readonly examples?: readonly string[];
  readonly subcommands?: readonly Command[];
  /** May give an exit code. */
  run?(session: Session, flags: InferredOptionTypes<F>, args: readonly string[]): Promise<number | void> | void;
}

/** Infers the types of a command's flags from their definitions. */
export function command<const F extends Flags>(definition: Command<F>): Command {
  return definition;
}

export function toggle(describe: string, alias?: string): { type: "boolean"; describe: string; alias: string[] } {
  return { type: "boolean", describe, alias: alias ? [alias] : [] };
}

export function text(
  describe: string,
  alias?: string,
): { type: "string"; nargs: 1; describe: string; alias: string[] } {
  return { type: "string", nargs: 1, describe, alias: alias ? [alias] : [] };
}

/** A flag that may be repeated. */
export function list(describe: string, alias?: string): ReturnType<typeof text> & { array: true } {
  return { ...text(describe, alias), array: true };
}
