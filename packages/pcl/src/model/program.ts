import type { Comment, Commented, Range } from "@purlin/hcl";
import type { Package, Resource } from "@purlin/schema";
import type { Expression, Input, Iterated, Variable } from "./expression.js";
import type { Type } from "./type.js";

/** The `.pp` files of one folder. */
export interface Program {
  /** From the root program's folder, with forward slashes. It is empty for the root. */
  readonly path: string;
  /** Of its class, as a component. */
  readonly name: string;
  /** Each comes after all that it refers to, and otherwise in the order of the source. */
  readonly nodes: readonly Node[];
  /** The comments at the ends of the files. */
  readonly dangling: readonly Comment[];
}

export interface Project {
  readonly root: Program;
  /** Every folder that is used as a component, once, and each before those that use it. */
  readonly components: readonly Program[];
  /** All that any of them uses or declares, in the order of their names, and without `pulumi` itself. */
  readonly packages: readonly { readonly descriptor: PackageDescriptor; readonly schema: Package }[];
}

/** What a schema is asked for by. */
export interface PackageDescriptor {
  /** Of the plugin. */
  readonly name: string;
  readonly version?: string;
  readonly downloadUrl?: string;
  /** The package that the plugin serves when it is given `value`, which is in base64. */
  readonly parameterization?: { readonly name: string; readonly version: string; readonly value: string };
}

export type Node = Commented & { readonly range: Range } & (
    | {
        /** In a component it is an argument, which takes an input if `variable.type` is an output. */
        readonly kind: "config";
        readonly variable: Variable;
        /** The key, or the argument's name. */
        readonly logicalName: string;
        /** What is read, without `output` and `optional`. */
        readonly type: Type;
        /** Never the literal null. With a default that is an output, the variable is one too. */
        readonly default: Expression | undefined;
        /** It may be left out, and then is the default or null. */
        readonly isOptional: boolean;
        readonly isSecret: boolean;
        /** Some caller gives it a deferred output, so the component has to be registered without it. */
        readonly isDeferred: boolean;
        readonly description: string | undefined;
      }
    | { readonly kind: "local"; readonly variable: Variable; readonly value: Expression }
    | ({
        /** With an `id` it is read and not managed, and the inputs are its state. */
        readonly kind: "resource";
        readonly schema: Resource;
        readonly id: Expression | undefined;
      } & Registration)
    | ({
        /** Without a `program` it is a bare component resource, which has only a type and inputs. */
        readonly kind: "component";
        readonly program: Program | undefined;
        readonly token: string;
      } & Registration)
    | { readonly kind: "output"; readonly logicalName: string; readonly value: Expression }
    | {
        /** It runs `command`, a list of strings. An error hook asks for another try if that succeeds. */
        readonly kind: "hook";
        readonly on: "resource" | "error";
        readonly variable: Variable;
        readonly logicalName: string;
        /** An object with `urn`, `id`, `name`, `type`, `newInputs`, `oldInputs`, `newOutputs` and `oldOutputs`. */
        readonly args: Variable;
        readonly command: Expression;
        readonly onDryRun: Expression | undefined;
        readonly ignoreErrors: Expression | undefined;
      }
    | { readonly kind: "requireVersion"; readonly value: Expression }
    /** An output that a later `resolve` gives its value, so that components can depend on each other. */
    | { readonly kind: "deferred"; readonly variable: Variable }
    | { readonly kind: "resolve"; readonly deferred: Variable; readonly value: Expression }
  );

export type NodeOf<Kind extends Node["kind"]> = Extract<Node, { readonly kind: Kind }>;

export interface Registration {
  readonly variable: Variable;
  /** Inside a component, the component's name and `-` go in front. In a range, `-` and the key follow. */
  readonly logicalName: string;
  readonly inputs: readonly Input[];
  readonly options: ResourceOptions;
  readonly repeat: Repeat | undefined;
  /** The comments that stand before no input. */
  readonly dangling: readonly Comment[];
}

/**
 * The option `range`. The variable is optional for `bool` (whose name gets no key), a list for `count` and `list`, and
 * otherwise a map. If `collection` is an output, the resources are made in its `apply` and the variable is an output.
 */
export interface Repeat {
  readonly over: Iterated | "bool" | "count";
  readonly collection: Expression;
  /** For `count` they are one variable. */
  readonly key: Variable;
  readonly value: Variable;
}

export type HookName = `${"before" | "after"}${"Create" | "Update" | "Delete"}` | "onError";

/** A URN, or the parts of one that differ. */
export type Alias = Readonly<Partial<Record<"urn" | "name" | "type" | "parent" | "noParent", Expression>>>;

/** Only `replacementTrigger` may hold outputs, and `dependsOn` be one. */
export interface ResourceOptions {
  readonly parent?: Expression;
  readonly provider?: Expression;
  /** A list. */
  readonly providers?: Expression;
  readonly dependsOn?: Expression;
  readonly protect?: Expression;
  readonly retainOnDelete?: Expression;
  readonly deleteBeforeReplace?: Expression;
  readonly deletedWith?: Expression;
  readonly replaceWith?: Expression;
  readonly replacementTrigger?: Expression;
  readonly import?: Expression;
  readonly version?: Expression;
  readonly pluginDownloadURL?: Expression;
  readonly envVarMappings?: Expression;
  /** These four are property paths as the engine reads them, such as `tags["a.b"]`. */
  readonly ignoreChanges?: readonly string[];
  readonly replaceOnChanges?: readonly string[];
  readonly hideDiffs?: readonly string[];
  readonly additionalSecretOutputs?: readonly string[];
  readonly aliases?: readonly Alias[];
  readonly customTimeouts?: Readonly<Partial<Record<"create" | "update" | "delete" | "read", Expression>>>;
  /** Each is a list of hooks. */
  readonly hooks?: Readonly<Partial<Record<HookName, Expression>>>;
}
