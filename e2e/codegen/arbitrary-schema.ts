// Valid schemas whose names and texts are as awkward as the binder allows.
import fc from "fast-check";

const NAMES = [
  ..."class type func default import from None self args opts name id_ urn_ get Get new provider Provider index".split(
    " ",
  ),
  ..."Thing thing ThingArgs ThingArray ThingOutput ThingState getThing GetThingResult ThingPtr ThingArgsDict".split(
    " ",
  ),
  ..."pulumi utilities internal config inputs outputs enums types Input Output Error Object Promise string str".split(
    " ",
  ),
  ..."constructor toString __proto__ elementType Defaults elem URN ID applyT a_b a-b aB AB _ _x x ctx main test".split(
    " ",
  ),
  ..."list items keys values property async await lambda undefined Record Array Any resource_name isInstance getProvider ref err".split(
    " ",
  ),
];
const TEXTS = [
  '*/ """ \\',
  "`${x}` '''",
  "a\r\nb\u2028c",
  "</script><b>",
  "```\n\tcode\n```",
  "- a\n  - b\n\n1. c",
  "é\0😀",
  "# Title\n\nText",
];

const name = fc.constantFrom(...NAMES);
const propertyName = fc.oneof({ arbitrary: name, weight: 6 }, fc.constantFrom("a.b", "$ref", "1st", "é", 'q"`\\'));
const text = fc.constantFrom(...TEXTS);
const token = fc
  .tuple(
    fc.constantFrom(
      "index",
      "index",
      "a",
      "a/b",
      "b-c",
      "class",
      "config",
      "types",
      "internal",
      "outputs",
      "x",
      "Thing",
    ),
    name,
  )
  .map(([module, member]) => `p:${module}:${member.replace(/^[^a-z]+/i, "X")}`);
const maybe = <T>(value: fc.Arbitrary<T>): fc.Arbitrary<T | undefined> => fc.option(value, { nil: undefined, freq: 2 });
const rarely = fc.integer({ min: 0, max: 5 }).map((drawn) => drawn === 0 || undefined);
const documented = { description: maybe(text), deprecationMessage: fc.oneof(fc.constant(undefined), maybe(text)) };
const SCALARS = {
  string: text,
  integer: fc.integer({ min: -3, max: 3 }),
  number: fc.constantFrom(0.5, -1, 1e21),
  boolean: fc.boolean(),
};
const primitive = fc.constantFrom(...(Object.keys(SCALARS) as (keyof typeof SCALARS)[]));

const choices = primitive.chain((type) =>
  fc.record({
    type: fc.constant(type),
    enum: fc.uniqueArray(
      fc.record({ value: SCALARS[type] as fc.Arbitrary<unknown>, name: maybe(name), ...documented }),
      {
        minLength: 1,
        maxLength: 3,
        selector: ({ value }) => value,
      },
    ),
  }),
);

const withDefault = primitive.chain((type) =>
  fc.record({
    type: fc.constant(type),
    default: maybe(SCALARS[type] as fc.Arbitrary<unknown>),
    defaultInfo: maybe(fc.record({ environment: fc.array(text, { minLength: 1, maxLength: 2 }) })),
  }),
);

