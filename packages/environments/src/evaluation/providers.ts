// `fn::open` and `fn::rotate`.
import { isDeepStrictEqual } from "node:util";
import { getOwn, isPurlinError, MASKED_SECRET, type PropertyPath, PurlinError } from "@purlin/model";
import type { Call, Expression } from "../syntax/expression.js";
import type { Range } from "../values/diagnostics.js";
import { LimitExceeded, MAX_PROVIDER_CALLS } from "../values/limits.js";
import { fromPlain, type Plain, type PlainMap, secretTextsIn, toPlain } from "../values/plain.js";
import { keywordsOf, type Schema } from "../values/schema.js";
import { Decimal, makeValue, mapParts, unknownValue, type Value } from "../values/value.js";
import type { ProviderCall, Rotator } from "./host.js";
import type { Scope } from "./scope.js";

interface Arguments {
  readonly provider: string;
  readonly inputs: Expression;
  readonly state?: Expression | undefined;
}

const A_MAP: Schema = { type: "object" };
/** A shorter secret would turn up inside other texts by chance. */
const SHORTEST_INSIDE = 4;

export function callProvider(call: Call, scope: Scope): Value {
  const { pass } = scope;
  const { range } = call;
  const rotates = call.name.startsWith("fn::rotate");
  const given = argumentsOf(call, rotates, scope);
  if (!given) return unknownValue(range);
  const { providers, rotators = {} } = pass.outside.host;
  const rotator = rotates ? getOwn(rotators, given.provider) : undefined;
  if (rotator) return callRotator(call, rotator, given, scope);
  const provider = rotates ? undefined : getOwn(providers, given.provider);
  const inputs = scope.evaluate(given.inputs);
  if (!provider) {
    const [kind, known] = rotates ? ["rotator", Object.keys(rotators)] : ["provider", Object.keys(providers)];
    const detail = known.length > 0 ? `There are ${known.sort().join(", ")}.` : "Keep the value as a secret instead.";
    return pass.fail(range, `there is no ${kind} "${given.provider}" here`, detail);
  }
  pass.calls.push({ provider: given.provider, inputs });
  const isValid = pass.conforms(inputs, A_MAP) && pass.conforms(inputs, provider.inputs);
  if (!isValid || !isReady([inputs], scope)) return waitingFor([inputs], range, provider.outputs);
  return outcomeOf(call, range, provider.outputs, [inputs], scope, () => provider.open(callOf(inputs, scope)));
}

function callRotator(call: Call, rotator: Rotator, given: Arguments, scope: Scope): Value {
  const { pass } = scope;
  const { range } = call;
  const { mode, rotatePaths } = pass.settings;
  // Whoever only opens or imports an environment need not have access to the credentials that rotate it.
  const [expression, schema] =
    scope.isRoot && mode !== "open" ? [given.inputs, rotator.inputs] : withoutRotateOnly(given.inputs, rotator.inputs);
  const inputs = scope.evaluate(expression);
  let state = given.state ? scope.evaluate(given.state) : makeValue(null, range);
  const isValid = [pass.conforms(inputs, schema), !given.state || pass.conforms(state, rotator.state)].every(Boolean);
  if (!isValid || !isReady([inputs, state], scope)) return waitingFor([inputs, state], range, rotator.outputs);

  const path = mode === "rotate" && scope.isRoot ? pathTo(call, scope.document.values) : undefined;
  if (path && (rotatePaths?.some((wanted) => isDeepStrictEqual(wanted, path)) ?? true)) {
    const old = toPlain(state, true);
    const rotate = (): Promise<Plain> => rotator.rotate(callOf(inputs, scope), old);
    state = outcomeOf(call.argument, range, rotator.state, [inputs, state], scope, rotate);
    if (state.hasUnknowns) return waitingFor([state], range, rotator.outputs);
    pass.patches.push({ path: [...path, call.name, "state"], state });
  }
  const open = (): Promise<Plain> => rotator.open(callOf(inputs, scope), toPlain(state, true));
  return outcomeOf(call, range, rotator.outputs, [inputs, state], scope, open);
}

