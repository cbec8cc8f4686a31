import type { Range } from "./source.js";

export interface Comment {
  readonly marker: "#" | "//" | "/*";
  /** The text after the marker, or between the two markers. */
  readonly text: string;
}

export interface Commented {
  readonly leading?: readonly Comment[];
  /** The comments after the node, on the line where it ends. */
  readonly trailing?: readonly Comment[];
}

export interface Body {
  readonly items: readonly (Attribute | Block)[];
  /** The comments after the last item. */
  readonly dangling?: readonly Comment[];
}

export interface Attribute extends Commented {
  readonly kind: "attribute";
  readonly name: string;
  readonly value: Expression;
  readonly range: Range;
  readonly nameRange: Range;
}

export interface Label {
  readonly value: string;
  readonly isQuoted: boolean;
  readonly range: Range;
}

export interface Block extends Commented {
  readonly kind: "block";
  readonly type: string;
  readonly labels: readonly Label[];
  readonly body: Body;
  readonly range: Range;
  readonly typeRange: Range;
}

export type UnaryOperator = "-" | "!";
export type BinaryOperator = "||" | "&&" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "+" | "-" | "*" | "/" | "%";

/** A key that is a bare name is a `string`. */
export interface ObjectItem extends Commented {
  readonly key: Expression;
  readonly value: Expression;
}

export interface TupleItem extends Commented {
  readonly value: Expression;
}

export interface Iteration {
  readonly keyName: string | undefined;
  readonly valueName: string;
  readonly collection: Expression;
}

/** In a template, text is a `string` and any other expression is interpolated. */
export type Expression = { readonly range: Range } & (
  | { readonly kind: "null" }
  | { readonly kind: "bool"; readonly value: boolean }
  /** The text as it was written, so nothing is rounded. It has no sign. */
  | { readonly kind: "number"; readonly text: string }
  | { readonly kind: "string"; readonly value: string; readonly isHeredoc?: boolean }
  /** A template that is a single interpolation gives that value unconverted, and not as a string. */
  | { readonly kind: "template"; readonly parts: readonly Expression[]; readonly isHeredoc?: boolean }
  /** Directives occur only among the parts of a template. */
  | {
      readonly kind: "ifDirective";
      readonly condition: Expression;
      readonly whenTrue: readonly Expression[];
      readonly whenFalse: readonly Expression[];
    }
  | ({ readonly kind: "forDirective"; readonly parts: readonly Expression[] } & Iteration)
  | { readonly kind: "tuple"; readonly items: readonly TupleItem[]; readonly dangling?: readonly Comment[] }
  | { readonly kind: "object"; readonly items: readonly ObjectItem[]; readonly dangling?: readonly Comment[] }
  | { readonly kind: "variable"; readonly name: string }
  | { readonly kind: "member"; readonly source: Expression; readonly name: string; readonly nameRange: Range }
  | { readonly kind: "index"; readonly source: Expression; readonly key: Expression }
  /** `each` is a chain of members, indexes and splats that starts at an `element`. The legacy form is `.*`. */
  | { readonly kind: "splat"; readonly source: Expression; readonly each: Expression; readonly isLegacy: boolean }
  | { readonly kind: "element" }
  | {
      readonly kind: "call";
      /** The name with its namespace, as in `provider::aws::arn_parse`. */
      readonly name: string;
      readonly args: readonly Expression[];
      /** The last argument is followed by `...`. */
      readonly expandsFinal: boolean;
      readonly nameRange: Range;
    }
  | { readonly kind: "unary"; readonly operator: UnaryOperator; readonly operand: Expression }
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
  /** With a `key` it makes an object, and without one a tuple. */
  | ({
      readonly kind: "for";
      readonly key: Expression | undefined;
      readonly value: Expression;
      readonly condition: Expression | undefined;
      /** The value is followed by `...`. */
      readonly groups: boolean;
    } & Iteration)
  /** Text that could not be parsed. There is a diagnostic for it. */
  | { readonly kind: "invalid" }
);

export type ExpressionOf<Kind extends Expression["kind"]> = Extract<Expression, { readonly kind: Kind }>;