function members(
  types: readonly string[],
  resources: readonly string[],
  functions: readonly string[],
): fc.Arbitrary<object> {
  const references = [
    ...types.map((each) => `#/types/${encodeURIComponent(each)}`),
    ...resources.map((each) => `#/resources/${encodeURIComponent(each)}`),
    ...["Any", "Asset", "Archive", "Json"].map((each) => `pulumi.json#/${each}`),
  ];
  const { type } = fc.letrec<{ type: object }>((tie) => ({
    type: fc.oneof(
      { maxDepth: 4 },
      fc.record({ type: primitive, plain: rarely }),
      { arbitrary: fc.record({ $ref: fc.constantFrom(...references), plain: rarely }), weight: 3 },
      fc.record({ type: fc.constant("array"), items: tie("type"), plain: rarely }),
      fc.record({ type: fc.constant("object"), additionalProperties: tie("type"), plain: rarely }),
      fc.record({ oneOf: fc.tuple(tie("type"), tie("type")) }),
    ),
  }));
  const constant = fc.record({ type: fc.constant("string"), const: text });
  const property = fc
    .tuple(
      fc.oneof({ arbitrary: type, weight: 5 }, withDefault, constant),
      fc.record({ secret: rarely, replaceOnChanges: rarely, ...documented }),
    )
    .map(([typed, rest]) => ({ ...typed, ...rest }));
  const object = fc
    .uniqueArray(fc.tuple(propertyName, property, fc.boolean()), { maxLength: 4, selector: ([key]) => key })
    .map((entries) => ({
      type: "object",
      properties: Object.fromEntries(entries.map(([key, value]) => [key, value])),
      required: entries.filter(([, , isRequired]) => isRequired).map(([key]) => key),
    }));
  const call = fc
    .tuple(
      maybe(object),
      fc.oneof(fc.record({ outputs: maybe(object) }), fc.record({ returnType: fc.record({ type: primitive }) })),
    )
    .map(([inputs, result]) => ({ inputs, ...result }));
  const resource = fc.record({
    inputs: object,
    outputs: object,
    stateInputs: maybe(object),
    isComponent: rarely,
    method: maybe(fc.tuple(name, call)),
  });
  const each = <T>(tokens: readonly string[], value: fc.Arbitrary<T>): fc.Arbitrary<(readonly [string, T])[]> =>
    fc.tuple(...tokens.map((key) => value.map((drawn) => [key, drawn] as const)));

  return fc
    .tuple(
      each(types, fc.oneof(object, object, choices)),
      each(resources, resource),
      each(functions, fc.tuple(call, rarely)),
      object,
    )
    .map(([definedTypes, definedResources, definedFunctions, config]) => {
      const calls: Record<string, object> = {};
      for (const [key, [called, isPositional]] of definedFunctions)
        calls[key] = {
          ...called,
          multiArgumentInputs: isPositional && called.inputs && Object.keys(called.inputs.properties),
        };
      const declared = definedResources.map(([key, { inputs, outputs, method, ...rest }]) => {
        const [methodName, called] = method ?? [];
        const self = { __self__: { $ref: `#/resources/${encodeURIComponent(key)}` } };
        if (called)
          calls[`${key}/${methodName}`] = {
            ...called,
            inputs: { ...called.inputs, properties: { ...self, ...called.inputs?.properties } },
          };
        const isFree = called && !Object.hasOwn(outputs.properties, methodName ?? "");
        const methods = isFree ? Object.fromEntries([[methodName, `${key}/${methodName}`]]) : undefined;
        if (!isFree) delete calls[`${key}/${methodName}`];
        return [
          key,
          { ...outputs, ...rest, inputProperties: inputs.properties, requiredInputs: inputs.required, methods },
        ];
      });
      return {
        types: Object.fromEntries(definedTypes),
        resources: Object.fromEntries(declared),
        functions: calls,
        config: { variables: config.properties },
      };
    });
}

const language = fc.record({
  go: fc.record({
    generics: fc.constantFrom("none", "none", "side-by-side", "only-generics"),
    generateResourceContainerTypes: rarely,
    liftSingleValueMethodReturns: rarely,
    disableObjectDefaults: rarely,
  }),
  nodejs: fc.record({ liftSingleValueMethodReturns: rarely }),
  python: fc.record({ liftSingleValueMethodReturns: rarely }),
});

export const arbitrarySchema: fc.Arbitrary<object> = fc
  .uniqueArray(token, { minLength: 14, maxLength: 14, selector: (each) => each.toLowerCase() })
  .map((tokens) => tokens.filter((each) => !/:index:provider$/i.test(each)))
  .chain((tokens) => fc.tuple(members(tokens.slice(7), tokens.slice(0, 4), tokens.slice(4, 7)), language, text))
  .map(([defined, options, description]) => ({
    name: "p",
    version: "1.0.0",
    description,
    language: options,
    ...defined,
  }));
