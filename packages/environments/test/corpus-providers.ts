// The providers and rotators that ESC's public cases call.
import { PurlinError } from "@purlin/model";
import { Concealed, type Provider, type Rotator } from "../src/index.js";

const [STRING, NUMBER] = [{ type: "string" }, { type: "number" }];
const record = (properties: object, required = Object.keys(properties)) => ({ type: "object", properties, required });
const tuple = (...prefixItems: object[]) => ({ type: "array", prefixItems, items: false });
const text = (value: string) => ({ ...STRING, const: value });

/** In the cases, each key is named after the keyword that it tries. */
const LIMITS = {
  number: { minimum: 1, exclusiveMinimum: 1, maximum: 1, exclusiveMaximum: 1 },
  string: { minLength: 1, maxLength: 1, pattern: "^foo[0-9]+$", enum: ["foo", "bar"] },
  array: { minItems: 3, maxItems: 2 },
  object: { minProperties: 1, maxProperties: 1 },
};

const EVERY_KEYWORD = {
  type: "object",
  $defs: { target: record({ baz: text("qux") }) },
  properties: {
    ...Object.fromEntries([
      ...["null", "boolean", "number", "string", "array"].map((type) => [type, { type }]),
      ...[true, false].map((value) => [value, { type: "boolean", const: value }]),
      ...["anyOf", "oneOf"].map((keyword) => [keyword, { [keyword]: [STRING, NUMBER] }]),
      ...Object.entries(LIMITS).flatMap(([type, limits]) =>
        Object.entries(limits).map(([keyword, limit]) => [keyword, { type, [keyword]: limit }]),
      ),
    ]),
    always: true,
    never: false,
    pi: { ...NUMBER, const: 3.14 },
    multiple: { ...NUMBER, multipleOf: 2 },
    hello: text("hello"),
    tuple: tuple(text("hello"), text("world")),
    double: tuple(STRING, NUMBER),
    triple: tuple(STRING, NUMBER, { type: "boolean" }),
    "const-array": { type: "array", const: ["hello", 42] },
    "const-object": { type: "object", const: { hello: "world" } },
    map: { type: "object", additionalProperties: true },
    record: { ...record({ foo: STRING }), additionalProperties: false },
    dependentReq: { ...record({ foo: STRING, bar: NUMBER }, []), dependentRequired: { foo: ["bar"] } },
    ref: { $ref: "#/$defs/target" },
  },
};

const echo = async ({ inputs }) => inputs;

export const PROVIDERS: Record<string, Provider> = {
  test: { inputs: true, outputs: true, open: echo },
  schema: { inputs: EVERY_KEYWORD, outputs: EVERY_KEYWORD, open: echo },
  "secret-wrapper": { inputs: true, outputs: true, open: async ({ inputs }) => new Concealed(inputs) },
  error: {
    inputs: record({ why: STRING }),
    outputs: true,
    open: ({ inputs }) => Promise.reject(new PurlinError("ENVIRONMENT_PROVIDER_FAILED", inputs.why)),
  },
};

const PAIR = record({ a: STRING, b: STRING });
const GENERATIONS = record({ current: STRING, previous: STRING }, ["current"]);
const stored = async (_, state) => state ?? {};

export const ROTATORS: Record<string, Rotator> = {
  swap: { inputs: true, state: PAIR, outputs: PAIR, open: stored, rotate: async (_, { a, b }) => ({ a: b, b: a }) },
  echo: {
    inputs: { ...record({ next: STRING }), rotateOnly: ["next"] },
    state: GENERATIONS,
    outputs: GENERATIONS,
    open: stored,
    rotate: async ({ inputs }, state) => ({ current: inputs.next, previous: state?.current ?? null }),
  },
};
