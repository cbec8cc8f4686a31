// Calls the function library, which knows only plain values. Most functions need all of their arguments to be known,
// and their result has all of the arguments' marks. The exceptions are here.
import type { Value } from "@purlin/hcl";
import {
  allMarksOf,
  ANY,
  BOOL,
  convert,
  type Definition,
  fail,
  FUNCTIONS,
  holdsAny,
  invoke,
  isKnown,
  listOf,
  mapElements,
  marksOf,
  mergeMarks,
  SENSITIVE,
  STRING,
  typeOf,
  Unknown,
  unmarked,
  withMarks,
} from "@purlin/terraform-functions";
import type { Scope } from "./scope.js";
import { derivedFrom, equals, isCollection, isUnknown, oneOf, plain } from "./values.js";

type Call = (args: readonly Value[], general: () => Value, scope: Scope) => Value;

/** These only move the elements of their arguments about, so an element may be unknown and keeps its own marks. */
const STRUCTURAL = new Set([
  ...["chunklist", "concat", "element", "keys", "length", "lookup", "merge", "one", "reverse"],
  ...["setproduct", "slice", "tolist", "tomap", "toset", "values"],
]);
const UNPREDICTABLE = new Set(["bcrypt", "timestamp", "uuid"]);
/** The result of these may be null. */
const NULLABLE = /^(to\w+|element|lookup|one|\w+decode|template\w+)$/;

export function isFunction(name: string): boolean {
  return FUNCTIONS.has(name) || ["try", "can", "issensitive"].includes(name);
}

export function callFunction(name: string, args: readonly Value[], scope: Scope): Value {
  const definition = FUNCTIONS.get(name);
  const general = (): Value =>
    definition ? callGeneral(definition, args, scope) : fail(`there is no function "${name}"`);
  const special = SPECIAL.get(name);
  if (special) return special(args, general, scope);
  return definition && STRUCTURAL.has(name) ? callStructural(definition, args, scope) : general();
}

function unknownResult({ name, result }: Definition, args: readonly Value[]): Value {
  const [first = null] = args;
  const own = typeOf(first);
  const isElement = ["element", "one"].includes(name) && "element" in own;
  const type = isElement
    ? own.element
    : ["slice", "distinct", "reverse"].includes(name) && own.kind === "list"
      ? own
      : result;
  return derivedFrom(new Unknown(holdsAny(type) || name === "keys" ? ANY : type, !NULLABLE.test(name)), args);
}

function callGeneral(definition: Definition, args: readonly Value[], { context, isPreview }: Scope): Value {
  if (!args.every(isKnown) || (isPreview && UNPREDICTABLE.has(definition.name))) return unknownResult(definition, args);
  return derivedFrom(invoke(definition, args.map(plain), context), args);
}

/** Two unknown elements of a set may turn out to be one, and their order is not known either. */
function hasUnknownLayout(value: Value): boolean {
  const inner = unmarked(value);
  return (
    inner instanceof Unknown ||
    (Array.isArray(inner) && inner.length > 1 && typeOf(inner).kind === "set" && !isKnown(inner))
  );
}

function callStructural(definition: Definition, args: readonly Value[], { context }: Scope): Value {
  const { name } = definition;
  const [first = null] = args;
  if (name === "length" && unmarked(first) instanceof Unknown) {
    const type = typeOf(first);
    if (type.kind === "tuple") return invoke(definition, [type.items.map(() => null)], context);
  }
  // The default of `lookup` is an element like any other.
  const opened = args.map((value, at) => (name === "lookup" && at > 1 ? undefined : value));
  const isOpen = (value: Value | undefined): value is Value => value !== undefined;
  if (opened.filter(isOpen).some(name === "toset" ? isUnknown : hasUnknownLayout))
    return unknownResult(definition, args);
  const result = invoke(
    definition,
    args.map((value, at) => (isOpen(opened[at]) ? unmarked(value) : value)),
    context,
  );
  // The elements of a set are its keys, so one that is sensitive makes all of it so.
  const isSensitiveSet = typeOf(result).kind === "set" && allMarksOf(result).isSensitive;
  return withMarks(result, mergeMarks([...opened.filter(isOpen).map(marksOf), ...(isSensitiveSet ? [SENSITIVE] : [])]));
}

function only(name: string, args: readonly Value[]): Value {
  return args.length === 1 ? (args[0] ?? null) : fail(`${name} takes 1 argument`);
}

function flatten(args: readonly Value[], general: () => Value): Value {
  const items: Value[] = [];
  function add(marked: Value): boolean {
    const value = unmarked(marked);
    if (hasUnknownLayout(value) && ["any", "list", "set", "tuple"].includes(typeOf(value).kind)) return false;
    if (!Array.isArray(value)) return items.push(marked) > 0;
    return value.every((item) => add(withMarks(item, marksOf(marked))));
  }
  const list = only("flatten", args);
  return Array.isArray(unmarked(list)) && add(list) ? withMarks(items, marksOf(list)) : general();
}

