import { messageOf } from "@purlin/model";
import { type Expression, type ExpressionOf, hasParts, primitiveOf, type Variable } from "@purlin/pcl";
import { callBuiltin } from "./builtins.js";
import type { Frame } from "./frame.js";
import { callMethod, exists, invoke } from "./invokes.js";
import { andThen, applyToParts, fromLayer, layerOf, withParts } from "./parts.js";
import {
  areEqual,
  entriesOf,
  combine,
  type Output,
  ProgramError,
  ResourceHandle,
  settle,
  type Settled,
  toBool,
  toMap,
  toNumber,
  toText,
  type Value,
} from "./values.js";

/** Evaluates an expression. Only a call of a plain method blocks: everything else that takes time returns an output. */
export async function evaluate(node: Expression, frame: Frame): Promise<Value> {
  const of = (part: Expression): Promise<Value> => evaluate(part, frame);
  const text = async (part: Expression): Promise<string> => toText(await of(part), part.range);
  const { session } = frame;
  switch (node.kind) {
    case "literal":
      return node.value;
    case "template":
      return (await Promise.all(node.parts.map(text))).join("");
    case "tuple":
      return Promise.all(node.items.map(({ value }) => of(value)));
    case "object":
      return new Map(await Promise.all(node.entries.map(({ key, value }) => Promise.all([text(key), of(value)]))));
    case "reference":
      return frame.get(node.variable);
    case "member": {
      const source = await of(node.source);
      if (source instanceof ResourceHandle) return source.member(node.name);
      return source === null && node.source.type.kind === "optional"
        ? null
        : (toMap(source, node.source.range).get(node.name) ?? null);
    }
    case "index":
      return select(await of(node.source), await of(node.key), node);
    case "nonNull": {
      const value = await of(node.value);
      if (value === null) throw new ProgramError(node.range, "this is null, and a value is needed");
      return value;
    }
    case "unary":
      return node.operator === "!"
        ? !toBool(await of(node.operand), node.range)
        : 0 - toNumber(await of(node.operand), node.range);
    case "binary":
      return operate(node, of);
    case "conditional":
      return of(toBool(await of(node.condition), node.condition.range) ? node.whenTrue : node.whenFalse);
    case "for":
      return collect(node, frame);
    case "builtin":
      return callBuiltin(node, of, session);
    case "invoke":
      return invoke(node, of, frame);
    case "exists":
      return exists(node, of, frame);
    case "call":
      return callMethod(node, of, frame);
    case "convert":
      return convert(await of(node.value), node);
    case "output":
      if (hasParts(node.type)) return withParts(await of(node.value), session);
      return session.output(settle(await of(node.value)));
    case "part":
      return withParts(await of(node.value), session);
    case "recover": {
      const recovered = settle(await of(node.value)).catch(async (error: unknown) =>
        settle(await evaluate(node.recovery, frame.inner().set(node.error, messageOf(error)))),
      );
      return session.output(recovered);
    }
    case "apply":
      return apply(node, await Promise.all(node.inputs.map(({ value }) => of(value))), frame);
  }
}

function apply({ inputs, body, type }: ExpressionOf<"apply">, given: readonly Value[], frame: Frame): Output {
  function work(values: readonly Value[]): Promise<Value> {
    const inner = frame.inner();
    inputs.forEach(({ variable }, at) => inner.set(variable, values[at] ?? null));
    return evaluate(body, inner);
  }
  if (inputs[0]?.isShallow) return applyToParts(given[0] ?? null, frame.session, (parts) => work([parts]));
  if (hasParts(type)) {
    const layer = andThen(settle([...given]), async (values) => layerOf(await work(values as Value[])));
    return fromLayer(layer, frame.session);
  }
  const run = (): Output => applyOutput(given, frame, work);
  const path = inputs.length === 1 ? pathOf(body, inputs[0]?.variable) : undefined;
  if (!path) return run();
  const member = (whole: Settled): Settled | undefined =>
    path.reduce<Settled | undefined>((source, key) => source?.members?.get(key), whole);
  return frame.session.output(settle(given[0] ?? null).then((whole) => member(whole) ?? run().settled()));
}