/** Reads both forms: `fn::open: {provider, inputs}`, and the one with the provider in the function's name. */
function argumentsOf({ name, argument }: Call, rotates: boolean, { pass }: Scope): Arguments | undefined {
  const named = /^fn::\w+::(.+)/s.exec(name)?.[1];
  if (named !== undefined && !rotates) return { provider: named, inputs: argument };
  const members = argument.kind === "map" ? argument.members : undefined;
  const [written, inputs, state] = ["provider", "inputs", "state"].map((key) => members?.get(key));
  const provider = named ?? (written?.kind === "literal" ? written.data : undefined);
  if (typeof provider === "string" && inputs) return { provider, inputs, state };
  if (written && typeof provider !== "string") pass.fail(written.range, "the provider has to be a plain string");
  else pass.fail(argument.range, `${name} takes a map with ${named ? "" : "`provider` and "}\`inputs\``);
  return undefined;
}

function isReady(values: readonly Value[], { pass }: Scope): boolean {
  return pass.settings.mode !== "check" && !values.some((value) => value.hasUnknowns);
}

/** Which parts of a result are secret is for its provider to say. */
function waitingFor(values: readonly Value[], range: Range, schema: Schema): Value {
  return { ...unknownValue(range, schema, values), secret: false, hasSecrets: false };
}

function callOf(inputs: Value, { definition, rootName }: Scope): ProviderCall {
  const { name: environment, file } = definition;
  return { inputs: toPlain(inputs, true) as PlainMap, environment, file, root: rootName };
}

/** Makes a call once. A secret that it was given stays secret if it comes back, in the result or in an error. */
function outcomeOf(
  key: object,
  range: Range,
  schema: Schema,
  given: readonly Value[],
  { pass }: Scope,
  work: () => Promise<Plain>,
): Value {
  if (!pass.outside.calls.has(key) && ++pass.outside.providerCalls > MAX_PROVIDER_CALLS)
    throw new LimitExceeded(range, `the environment calls providers more than ${MAX_PROVIDER_CALLS} times`);
  return pass.resultOf(key, range, schema, async () => {
    const secrets = given.flatMap(secretTextsIn).sort((a, b) => b.length - a.length);
    try {
      return markEchoes(fromPlain(await work(), range), secrets);
    } catch (error) {
      if (!isPurlinError(error)) throw error;
      const spellings = secrets.flatMap((text) => [text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text)]);
      const mask = (text: string): string =>
        spellings.reduce((rest, each) => rest.replaceAll(each, MASKED_SECRET), text);
      throw new PurlinError(error.code, mask(error.message), { hint: error.hint && mask(error.hint) });
    }
  });
}

function markEchoes(value: Value, secrets: readonly string[]): Value {
  if (value.secret || secrets.length === 0) return value;
  const { data } = value;
  const text = typeof data === "string" || data instanceof Decimal ? data.toString() : undefined;
  const secret = secrets.some((each) => text === each || (each.length >= SHORTEST_INSIDE && text?.includes(each)));
  return makeValue(
    mapParts(value, (part) => markEchoes(part, secrets)),
    value.origin,
    { secret },
  );
}

function withoutRotateOnly(expression: Expression, schema: Schema): [Expression, Schema] {
  if (expression.kind !== "map") return [expression, schema];
  const { rotateOnly = [], required = [], properties = {} } = keywordsOf(schema);
  const kept = [...expression.members]
    .filter(([key]) => !rotateOnly.includes(key))
    .map(([key, member]) => [key, withoutRotateOnly(member, getOwn(properties, key) ?? true)] as const);
  const narrowed = kept
    .filter(([key]) => Object.hasOwn(properties, key))
    .map(([key, [, inner]]) => [key, inner] as const);
  return [
    { ...expression, members: new Map(kept.map(([key, [member]]) => [key, member])) },
    {
      ...keywordsOf(schema),
      required: required.filter((key) => !rotateOnly.includes(key)),
      properties: { ...properties, ...Object.fromEntries(narrowed) },
    },
  ];
}

function pathTo(wanted: Expression, from: Expression): PropertyPath | undefined {
  if (from === wanted) return [];
  const { kind } = from;
  const parts: Iterable<readonly [string | number, Expression]> =
    kind === "map"
      ? from.members
      : kind === "list"
        ? from.items.entries()
        : kind === "call"
          ? [[from.name, from.argument]]
          : [];
  for (const [step, part] of parts) {
    const rest = pathTo(wanted, part);
    if (rest) return [step, ...rest];
  }
  return undefined;
}
