// Evaluated environments as the server's API has them.
import { isList, mapValues, PurlinError } from "@purlin/model";
import type { Document } from "./syntax/document.js";
import type { Expression } from "./syntax/expression.js";
import type { Range } from "./values/diagnostics.js";
import { LimitExceeded } from "./values/limits.js";
import { fromPlain, isPlainMap, type Plain, type PlainMap } from "./values/plain.js";
import { asSecret, type Data, isMap, isSequence, makeValue, membersOf, type Value } from "./values/value.js";

const START = { line: 1, column: 1, byte: 0 };

/** Without `showSecrets`, a secret has no content. Of a value that was overridden, only the place is given. */
export function valueToWire(value: Value, showSecrets: boolean): PlainMap {
  const convert = (part: Value): PlainMap => valueToWire(part, showSecrets);
  const isHidden = value.secret && !showSecrets;
  const content = (): Plain =>
    isSequence(value)
      ? value.data.map(convert)
      : isMap(value)
        ? mapMembers(value.data, convert)
        : (value.data as Plain);
  const base = value.overrode.reduceRight<PlainMap | undefined>(
    (below, range) => ({ value: null, unknown: true, trace: { def: rangeToWire(range), base: below } }),
    undefined,
  );
  return {
    value: isHidden ? null : content(),
    secret: value.secret || undefined,
    unknown: isHidden || value.unknown !== undefined || undefined,
    final: value.final || undefined,
    trace: { def: rangeToWire(value.origin), base },
  };
}

/** `document` adds where each expression is, which Pulumi's `env get` needs. */
export function environmentToWire(value: Value | undefined, showSecrets: boolean, document?: Document): PlainMap {
  return {
    properties: mapMembers(membersOf(value), (member) => valueToWire(member, showSecrets)),
    exprs: document && mapMembers(document.values.members, expressionToWire),
  };
}

function expressionToWire(expression: Expression): PlainMap {
  const range = rangeToWire(expression.range);
  const call = (name: string, arg: PlainMap): PlainMap => ({ range, builtin: { name, nameRange: range, arg } });
  switch (expression.kind) {
    case "map":
      return { range, object: mapMembers(expression.members, expressionToWire) };
    case "list":
      return { range, list: expression.items.map(expressionToWire) };
    case "call":
      return call(expression.name, expressionToWire(expression.argument));
    case "secret":
      return call("fn::secret", { range, object: { ciphertext: { range } } });
    default:
      return { range };
  }
}

function rangeToWire({ environment, file, begin, end }: Range): PlainMap {
  return { environment, file, begin: { ...begin }, end: { ...end } };
}

function mapMembers<T>(members: ReadonlyMap<string, T>, convert: (member: T) => Plain): PlainMap {
  return Object.fromEntries([...members].map(([key, member]) => [key, convert(member)]));
}

/** Reads a server's answer, as `parseJson` gives it. `name` is for values that do not say where they are defined. */
export function environmentFromWire(answer: Plain | undefined, name: string): Value {
  const nowhere = { environment: name, begin: START, end: START };
  function rangeOf(wire: Plain | undefined): Range {
    const { environment, begin, end } = fieldsOf(wire);
    const positionOf = (position: Plain | undefined): Range["begin"] => ({
      ...START,
      ...mapValues(fieldsOf(position), Number),
    });
    return typeof environment === "string" ? { environment, begin: positionOf(begin), end: positionOf(end) } : nowhere;
  }
  function convert(wire: Plain | undefined): Value {
    if (!isPlainMap(wire))
      throw new PurlinError("STORE_FAILED", `the server's answer for ${name} is not an environment`);
    const { value: content = null, secret, unknown, final, trace } = wire;
    const origin = rangeOf(fieldsOf(trace).def);
    const overrode: Range[] = [];
    for (let { base } = fieldsOf(trace); base; { base } = fieldsOf(fieldsOf(base).trace))
      overrode.push(rangeOf(fieldsOf(fieldsOf(base).trace).def));
    const marks = { final: final === true, overrode };
    if (unknown === true) return makeValue(null, origin, { ...marks, unknown: true, secret: secret === true });
    let data: Data;
    if (isList(content)) data = content.map(convert);
    else if (isPlainMap(content)) data = new Map(Object.entries(content).map(([key, part]) => [key, convert(part)]));
    else data = fromPlain(content, origin).data;
    const value = makeValue(data, origin, marks);
    if (secret !== true) return value;
    // ESC marks a list or a map for holding a secret, and sometimes marks only the list, as after `fn::split`.
    return value.hasSecrets ? { ...value, secret } : asSecret(value);
  }
  try {
    return convert(isPlainMap(answer) ? { value: answer.properties ?? {} } : undefined);
  } catch (error) {
    if (!(error instanceof LimitExceeded)) throw error;
    throw new PurlinError("ENVIRONMENT_INVALID", `${name}: ${error.message}`);
  }
}

function fieldsOf(wire: Plain | undefined): PlainMap {
  return isPlainMap(wire) ? wire : {};
}
