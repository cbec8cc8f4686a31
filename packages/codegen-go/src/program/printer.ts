// The printer of expressions, as the functions that print one kind of node see it. They call it for their children.
import type { Expression, Input, NodeOf, Variable } from "@purlin/pcl";
import type { Field } from "../fields.js";
import type { FieldType } from "../type-mapping.js";
import type { ProgramFile } from "./file.js";
import type { GoType, Types, Value } from "./types.js";

type Comments = NodeOf<"resource">["dangling"];

export interface Printer {
  readonly file: ProgramFile;
  readonly types: Types;
  readonly inputs: InputPrinter;
  /** Records the Go type of a variable, for later references to it. */
  declare(variable: Variable, type: GoType): void;
  /** Prints an expression. A literal gets the type `wanted` if it can, and the caller converts anything else. */
  value(node: Expression, wanted?: GoType): Value;
  /** Prints an expression as `type`, converting it if necessary. */
  to(node: Expression, type: GoType): Value;
  string(node: Expression): string;
  condition(node: Expression): string;
  /** Prints an expression as an output of any element type. */
  output(node: Expression): Value & { type: { kind: "output" } };
}

/** Prints values as the `pulumi.Input` arguments of resources, functions and methods. */
export interface InputPrinter {
  /** Prints an expression as the input for a field. */
  of(node: Expression, fieldType: FieldType): string;
  /** Prints an expression as an input of no particular type. */
  untyped(node: Expression): string;
  untypedMap(inputs: readonly Input[], dangling?: Comments): string;
  /** Prints a literal of the argument struct `name`. */
  struct(name: string, fields: readonly Field[], inputs: readonly Input[], dangling?: Comments): string;
  /** Converts a Go value to an untyped input. */
  fromValue(value: Value): string;
}
