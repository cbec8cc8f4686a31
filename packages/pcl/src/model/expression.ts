import type { BinaryOperator, Comment, Commented, Range, UnaryOperator } from "@purlin/hcl";
import type { PackageFunction } from "@purlin/schema";
import type { Type } from "./type.js";

/** Known by its identity: names repeat, and need not be valid in any language. */
export interface Variable {
  /** A `parameter` belongs to a `for`, an `apply`, a range, a hook or a `recover`. */
  readonly kind: "config" | "local" | "resource" | "component" | "hook" | "deferred" | "parameter";
  readonly name: string;
  readonly type: Type;
}

export interface Item extends Commented {
  readonly value: Expression;
}

export interface Entry extends Item {
  /** Always of the type string. */
  readonly key: Expression;
}

/** The README has their signatures. */
export type BuiltinName =
  | ("element" | "entries" | "length" | "lookup" | "range" | "singleOrNone" | "min" | "max")
  | ("concat" | "merge" | "join" | "split" | "toJSON" | "fromJSON" | "toBase64" | "fromBase64" | "sha1")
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

/** The keys of a list are its indexes. A map or an object goes in the order of its keys. */
export type Iterated = "list" | "map";

export type Expression = {
  readonly type: Type;
  /** The type of the place that it is put in, without `optional`. Of a union it is the member that fits, if one does. */
  readonly target?: Type;
  readonly range: Range;
} & (
  | { readonly kind: "literal"; readonly value: null | boolean | number | string }
  /** Every part has the type string. */
  | { readonly kind: "template"; readonly parts: readonly Expression[] }
  | { readonly kind: "tuple"; readonly items: readonly Item[]; readonly dangling?: readonly Comment[] }
  | { readonly kind: "object"; readonly entries: readonly Entry[]; readonly dangling?: readonly Comment[] }
  | { readonly kind: "reference"; readonly variable: Variable }
  /** Of an object, a resource or a component. An optional source gives null for null. */
  | { readonly kind: "member"; readonly source: Expression; readonly name: string }
  /** Of a list, a tuple, a map, an object or a dynamic value. One that `isChecked` has to fail if nothing is there. */
  | { readonly kind: "index"; readonly source: Expression; readonly key: Expression; readonly isChecked: boolean }
  /** An optional value, where null is a mistake. */
  | { readonly kind: "present"; readonly value: Expression }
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
  /** With a `key` it makes a map, and without one a list. Splats and template directives become these too. */
  | {
      readonly kind: "for";
      readonly over: Iterated;
      readonly collection: Expression;
      /** Undefined if nothing reads it. */
      readonly keyVariable: Variable | undefined;
      readonly valueVariable: Variable;
      readonly key: Expression | undefined;
      readonly value: Expression;
      readonly condition: Expression | undefined;
      /** The values of one key are gathered in a list. */
      readonly groups: boolean;
    }
  /** With `expandsFinal`, which only `min` and `max` have, the last argument is a list of arguments. */
  | {
      readonly kind: "builtin";
      readonly name: BuiltinName;
      readonly args: readonly Expression[];
      readonly expandsFinal: boolean;
    }
  /** Always the form that takes and gives outputs. */
  | {
      readonly kind: "invoke";
      readonly function: PackageFunction;
      readonly args: readonly Input[];
      readonly options: InvokeOptions;
    }
  /** A method. It gives an output unless `function.isPlain`. */
  | {
      readonly kind: "call";
      readonly self: Expression;
      readonly method: string;
      readonly function: PackageFunction;
      readonly args: readonly Input[];
    }
  /** To a string, a number or a bool: from `value.type`, which is one of those or dynamic, to `type`. */
  | { readonly kind: "convert"; readonly value: Expression }
  /** Makes an output of a value that is none, and waits for the outputs inside it. */
  | { readonly kind: "output"; readonly value: Expression }
  /** If the output `value` fails, it gives `recovery`, in which `error` is the message. */
  | { readonly kind: "recover"; readonly value: Expression; readonly error: Variable; readonly recovery: Expression }
  /** Each input is an output, and the body is an output or holds none. */
  | { readonly kind: "apply"; readonly inputs: readonly ApplyInput[]; readonly body: Expression }
);

export interface ApplyInput {
  readonly variable: Variable;
  readonly value: Expression;
}

/** An argument of a resource, a component or a function, by its name on the wire. */
export interface Input extends Item {
  readonly name: string;
}

export type ExpressionOf<Kind extends Expression["kind"]> = Extract<Expression, { readonly kind: Kind }>;
