// What the parts of the conversion of a module share.
import type { Attribute, Block, Expression, Value } from "@purlin/hcl";
import type { Scope } from "../expressions/scope.js";
import type { Module } from "../load/modules.js";
import type { Mapping } from "../mapping.js";
import type { ModuleNames } from "../names.js";
import type { Reporter } from "../reporter.js";
import type { Shape, Typed } from "../shapes.js";

export type Item = Attribute | Block;

/** What the calls of a module give one of its variables. */
export interface Given {
  readonly shape: Shape;
  readonly isEventual: boolean;
}

/** All that is known about the calls of a module. It only ever grows. */
export interface Calls {
  readonly variables: Map<string, Given>;
  /** The keys of the providers for which some call has a configuration. */
  readonly providers: Set<string>;
}

/** Values that only the root module has, and that it passes down. */
export type Inherited = "instanceName" | "workspace" | "importIds";

export interface Configuration {
  readonly root: Module;
  /** By source. */
  readonly mappings: ReadonlyMap<string, Mapping>;
  /** From `.tfvars` files. */
  readonly values: ReadonlyMap<string, Value>;
  readonly workspace: string;
  /** Of a module's component, from the root program's. */
  folderOf(module: Module): string;
  /** The program's `path.module`. */
  pathOf(module: Module): string;
}

/** A module, as its callers see it once it is converted. */
export interface Converted {
  /** By the names of the files. */
  readonly files: ReadonlyMap<string, string>;
  readonly names: ModuleNames;
  readonly outputs: Shape;
  /** The names of the arguments that stand for them. */
  readonly inherited: ReadonlyMap<Inherited, string>;
  /** By the key of each provider that it uses and does not configure: the name of its argument, if it has one. */
  readonly providers: ReadonlyMap<string, string | undefined>;
}

/** One pass over a configuration. */
export interface Pass extends Configuration {
  readonly reporter: Reporter;
  callsOf(module: Module): Calls;
  convert(module: Module): Converted;
}

export interface Context {
  readonly pass: Pass;
  readonly module: Module;
  readonly names: ModuleNames;
  readonly scope: Scope;
  readonly reporter: Reporter;
  readonly isRoot: boolean;
  inherit(name: Inherited): Expression;
  /** A key is a provider's source, and its alias after a space. Undefined for the default provider. */
  providerFor(key: string): Expression | undefined;
  /** Gives a value a name of its own. */
  hoist(value: Typed, ...words: readonly string[]): Typed;
}

/** What one declaration becomes. */
export interface Declared {
  /** What stands for it in expressions. */
  readonly value?: Typed;
  readonly isEventual?: boolean;
  /** It is asked for once all values are known, so it may refer to the declaration itself. */
  items(): Item[];
}
