// Every operation and option, once. The commands, their reference and the option types of the functions come from here.
import { CONFIG } from "./config.js";
import { CONSOLE } from "./console.js";
import { DEPLOYING } from "./deploying.js";
import { ENVIRONMENTS } from "./environments.js";
import { GENERAL } from "./general.js";
import type { ValuesOf } from "./option.js";
import { PACKAGES } from "./packages.js";
import { POLICIES } from "./policies.js";
import { PROJECTS } from "./projects.js";
import { RUNS } from "./runs.js";
import { STACKS } from "./stacks.js";
import { STATE } from "./state.js";
import { WEBHOOKS } from "./webhooks.js";

export { ROLE_NAMES } from "./access.js";
export { flagOf, type Operation, type Option, type Options, type ValuesOf } from "./option.js";
export { reasonAgainstFlag, REFUSED_COMMANDS } from "./refusals.js";
export { remoteName } from "./remote.js";
export { GLOBAL_OPTIONS } from "./shared.js";

/** Every operation, by the words of its command. */
export const OPERATIONS = {
  ...PROJECTS,
  ...PACKAGES,
  ...DEPLOYING,
  ...STACKS,
  ...CONFIG,
  ...ENVIRONMENTS,
  ...STATE,
  ...RUNS,
  ...WEBHOOKS,
  ...POLICIES,
  ...CONSOLE,
  ...GENERAL,
};

export type OperationName = keyof typeof OPERATIONS;

type Declared<Name extends OperationName> = (typeof OPERATIONS)[Name] extends { options: infer O } ? O : object;
type ForFunctions<O> = { [Name in keyof O as O[Name] extends { commandLineOnly: true } ? never : Name]: O[Name] };

/** The flags that a command's handler gets. */
export type FlagsOf<Name extends OperationName> = ValuesOf<Declared<Name>>;

/** The options that an operation's function takes. */
export type OptionsOf<Name extends OperationName> = ValuesOf<ForFunctions<Declared<Name>>>;