/** The keys, if all that an expression does is to take a member of a member of `root`. */
function pathOf(node: Expression, root: Variable | undefined): string[] | undefined {
  if (node.kind === "reference") return node.variable === root ? [] : undefined;
  if (node.kind !== "member" && node.kind !== "index") return undefined;
  const key = node.kind === "member" ? node.name : node.key.kind === "literal" ? node.key.value : undefined;
  const above = pathOf(node.source, root);
  return above && typeof key === "string" ? [...above, key] : undefined;
}

/** Returns an output of `work`, which runs once all the inputs are known. In a preview it may never run. */
export function applyOutput(
  inputs: readonly Value[],
  { session }: Frame,
  work: (values: Value[]) => Promise<Value>,
): Output {
  return session.output(
    Promise.all(inputs.map(settle)).then(async (parts) => {
      const values = parts.map(({ value }) => value);
      if (!values.every((value) => value !== undefined)) return combine(undefined, parts);
      const result = await settle(await work(values));
      return combine(result.value, [...parts, result]);
    }),
  );
}

function select(source: Value, key: Value, node: ExpressionOf<"index">): Value {
  if (source instanceof ResourceHandle) return source.member(toText(key, node.key.range));
  const found = Array.isArray(source)
    ? source[toNumber(key, node.key.range)]
    : toMap(source, node.source.range).get(toText(key, node.key.range));
  if (found !== undefined) return found;
  throw new ProgramError(node.range, Array.isArray(source) ? "the list has no such item" : "the map has no such key");
}

function convert(value: Value, { type, range }: Expression): Value {
  const kind = primitiveOf(type);
  if (kind === "string") return toText(value, range);
  if (kind === "bool") return toBool(value, range);
  const number = toNumber(value, range);
  if (kind === "int" && !Number.isInteger(number)) throw new ProgramError(range, "this is not a whole number");
  return number;
}

const ARITHMETIC = {
  "<": (a: number, b: number): boolean => a < b,
  "<=": (a: number, b: number): boolean => a <= b,
  ">": (a: number, b: number): boolean => a > b,
  ">=": (a: number, b: number): boolean => a >= b,
  "+": (a: number, b: number): number => a + b,
  "-": (a: number, b: number): number => a - b,
  "*": (a: number, b: number): number => a * b,
  "/": (a: number, b: number): number => a / b,
  "%": (a: number, b: number): number => a % b,
};

async function operate(node: ExpressionOf<"binary">, of: (part: Expression) => Promise<Value>): Promise<Value> {
  const { operator, left, right } = node;
  const test = async (part: Expression): Promise<boolean> => toBool(await of(part), part.range);
  if (operator === "&&") return (await test(left)) && test(right);
  if (operator === "||") return (await test(left)) || test(right);
  const a = await of(left);
  const b = await of(right);
  if (operator === "==" || operator === "!=") return areEqual(a, b) === (operator === "==");
  const result = ARITHMETIC[operator](toNumber(a, left.range), toNumber(b, right.range));
  if (typeof result === "number" && !Number.isFinite(result))
    throw new ProgramError(node.range, "this divides by zero, or is too large");
  return result;
}

async function collect(node: ExpressionOf<"for">, frame: Frame): Promise<Value> {
  const { condition, key } = node;
  const [list, map]: [Value[], Map<string, Value>] = [[], new Map<string, Value>()];
  for (const [position, element] of entriesOf(await evaluate(node.collection, frame), node.collection.range)) {
    const inner = frame.inner().set(node.keyVariable, position).set(node.valueVariable, element);
    if (condition && !toBool(await evaluate(condition, inner), condition.range)) continue;
    const value = await evaluate(node.value, inner);
    if (!key) {
      list.push(value);
      continue;
    }
    const name = toText(await evaluate(key, inner), key.range);
    const earlier = map.get(name);
    if (earlier === undefined) map.set(name, node.groups ? [value] : value);
    else if (node.groups && Array.isArray(earlier)) earlier.push(value);
    else throw new ProgramError(key.range, "two elements have the same key", 'Group them with "..." after the value.');
  }
  return key ? map : list;
}
