// Checks a value against a schema. No message quotes the value, since it may be secret.
import { getOwn } from "@purlin/model";
import { RE2JS } from "re2js";
import type { Diagnostic } from "./diagnostics.js";
import { toJson } from "./json.js";
import { type Budget, PART_SIZE } from "./limits.js";
import { type Plain, toPlain } from "./plain.js";
import { type Keywords, keywordsOf, type Numeric, type Schema, schemaInside, type Type, TYPE_NAMES } from "./schema.js";
import { Decimal, isMap, isSequence, itemsOf, membersOf, typeOf, type Value } from "./value.js";

interface Scope {
  /** What a `$ref` is relative to. */
  readonly root: Schema;
  readonly budget: Budget;
}

/** Numbers compare exactly up to this many digits and this exponent, which is beyond any float. */
const LARGEST_EXACT_EXPONENT = 400;

/** An unknown part passes if some value of its shape would. */
export function validate(value: Value, schema: Schema, budget: Budget): Diagnostic[] {
  return check(value, schema, { root: schema, budget });
}

function check(value: Value, schema: Schema, scope: Scope): Diagnostic[] {
  const here = (summary: string): Diagnostic => ({ range: value.origin, summary });
  if (typeof schema === "boolean") return schema ? [] : [here("no value is allowed here")];
  scope.budget.spend(PART_SIZE * 4, value.origin);
  return scope.budget.nested(value.origin, () => {
    const actual = value.unknown === undefined ? typeOf(value) : keywordsOf(value.unknown).type;
    if (schema.type && actual && baseType(schema.type) !== baseType(actual))
      return [here(`expected ${TYPE_NAMES[schema.type]}, and this is ${TYPE_NAMES[actual]}`)];
    const own = value.unknown === undefined ? problemsOf(value, schema, scope) : missingKeys(value, schema);
    return [...own.map(here), ...checkParts(value, schema, scope), ...checkOthers(value, schema, scope)];
  });
}

function baseType(type: Type | undefined): Type | undefined {
  return type === "integer" ? "number" : type;
}

function checkParts(value: Value, schema: Keywords, scope: Scope): Diagnostic[] {
  return [...itemsOf(value).entries(), ...membersOf(value)].flatMap(([step, part]) => {
    const inside = schemaInside(schema, step);
    if (inside !== false || typeof step === "number" || value.secret) return check(part, inside, scope);
    const known = Object.keys(schema.properties ?? {}).sort();
    const detail = known.length > 0 ? `The keys here are ${known.join(", ")}.` : undefined;
    return { range: part.origin, summary: `the key ${JSON.stringify(step)} is not allowed here`, detail };
  });
}

