// The types that the converters of blocks share.
import type { Attribute, Block, Expression, Range, Value } from "@purlin/hcl";
import type { Mapping, Module } from "@purlin/terraform-config";
import type { Scope } from "../expressions/scope.js";
import type { Graph } from "../graph.js";
import type { KeptModule } from "../kept-modules.js";
import type { ModuleNames } from "../names.js";
import type { Reporter } from "../reporter.js";
import type { Shape, Typed } from "../shapes.js";

export type Item = Attribute | Block;

/** What is known about the arguments that callers pass for one variable of a module. */
export interface ArgumentFacts {
  readonly shape: Shape;
  /** A shape of unknown type is always nullable, even if no caller passes null. */
  readonly mayBeNull: boolean;
  readonly isEventual: boolean;
}

/** What is known about all calls of a module. Each pass can only add to it. */
export interface Calls {
  readonly variables: Map<string, ArgumentFacts>;
  /** The keys of the providers for which some call has a configuration. */
  readonly providers: Set<string>;
}

/** Values that a module gets from its caller, beside its variables. */
export type Inherited = "instanceName" | "workspace" | "importIds" | "callPath" | "dependencies";

export interface Configuration {
  readonly root: Module;
  readonly graph: Graph;
  /** The providers' name mappings, by source address. */
  readonly mappings: ReadonlyMap<string, Mapping>;
  /** The calls whose modules stay packages. */
  readonly kept: ReadonlyMap<Block, KeptModule>;
  /** The values from the `.tfvars` files that Terraform reads by itself. */
  readonly values: ReadonlyMap<string, Value>;
  /** The stack that gets the values of `--var-file`. */
  readonly stack?: { readonly name: string; readonly values: ReadonlyMap<string, Value> } | undefined;
  readonly workspace: string;
  /** The folder of a module's component, relative to the root program. */
  folderOf(module: Module): string;
  /** The program's `path.module`. */
  pathOf(module: Module): string;
}

/** A module, as its callers see it once it is converted. */
export interface Converted {
  /** The PCL text of each file, by file name. */
  readonly files: ReadonlyMap<string, string>;
  /** The place in the configuration of each top-level item, by file name. */
  readonly origins: ReadonlyMap<string, readonly Range[]>;
  readonly names: ModuleNames;
  readonly outputs: Shape;
  /** The name of the output that waits for all of its resources, if it has one. */
  readonly completion: string | undefined;
  /** The name of the component's argument for each inherited value. */
  readonly inherited: ReadonlyMap<Inherited, string>;
  /** The providers that it uses and does not configure, by key, with the argument that passes each in, if any. */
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
  /** Whether some resources or components are declared only once an output is known. */
  hasLateInstances: boolean;
  inherit(name: Inherited): Expression;
  /** Returns the provider for a key (its source, a space and its alias), or undefined for the default provider. */
  providerFor(key: string): Expression | undefined;
  /** Moves a value into a new local variable, and returns a reference to it. */
  hoist(value: Typed, ...words: readonly string[]): Typed;
}

/** What one declaration becomes. */
export interface Declared {
  /** The code that a reference to the declaration becomes. */
  readonly value?: Typed;
  readonly isEventual?: boolean;
  /** Returns its PCL items. This is called after `value` is known, so they may refer to the declaration itself. */
  items(): Item[];
}
