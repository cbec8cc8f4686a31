// What the parts of an evaluation know of the module instance that they work in.
import type { Range, Value } from "@purlin/hcl";
import type { Urn } from "@purlin/model";
import type { Step } from "../config/addresses.js";
import type { ModuleNode } from "../config/tree.js";
import type { Source } from "../expressions/references.js";
import type { Scope } from "../expressions/scope.js";
import type { Session } from "./session.js";

/** The URNs of the instances of one resource block. */
export type Group = readonly string[];

/** A declaration's value, with the nearest resources that it refers to. */
export interface Evaluated {
  readonly value: Value;
  readonly groups: ReadonlySet<Group>;
}

/** A scope in which all that some expressions refer to has its value. */
export interface Prepared {
  readonly scope: Scope;
  readonly groups: ReadonlySet<Group>;
  /** Runs an evaluation, again if it has had to ask a provider for a function's result. */
  readonly settle: <T>(work: () => T) => Promise<T>;
}

export interface ProviderChoice {
  /** Empty for the one that the stack or the calling program supplies. */
  readonly provider: string;
  readonly packageRef: string;
}

export interface ProviderKey {
  readonly text: string;
  readonly range: Range;
}

export interface Instance {
  readonly session: Session;
  readonly node: ModuleNode;
  readonly root: Instance;
  readonly modules: readonly Step[];
  /** What every declaration in it waits for. */
  readonly groups: ReadonlySet<Group>;
  /** The part of that which the calls that lead here name in `depends_on`. */
  readonly dependsOn: ReadonlySet<Group>;
  /** Waits for what the sources refer to. `given` has values for some references, by their key. */
  prepare(sources: readonly Source[], given?: ReadonlyMap<string, Evaluated | undefined>): Promise<Prepared>;
  /** Evaluates a declaration of this module, once. */
  evaluated(key: string): Promise<Evaluated>;
  /** `key` picks one instance of a provider with `for_each`. */
  provider(name: string, key?: ProviderKey): Promise<ProviderChoice>;
  /** Registers the module's component. One that has no resources needs none. */
  urn(): Promise<Urn>;
}

export function allGroups(parts: Iterable<{ readonly groups: ReadonlySet<Group> }>): Set<Group> {
  return new Set([...parts].flatMap(({ groups }) => [...groups]));
}