/** Follows `$ref`, `anyOf` and `oneOf`. */
function checkOthers(value: Value, { $ref, anyOf, oneOf }: Keywords, scope: Scope): Diagnostic[] {
  const here = (summary: string): Diagnostic[] => [{ range: value.origin, summary }];
  function choose(choices: readonly Schema[] = [], most: number): Diagnostic[] {
    const results = choices.map((choice) => check(value, choice, scope));
    const matches = results.filter((problems) => problems.length === 0).length;
    if (matches > most && !value.hasUnknowns) return here("this matches more than one of the schemas of `oneOf`");
    if (matches > 0 || choices.length === 0) return [];
    // Where only one choice is of the right type, its problems say most.
    const near = results.filter((_, at) => baseType(keywordsOf(choices[at]).type ?? typeOf(value)) === typeOf(value));
    if (near.length === 1) return near.flat();
    return here(
      `this matches none of its schemas: ${results.map(([first]) => first?.summary).join("; ")}`.slice(0, 500),
    );
  }
  function follow(reference: string): Diagnostic[] {
    const name = reference.replace(/^#\/\$defs\//, "");
    const target = reference === "#" ? scope.root : getOwn(keywordsOf(scope.root).$defs, name);
    return target === undefined
      ? here("a `$ref` of the schema is not one of its `$defs`")
      : check(value, target, scope);
  }
  return [...($ref === undefined ? [] : follow($ref)), ...choose(anyOf, Infinity), ...choose(oneOf, 1)];
}

function problemsOf(value: Value, schema: Keywords, { budget }: Scope): string[] {
  const { data } = value;
  const problems: (string | false | undefined)[] = [];
  const allowed = schema.const === undefined ? schema.enum : [schema.const];
  if (allowed && !value.hasUnknowns) {
    const texts = allowed.map((choice) => toJson(choice as Plain));
    budget.spend(value.size + texts.join().length, value.origin);
    problems.push(!texts.includes(toJson(toPlain(value, true))) && `expected ${texts.join(" or ").slice(0, 500)}`);
  }
  if (data instanceof Decimal) problems.push(...numberProblems(data, schema));
  if (typeof data === "string" && (schema.minLength ?? schema.maxLength ?? schema.pattern) !== undefined) {
    budget.spend(value.size * (1 + (schema.pattern?.length ?? 0) / PART_SIZE), value.origin);
    problems.push(countProblem([...data].length, schema.minLength, schema.maxLength, "characters"));
    problems.push(schema.pattern !== undefined && patternProblem(data, schema.pattern));
  }
  if (isSequence(value)) {
    problems.push(countProblem(value.data.length, schema.minItems, schema.maxItems, "items"));
    if (schema.uniqueItems && !value.hasUnknowns) {
      budget.spend(value.size, value.origin);
      const distinct = new Set(value.data.map((item) => toJson(toPlain(item, true))));
      problems.push(distinct.size < value.data.length && "expected no item to be repeated");
    }
  }
  if (isMap(value) && value.floor?.unknown === undefined) {
    problems.push(countProblem(value.data.size, schema.minProperties, schema.maxProperties, "keys"));
    problems.push(...missingKeys(value, schema));
  }
  return problems.filter((problem) => typeof problem === "string");
}

/** An unknown map is judged only if its schema lists all the keys that it can have. */
function missingKeys(value: Value, { required = [], dependentRequired = {} }: Keywords): string[] {
  const shape = keywordsOf(value.unknown);
  if (value.unknown !== undefined && shape.additionalProperties !== false) return [];
  const present = new Set(value.unknown === undefined ? membersOf(value).keys() : shape.required);
  const needed = Object.entries(dependentRequired).flatMap(([key, others]) => (present.has(key) ? others : []));
  const missing = [...required, ...needed].filter((key) => !present.has(key) && !getOwn(shape.properties, key));
  return missing.map((key) => `the key ${JSON.stringify(key)} is missing`);
}

function countProblem(count: number, least: Numeric = 0, most: Numeric = Infinity, unit = ""): string | undefined {
  if (count >= Number(least) && count <= Number(most)) return undefined;
  const isLow = count < Number(least);
  const bound = Number(least) === Number(most) ? "exactly" : isLow ? "at least" : "at most";
  return `expected ${bound} ${(isLow ? least : most).toString()} ${unit}`;
}

/** The patterns are Go's, and are matched in linear time. */
function patternProblem(text: string, pattern: string): string | undefined {
  try {
    return RE2JS.compile(pattern).matcher(text).find() ? undefined : `expected a match of the pattern ${pattern}`;
  } catch {
    return `the pattern ${pattern} is not a regular expression`;
  }
}

function numberProblems(number: Decimal, schema: Keywords): (string | false)[] {
  const rules: [Numeric | undefined, string, (own: bigint, bound: bigint) => boolean][] = [
    [schema.minimum, "at least", (own, bound) => own >= bound],
    [schema.maximum, "at most", (own, bound) => own <= bound],
    [schema.exclusiveMinimum, "more than", (own, bound) => own > bound],
    [schema.exclusiveMaximum, "less than", (own, bound) => own < bound],
    [schema.multipleOf, "a multiple of", (own, bound) => bound !== 0n && own % bound === 0n],
    [schema.type === "integer" ? 1 : undefined, "a multiple of", (own, bound) => own % bound === 0n],
  ];
  return rules.map(
    ([bound, words, holds]) =>
      bound !== undefined && !holds(scaled(number), scaled(bound)) && `expected ${words} ${bound.toString()}`,
  );
}

/** Returns a number times a fixed power of ten, so that it is a whole one. */
function scaled(number: Numeric): bigint {
  const [mantissa = "", exponent = "0"] = number.toString().split(/e/i);
  const [whole = "", fraction = ""] = mantissa.split(".");
  const digits = fraction.slice(0, LARGEST_EXACT_EXPONENT);
  const shift = Math.max(-LARGEST_EXACT_EXPONENT, Math.min(Number(exponent), LARGEST_EXACT_EXPONENT)) - digits.length;
  return BigInt(whole.slice(0, LARGEST_EXACT_EXPONENT) + digits) * 10n ** BigInt(2 * LARGEST_EXACT_EXPONENT + shift);
}