/** Arguments after the one that is chosen may be unknown. */
function coalesce(args: readonly Value[], general: () => Value, scope: Scope): Value {
  const at = args.findIndex((value) => value !== null && unmarked(value) !== "");
  const chosen = args[at];
  if (chosen === undefined) return general();
  if (isUnknown(chosen)) return derivedFrom(new Unknown(oneOf(args).type, true), args);
  const result = invoke(
    FUNCTIONS.get("coalesce") as Definition,
    args.map((value, index) => (index < at ? unmarked(value) : value)),
    scope.context,
  );
  return withMarks(result, { isSensitive: args.some((value) => allMarksOf(value).isSensitive), sources: [] });
}

function coalesceList(args: readonly Value[], general: () => Value): Value {
  const chosen = args.find((value) => value !== null && (unmarked(value) as Value[]).length !== 0);
  if (chosen === undefined || !Array.isArray(unmarked(chosen)) || typeOf(chosen).kind === "set") return general();
  return withMarks(chosen, { isSensitive: args.some((value) => allMarksOf(value).isSensitive), sources: [] });
}

function contains(args: readonly Value[], general: () => Value): Value {
  const [list = null, wanted = null] = args.map(unmarked);
  if (args.every(isKnown) || !Array.isArray(list)) return general();
  const answers = list.map((item) => unmarked(equals(item, wanted)));
  return answers.includes(true) || answers.every((answer) => answer === false)
    ? derivedFrom(answers.includes(true), args)
    : general();
}

function anyTrue(args: readonly Value[], general: () => Value): Value {
  const list = unmarked(only("anytrue", args));
  return Array.isArray(list) && !isKnown(list) && list.some((item) => unmarked(item) === true)
    ? derivedFrom(true, args)
    : general();
}

/** What stands before the first verb is known, whatever the values are. */
function format(args: readonly Value[], general: () => Value): Value {
  const text = unmarked(args[0] ?? null);
  if (typeof text !== "string" || args.every(isKnown)) return general();
  return derivedFrom(new Unknown(STRING, true, text.split("%", 1)[0]), args);
}

/** Each row is formatted by itself, so the length of the result is known if that of the lists is. */
function formatList(args: readonly Value[], general: () => Value, scope: Scope): Value {
  const lists = args.map(unmarked).filter((value) => Array.isArray(value));
  const mayBeList = (value: Value): boolean =>
    hasUnknownLayout(value) && !["string", "number", "bool"].includes(typeOf(value).kind);
  if (args.every(isKnown) || args.some(mayBeList) || new Set(lists.map(({ length }) => length)).size > 1)
    return general();
  const rows = (lists[0] ?? [null]).map((_, at) => {
    const row = args.map(unmarked).map((value) => (Array.isArray(value) ? (value[at] ?? null) : value));
    return callFunction("format", row, scope);
  });
  return derivedFrom(listOf(rows, STRING), args);
}

function zipMap(args: readonly Value[], general: () => Value, scope: Scope): Value {
  const [keys = null, ...rest] = args;
  if (!isKnown(keys)) return general();
  const result = callStructural(FUNCTIONS.get("zipmap") as Definition, [plain(keys), ...rest], scope);
  return withMarks(result, { isSensitive: allMarksOf(keys).isSensitive, sources: [] });
}

function withoutEphemeral(marked: Value): Value {
  const value = unmarked(marked);
  if (marksOf(marked).isEphemeral) return null;
  return isCollection(value) ? withMarks(mapElements(value, withoutEphemeral), marksOf(marked)) : marked;
}

const SPECIAL: ReadonlyMap<string, Call> = new Map<string, Call>([
  ["anytrue", anyTrue],
  ["coalesce", coalesce],
  ["coalescelist", coalesceList],
  ["contains", contains],
  ["flatten", flatten],
  ["format", format],
  ["formatlist", formatList],
  ["zipmap", zipMap],
  ["tostring", (args) => convert(only("tostring", args), STRING)],
  ["sensitive", (args) => withMarks(only("sensitive", args), SENSITIVE)],
  ["ephemeralasnull", (args) => withoutEphemeral(only("ephemeralasnull", args))],
  [
    "nonsensitive",
    (args) => {
      const value = only("nonsensitive", args);
      return withMarks(unmarked(value), { ...marksOf(value), isSensitive: marksOf(value).isEphemeral === true });
    },
  ],
  [
    "issensitive",
    (args) => {
      const value = only("issensitive", args);
      return marksOf(value).isSensitive || (isUnknown(value) && new Unknown(BOOL, true));
    },
  ],
]);
