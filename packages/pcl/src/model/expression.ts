import type { BinaryOperator, Comment, Commented, Range, UnaryOperator } from "@purlin/hcl";
import type { PackageFunction, Resource } from "@purlin/schema";
import type { Type } from "./type.js";

/** Compare variables by identity: names can repeat, and need not be valid in any target language. */
export interface Variable {
  /** A `parameter` belongs to a `for`, an `apply`, a range, a hook or a `recover`. */
  readonly kind: "config" | "local" | "resource" | "component" | "hook" | "deferred" | "parameter";
  readonly name: string;
  readonly type: Type;
  /** Whether its value is known to be secret, or to hold a secret, before the program runs. */
  readonly isSecret?: boolean;
}

export interface Item extends Commented {
  readonly value: Expression;
}

export interface Entry extends Item {
  /** Always of the type string. */
  readonly key: Expression;
}

/** The README lists their signatures. */
export type BuiltinName =
  | ("element" | "entries" | "length" | "lookup" | "range" | "singleOrNone" | "min" | "max")
  | ("concat" | "flatten" | "merge" | "join" | "split" | "toJSON" | "fromJSON" | "toBase64" | "fromBase64" | "sha1")
  | ("readFile" | "filebase64" | "filebase64sha256")
  | ("fileAsset" | "stringAsset" | "remoteAsset" | "fileArchive" | "remoteArchive" | "assetArchive")
  | ("stack" | "project" | "organization" | "cwd" | "rootDirectory")
  | ("secret" | "unsecret" | "getOutput" | "pulumiResourceName" | "pulumiResourceType")
  | ("try" | "can" | "notImplemented" | "resources");

export interface InvokeOptions {
  readonly provider?: Expression;
  readonly parent?: Expression;
  readonly dependsOn?: Expression;
  readonly version?: Expression;
  readonly pluginDownloadURL?: Expression;
}

/** What a loop runs over. A list's keys are its indexes. A map or an object is visited in the order of its keys. */
export type Iterated = "list" | "map";

export type Expression = {
  readonly type: Type;
  /** The type that its context expects, without `optional`. For a union it is the matching member, if there is one. */
  readonly target?: Type;
  readonly range: Range;
} & (
  | { readonly kind: "literal"; readonly value: null | boolean | number | string }
  /** Every part has the type string. */
  | { readonly kind: "template"; readonly parts: readonly Expression[] }
  | { readonly kind: "tuple"; readonly items: readonly Item[]; readonly dangling?: readonly Comment[] }
  | { readonly kind: "object"; readonly entries: readonly Entry[]; readonly dangling?: readonly Comment[] }
  | { readonly kind: "reference"; readonly variable: Variable }
  /** A property of an object, a resource or a component. If an optional source is null, the result is null. */
  | { readonly kind: "member"; readonly source: Expression; readonly name: string }
  /** An element of a collection or a dynamic value. If `isChecked`, a missing element has to fail at run time. */
  | { readonly kind: "index"; readonly source: Expression; readonly key: Expression; readonly isChecked: boolean }
  /** Asserts that an optional value is not null. */
  | { readonly kind: "nonNull"; readonly value: Expression }
  | { readonly kind: "unary"; readonly operator: UnaryOperator; readonly operand: Expression }
  /** `/` does not round, `%` has the sign of its left side, and `==` compares deeply. */
  | {
      readonly kind: "binary";
      readonly operator: BinaryOperator;
      readonly left: Expression;
      readonly right: Expression;
    }
  | {
      readonly kind: "conditional";
      readonly condition: Expression;
      readonly whenTrue: Expression;
      readonly whenFalse: Expression;
    }
  /**
   * A loop that builds a map if it has a `key`, and otherwise a list. Splats and template loops are bound to this too.
   */
  | {
      readonly kind: "for";
      readonly over: Iterated;
      readonly collection: Expression;
      /** Undefined if the loop does not use it. */
      readonly keyVariable: Variable | undefined;
      readonly valueVariable: Variable;
      readonly key: Expression | undefined;
      readonly value: Expression;
      readonly condition: Expression | undefined;
      /** Whether the values with the same key are collected in a list. */
      readonly groups: boolean;
    }
  /** With `expandsFinal`, which `min`, `max`, `concat` and `merge` may have, the last argument is a list of arguments. */
  | {
      readonly kind: "builtin";
      readonly name: BuiltinName;
      readonly args: readonly Expression[];
      readonly expandsFinal: boolean;
    }
  /** A call of a provider's function, always in the form that takes and returns outputs. */
  | {
      readonly kind: "invoke";
      readonly function: PackageFunction;
      readonly args: readonly Input[];
      readonly options: InvokeOptions;
    }
  /** Whether the provider has an object with this ID. `args` are properties of its state, and there is no `dependsOn`. */
  | {
      readonly kind: "exists";
      readonly resource: Resource;
      readonly id: Expression;
      readonly args: readonly Input[];
      readonly options: InvokeOptions;
    }
  /** A call of a resource's method. It returns an output unless `function.isPlain`. */
  | {
      readonly kind: "call";
      readonly self: Expression;
      readonly method: string;
      readonly function: PackageFunction;
      readonly args: readonly Input[];
    }
  /** Converts a primitive or dynamic `value` to `type`, which is a string, a number or a bool. */
  | { readonly kind: "convert"; readonly value: Expression }
  /** Wraps a plain value in an output, which waits for any outputs nested in the value. */
  | { readonly kind: "output"; readonly value: Expression }
  /** An element that `value` reads from the parameter of a shallow `apply`: an output, or null if there is none. */
  | { readonly kind: "part"; readonly value: Expression }
  /** The output `value`, or `recovery` if that fails. In `recovery`, the variable `error` is the error's message. */
  | { readonly kind: "recover"; readonly value: Expression; readonly error: Variable; readonly recovery: Expression }
  /** Evaluates `body` once the inputs, which are outputs, are known. The body is an output, or contains none. */
  | { readonly kind: "apply"; readonly inputs: readonly ApplyInput[]; readonly body: Expression }
);

export interface ApplyInput {
  readonly variable: Variable;
  readonly value: Expression;
  /** The `apply` waits only for the keys of this input, which is its only one. Each element stays an output. */
  readonly isShallow?: true;
}

/** An argument of a resource, a component or a function, by its name on the wire. */
export interface Input extends Item {
  readonly name: string;
}

export type ExpressionOf<Kind extends Expression["kind"]> = Extract<Expression, { readonly kind: Kind }>;
