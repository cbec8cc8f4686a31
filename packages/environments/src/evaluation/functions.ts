// The functions that need nothing from outside.
import { isUtf8 } from "node:buffer";
import type { Call } from "../syntax/expression.js";
import type { Range } from "../values/diagnostics.js";
import { toGoString } from "../values/go-string.js";
import { toGoYaml } from "../values/go-yaml.js";
import { parseJson, toJson } from "../values/json.js";
import { checkSize, PART_SIZE } from "../values/limits.js";
import { Concealed, fromPlain, type Plain, toPlain } from "../values/plain.js";
import { type Schema, SCHEMA_OF_SCHEMAS } from "../values/schema.js";
import { validate } from "../values/validate.js";
import { asSecret, itemsOf, makeValue, membersOf, unknownValue, type Value } from "../values/value.js";
import type { Pass, Scope } from "./scope.js";

/** A function whose whole result is secret if any part of its argument is. */
interface Conversion {
  readonly takes: Schema;
  readonly gives: Schema;
  /** Returns undefined if the argument is not what `expects` says. */
  readonly apply: (argument: Value, range: Range) => Plain | undefined;
  readonly expects?: string;
}

const STRING: Schema = { type: "string" };
const STRINGS: Schema = { type: "array", items: STRING };
const LISTS: Schema = { type: "array", items: { type: "array" } };
const VALIDATION: Schema = { type: "object", required: ["schema", "value"], properties: { value: true } };
const pairWith = (second: Schema): Schema => ({
  type: "array",
  prefixItems: [STRING, second],
  minItems: 2,
  maxItems: 2,
});

const CONVERSIONS: Readonly<Record<string, Conversion>> = {
  "fn::join": {
    takes: pairWith(STRINGS),
    gives: STRING,
    apply(argument, range) {
      const [delimiter, parts] = toPlain(argument, true) as [string, string[]];
      checkSize(delimiter.length * parts.length, range);
      return parts.join(delimiter);
    },
  },
  "fn::split": {
    takes: pairWith(STRING),
    gives: STRINGS,
    apply(argument, range) {
      const [delimiter, text] = toPlain(argument, true) as [string, string];
      const parts = delimiter === "" ? [...text] : text.split(delimiter);
      checkSize(parts.length * PART_SIZE, range);
      return parts;
    },
  },
  "fn::toString": { takes: true, gives: STRING, apply: (argument) => toGoString(argument) },
  "fn::toJSON": { takes: true, gives: STRING, apply: (argument) => toJson(toPlain(argument, true)) },
  "fn::toYAML": {
    takes: true,
    gives: STRING,
    apply: (argument) => toGoYaml(toPlain(argument, true), { quotesNumbers: true }),
  },
  "fn::toBase64": { takes: STRING, gives: STRING, apply: ({ data }) => Buffer.from(data as string).toString("base64") },
  "fn::fromJSON": { takes: STRING, gives: true, expects: "JSON", apply: ({ data }) => parseJson(data as string) },
  "fn::fromBase64": {
    takes: STRING,
    gives: STRING,
    expects: "padded base64 of text in UTF-8",
    apply({ data }) {
      const text = (data as string).replace(/[\r\n]/g, "");
      const bytes = Buffer.from(text, "base64");
      return text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text) && isUtf8(bytes)
        ? bytes.toString()
        : undefined;
    },
  },
};

export function callFunction({ name, argument: expression, range }: Call, scope: Scope): Value {
  const { pass } = scope;
  const argument = scope.evaluate(expression);
  const conversion = CONVERSIONS[name];
  if (conversion) return convert(name, conversion, argument, range, pass);
  if (name === "fn::final") return { ...secretIfAnyPartIs(argument), origin: range, final: true };
  return name === "fn::concat" ? concat(argument, range, pass) : validated(argument, range, pass);
}

function convert(name: string, conversion: Conversion, argument: Value, range: Range, pass: Pass): Value {
  if (!pass.conforms(argument, conversion.takes) || argument.hasUnknowns)
    return unknownValue(range, conversion.gives, [argument]);
  const plain = conversion.apply(argument, range);
  if (plain === undefined) return pass.fail(range, `the argument of ${name} is not ${conversion.expects}`);
  const result = fromPlain(argument.hasSecrets ? new Concealed(plain) : plain, range);
  pass.budget.spend(argument.size + result.size, range);
  return result;
}

function secretIfAnyPartIs(value: Value): Value {
  return value.hasSecrets ? asSecret(value) : value;
}

function concat(argument: Value, range: Range, pass: Pass): Value {
  if (!pass.conforms(argument, LISTS) || argument.hasUnknowns)
    return unknownValue(range, { type: "array" }, [argument]);
  const items = itemsOf(argument).flatMap(itemsOf);
  pass.budget.spend(items.length * PART_SIZE, range);
  const list = makeValue(items, range);
  return argument.hasSecrets ? asSecret(list) : list;
}

function validated(argument: Value, range: Range, pass: Pass): Value {
  const [schema, value] = ["schema", "value"].map((key) => membersOf(argument).get(key));
  if (!pass.conforms(argument, VALIDATION) || !schema || !value) return unknownValue(range, true, [argument]);
  if (pass.conforms(schema, SCHEMA_OF_SCHEMAS) && !schema.hasUnknowns) {
    // A problem may quote the schema.
    for (const problem of validate(value, toPlain(schema, true) as Schema, pass.budget))
      pass.diagnostics.push(schema.hasSecrets ? { range: problem.range, summary: "this breaks its schema" } : problem);
  }
  return { ...secretIfAnyPartIs(value), origin: range, final: false };
}
