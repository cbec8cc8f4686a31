import type { Comment, Commented, Range } from "@purlin/hcl";
import type { Package, Resource } from "@purlin/schema";
import type { Expression, Input, Iterated, Variable } from "./expression.js";
import type { ComponentInterface, Type } from "./type.js";

/** The `.pp` files of one folder. */
export interface Program extends ComponentInterface {
  /** The folder, relative to the root program's and with forward slashes. It is empty for the root. */
  readonly path: string;
  /** The class name that it has as a component. */
  readonly name: string;
  /** The declarations, each after those that it refers to, and otherwise in source order. */
  readonly nodes: readonly Node[];
  /** The comments at the ends of the files. */
  readonly dangling: readonly Comment[];
}

export interface Project {
  readonly root: Program;
  /** Every folder that is used as a component. Each appears once, before the components that use it. */
  readonly components: readonly Program[];
  /** The packages that the project uses or declares, sorted by name. The built-in `pulumi` package is not listed. */
  readonly packages: readonly { readonly descriptor: PackageDescriptor; readonly schema: Package }[];
}

/** Identifies the schema to load. */
export interface PackageDescriptor {
  /** The plugin's name. */
  readonly name: string;
  readonly version?: string;
  readonly downloadUrl?: string;
  /** For a parameterized package: its name and version, and the plugin's parameter `value` in base64. */
  readonly parameterization?: { readonly name: string; readonly version: string; readonly value: string };
}

export type Node = Commented & { readonly range: Range } & (
    | {
        /** A config value. In a component it is an argument, which accepts outputs if `variable.type` is an output. */
        readonly kind: "config";
        readonly variable: Variable;
        /** The config key, or the argument's name. */
        readonly logicalName: string;
        /** The declared type, without `output` and `optional` around it. A plain argument may have outputs inside. */
        readonly type: Type;
        /** Never the literal null. If the default is an output, the variable is one too. */
        readonly default: Expression | undefined;
        /** Whether it may be unset. Its value is then the default, or null. */
        readonly isOptional: boolean;
        readonly isSecret: boolean;
        /** Whether the component is registered with this argument. It is not with a secret or a deferred output. */
        readonly isRecorded: boolean;
        readonly description: string | undefined;
      }
    | { readonly kind: "local"; readonly variable: Variable; readonly value: Expression }
    | ({
        /** A resource. With an `id` it is only read, not managed, and the inputs are its known state. */
        readonly kind: "resource";
        readonly schema: Resource;
        readonly id: Expression | undefined;
      } & Registration)
    | ({
        /** A component. Without a `program` it is an empty component resource, with only a type and inputs. */
        readonly kind: "component";
        readonly program: Program | undefined;
        readonly token: string;
      } & Registration)
    /** A component hands out an output that `isPlain` as it is, and wraps any other in an `Output`. */
    | { readonly kind: "output"; readonly logicalName: string; readonly value: Expression; readonly isPlain: boolean }
    | {
        /**
         * A hook that runs `command`, a list of strings. If an error hook's command succeeds, the operation is retried.
         */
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
    /** An output that a later `resolve` node gives its value, so that components can depend on each other. */
    | { readonly kind: "deferred"; readonly variable: Variable }
    | { readonly kind: "resolve"; readonly deferred: Variable; readonly value: Expression }
  );

export type NodeOf<Kind extends Node["kind"]> = Extract<Node, { readonly kind: Kind }>;

export interface Registration {
  readonly variable: Variable;
  /** The resource's name. In a component it gets the prefix `<component>-`, and with a range the suffix `-<key>`. */
  readonly logicalName: string;
  readonly inputs: readonly Input[];
  readonly options: ResourceOptions;
  readonly repeat: Repeat | undefined;
  /** The comments in the block that are not attached to an input. */
  readonly dangling: readonly Comment[];
}

/**
 * The option `range`. The resource's variable is optional for `bool`, a list for `count` and `list`, and a map for `map`.
 * If `collection` is an output, the resources are created inside its `apply`, and the variable is an output too.
 * If that output has parts, the `apply` is shallow, and `value` is an output.
 */
export interface Repeat {
  readonly over: Iterated | "bool" | "count";
  readonly collection: Expression;
  /** Whether `collection` is known to be secret. The inputs then wrap each use of `value` in `secret`. */
  readonly isSecret: boolean;
  /** `range.key`. For `count`, `key` and `value` are the same variable. */
  readonly key: Variable;
  readonly value: Variable;
}

export type HookName = `${"before" | "after"}${"Create" | "Update" | "Delete"}` | "onError";

/** A resource's former URN, or the parts of it that differ from the current one. */
export type Alias = Readonly<Partial<Record<"urn" | "name" | "type" | "parent" | "noParent", Expression>>>;

/** Options are plain values, except that `replacementTrigger` may contain outputs and `dependsOn` may be one. */
export interface ResourceOptions {
  readonly parent?: Expression;
  readonly provider?: Expression;
  /** A list of provider resources. */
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
