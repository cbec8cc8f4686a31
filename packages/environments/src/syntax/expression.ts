import type { Range } from "../values/diagnostics.js";
import type { Decimal } from "../values/value.js";

/** One key or index of a reference such as `${a.b[0]}`. */
export interface Step {
  readonly key: string | number;
  readonly range: Range;
}

export type Reference = readonly Step[];

export interface MapExpression {
  readonly kind: "map";
  readonly range: Range;
  readonly members: ReadonlyMap<string, Expression>;
}

export interface Call {
  readonly kind: "call";
  readonly range: Range;
  /** As it is written, such as `fn::join` or `fn::open::aws-login`. */
  readonly name: string;
  readonly argument: Expression;
}

/** A call of `fn::secret`. */
export interface SecretExpression {
  readonly kind: "secret";
  readonly range: Range;
  readonly isEncrypted: boolean;
  /** The ciphertext, or else the plaintext. */
  readonly text: string;
  /** The offsets of the argument in the document's text. */
  readonly span: readonly [from: number, to: number];
}

export type Expression =
  | MapExpression
  | Call
  | SecretExpression
  | { readonly kind: "literal"; readonly range: Range; readonly data: null | boolean | Decimal | string }
  | { readonly kind: "template"; readonly range: Range; readonly parts: readonly (string | Reference)[] }
  | { readonly kind: "reference"; readonly range: Range; readonly steps: Reference }
  | { readonly kind: "list"; readonly range: Range; readonly items: readonly Expression[] }
  /** Its error has been reported. */
  | { readonly kind: "invalid"; readonly range: Range };

export const FUNCTION_NAMES = [
  "fn::concat",
  "fn::final",
  "fn::fromBase64",
  "fn::fromJSON",
  "fn::join",
  "fn::open",
  "fn::rotate",
  "fn::secret",
  "fn::split",
  "fn::toBase64",
  "fn::toJSON",
  "fn::toString",
  "fn::toYAML",
  "fn::validate",
] as const;
