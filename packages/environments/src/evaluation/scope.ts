import type { PropertyPath } from "@purlin/model";
import type { Expression } from "../syntax/expression.js";
import type { Diagnostic, Range } from "../values/diagnostics.js";
import type { Budget } from "../values/limits.js";
import type { Schema } from "../values/schema.js";
import { validate } from "../values/validate.js";
import { makeValue, unknownValue, type Value } from "../values/value.js";
import type { Mode } from "./host.js";
import type { Outside, OutsideCall, Parsed } from "./outside.js";

export interface Settings {
  readonly mode: Mode;
  /** Decrypts in a check too. */
  readonly showSecrets?: boolean | undefined;
  /** The calls of `fn::rotate` to rotate, by their paths under `values`. The default is all. */
  readonly rotatePaths?: readonly PropertyPath[] | undefined;
}

/** The new state of a rotator, and the path under `values` where it belongs. */
export interface Patch {
  readonly path: PropertyPath;
  readonly state: Value;
}

/** A call of a provider, whether or not it has been made. */
export interface WrittenCall {
  readonly provider: string;
  readonly inputs: Value;
}

/** One synchronous evaluation, with what has been fetched so far. */
export class Pass {
  readonly diagnostics: Diagnostic[] = [];
  readonly patches: Patch[] = [];
  readonly calls: WrittenCall[] = [];
  /** The value of each environment. It is undefined while that is being evaluated. */
  readonly environments = new Map<string, Value | undefined>();
  readonly missingDocuments = new Map<string, Range>();
  readonly missingCalls = new Set<OutsideCall>();

  constructor(
    readonly outside: Outside,
    readonly settings: Settings,
    readonly budget: Budget,
  ) {}

  /** Reports an error, and returns the unknown value that stands in for the result. */
  fail(range: Range, summary: string, detail?: string): Value {
    this.diagnostics.push({ range, summary, detail });
    return unknownValue(range);
  }

  /** Reports each way in which a value breaks a schema, and returns whether there is none. */
  conforms(value: Value, schema: Schema): boolean {
    const problems = validate(value, schema, this.budget);
    for (const problem of problems) this.diagnostics.push(problem);
    return problems.length === 0;
  }

  /** Returns the result of a call, or an unknown value of the shape `schema` until it has been made. */
  resultOf(key: object, range: Range, schema: Schema, start: () => Promise<Value>): Value {
    const call = this.outside.calls.get(key) ?? { start };
    this.outside.calls.set(key, call);
    const { result } = call;
    if (result) return "value" in result ? result.value : this.fail(range, result.error.message, result.error.hint);
    this.missingCalls.add(call);
    return makeValue(null, range, { unknown: schema, awaits: [call] });
  }
}

/** What a function needs of the document that calls it. */
export interface Scope extends Parsed {
  readonly pass: Pass;
  readonly rootName: string;
  /** Whether the document is the one that was asked for, and not an import. */
  readonly isRoot: boolean;
  evaluate(expression: Expression): Value;
}
