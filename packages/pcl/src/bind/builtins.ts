// The built-in functions.
import type { ExpressionOf as SyntaxOf } from "@purlin/hcl";
import { getOwn } from "@purlin/model";
import {
  asOutput,
  assertNonNull,
  builtin,
  isInvalid,
  lift,
  literal,
  liftNonNull,
  parameter,
  reference,
} from "../build.js";
import type { BuiltinName, Expression } from "../model/expression.js";
import type { Type } from "../model/type.js";
import {
  ANY_RESOURCE,
  ARCHIVE,
  ASSET,
  bare,
  commonType,
  DYNAMIC,
  elementOf,
  hasParts,
  INT,
  isPartial,
  isPartlyKnown,
  listOf,
  mapOf,
  NULL,
  NUMBER,
  optionalOf,
  outputLike,
  outputOf,
  outputWithParts,
  primitiveOf,
  resolved,
  STRING,
} from "../types.js";
import { entriesOf, iteratedAs, withCollection } from "./access.js";
import { bindAfter } from "./after.js";
import { bindCan, bindTry } from "./try-can.js";
import { coerce, coerceOperand } from "./coerce.js";
import { combinedListOfParts, combinedParts } from "./combine.js";
import { bindExists, bindInvoke, bindMethodCall } from "./invokes.js";
import { areIntegers } from "./operators.js";
import { lookUp } from "./partial.js";
import { applyToParts, partOfOutput, typeOfParts } from "./parts.js";
import type { Scope } from "./scope.js";

type Call = SyntaxOf<"call">;

interface Definition {
  readonly minArgs: number;
  readonly maxArgs: number;
  bind(call: Call, scope: Scope): Expression;
}

type Arguments = readonly [Expression, Expression, ...(Expression | undefined)[]];

/** Defines a function whose arguments are bound normally. `make` receives at least `minArgs` of them. */
function defineBuiltin(
  minArgs: number,
  maxArgs: number,
  make: (args: Arguments, call: Call, scope: Scope) => Expression,
): Definition {
  return {
    minArgs,
    maxArgs,
    bind: (call, scope) => make(call.args.map((it) => scope.bind(it)) as unknown as Arguments, call, scope),
  };
}

function builtinCall({ name, range }: Call, args: readonly Expression[], type: Type): Expression {
  return builtin(name as BuiltinName, args, type, range);
}

/** Defines a function with fixed parameter types, which runs inside an `apply` if an argument contains outputs. */
function simple(parameters: readonly Type[], result: Type): Definition {
  return defineBuiltin(parameters.length, parameters.length, (args, call, { reporter, isChecked }) => {
    // Inside `try` this is no mistake: an argument of the type `any` may be a collection for only some callers.
    const isCollection = (at: number): boolean => iteratedAs(bare((args[at] as Expression).type)) !== undefined;
    if (isChecked && parameters.some((type, at) => type === STRING && isCollection(at)))
      return builtin("notImplemented", [literal("a string is needed", call.range)], DYNAMIC, call.range);
    const given = parameters.map((type, at) => {
      const argument = args[at] as Expression;
      return type === DYNAMIC ? argument : coerceOperand(argument, type, reporter);
    });
    return lift(given, (...values) => builtinCall(call, values, result));
  });
}

function ofCollection(
  kind: "list" | "map",
  node: Expression,
  scope: Scope,
  make: (it: Expression) => Expression,
): Expression {
  const checked = (collection: Expression): Expression =>
    (iteratedAs(collection.type) ?? kind) === kind
      ? make(collection)
      : scope.reporter.error(node.range, `a ${kind} is needed`);
  return withCollection(node, scope, checked, kind);
}

const minOrMax = defineBuiltin(1, Infinity, (args, call, { reporter }) => {
  const { expandsFinal } = call;
  const given = (args as readonly Expression[]).map((argument, at) =>
    coerceOperand(argument, expandsFinal && at === args.length - 1 ? listOf(NUMBER) : NUMBER, reporter),
  );
  return lift(given, (...values) => {
    const numbers = values.map((value) => (iteratedAs(value.type) ? { ...value, type: elementOf(value.type) } : value));
    return { ...builtinCall(call, values, areIntegers(...numbers) ? INT : NUMBER), expandsFinal };
  });
});

/** Defines a function that combines any number of collections, whose elements may have different types. */
function variadic(name: "concat" | "merge", result: Type): Definition {
  return defineBuiltin(1, Infinity, (args, call, scope) => {
    const { keepsPlain } = scope;
    const { expandsFinal } = call;
    if (expandsFinal)
      return (
        (keepsPlain ? combinedListOfParts(name, args[0], scope) : undefined) ??
        lift([args[0]], (lists) => ({ ...builtinCall(call, [assertNonNull(lists)], result), expandsFinal }))
      );
    const whole = (all: readonly Expression[]): Expression =>
      lift(all, (...values) => builtinCall(call, values, result));
    const given = args as readonly Expression[];
    return (keepsPlain ? combinedParts(name, given, whole) : undefined) ?? whole(given);
  });
}

const secretOrUnsecret = defineBuiltin(1, 1, ([value], call, { keepsPlain }) =>
  builtinCall(call, [value], outputLike(resolved(value.type), keepsPlain ? [value.type] : [])),
);

type FunctionName = Exclude<BuiltinName, "resources"> | "invoke" | "call" | "resourceExists" | "recover" | "after";

const DEFINITIONS: Readonly<Record<FunctionName, Definition>> = {
  stack: simple([], STRING),
  project: simple([], STRING),
  organization: simple([], STRING),
  cwd: simple([], STRING),
  rootDirectory: simple([], STRING),
  notImplemented: simple([STRING], DYNAMIC),
  toBase64: simple([STRING], STRING),
  fromBase64: simple([STRING], STRING),
  sha1: simple([STRING], STRING),
  readFile: simple([STRING], STRING),
  filebase64: simple([STRING], STRING),
  filebase64sha256: simple([STRING], STRING),
  toJSON: simple([DYNAMIC], STRING),
  join: simple([STRING, listOf(STRING)], STRING),
  split: simple([STRING, STRING], listOf(STRING)),
  fileAsset: simple([STRING], ASSET),
  stringAsset: simple([STRING], ASSET),
  remoteAsset: simple([STRING], ASSET),
  fileArchive: simple([STRING], ARCHIVE),
  remoteArchive: simple([STRING], ARCHIVE),
  flatten: simple([listOf(DYNAMIC)], listOf(DYNAMIC)),
  fromJSON: simple([STRING], DYNAMIC),
  concat: variadic("concat", listOf(DYNAMIC)),
  merge: variadic("merge", mapOf(DYNAMIC)),
  assetArchive: simple([mapOf(ASSET)], ARCHIVE),
  pulumiResourceName: simple([ANY_RESOURCE], STRING),
  pulumiResourceType: simple([ANY_RESOURCE], STRING),
  min: minOrMax,
  max: minOrMax,
  after: defineBuiltin(2, 2, ([dependencies, value], _, scope) => bindAfter(dependencies, value, scope)),
  secret: secretOrUnsecret,
  unsecret: secretOrUnsecret,
  range: defineBuiltin(1, 2, (args, call, { reporter }) => {
    const [from, to] = args.length === 2 ? args : [literal(0, call.range), args[0]];
    return lift([coerceOperand(from, INT, reporter), coerceOperand(to, INT, reporter)], (...ends) =>
      builtinCall(call, ends, listOf(INT)),
    );
  }),
  length: defineBuiltin(1, 1, ([value], call, scope) =>
    hasParts(value.type)
      ? applyToParts(value, typeOfParts(value.type), (parts) => builtinCall(call, [assertNonNull(parts)], INT))
      : liftNonNull(value, (known) =>
          primitiveOf(known.type) === "string" || (scope.keepsPlain && isPartial(known.type))
            ? builtinCall(call, [known], INT)
            : withCollection(known, scope, (it) => builtinCall(call, [it], INT)),
        ),
  ),
  entries: defineBuiltin(1, 1, ([value], _, scope) => withCollection(value, scope, entriesOf)),
  element: defineBuiltin(2, 2, ([list, position], call, scope) =>
    lift([coerceOperand(position, INT, scope.reporter)], (at) =>
      ofCollection("list", list, scope, (it) => builtinCall(call, [it, at], elementOf(it.type))),
    ),
  ),
  singleOrNone: defineBuiltin(1, 1, ([list], call, scope) => {
    const type = optionalOf(elementOf(bare(resolved(list.type))));
    if (
      scope.keepsPlain &&
      isPartlyKnown(list.type) &&
      iteratedAs(bare(list.type)) === "list" &&
      hasParts(outputWithParts(type))
    )
      return partOfOutput(list, listOf(DYNAMIC), type, (it) => builtinCall(call, [it], DYNAMIC));
    return lift([list], (known) =>
      ofCollection("list", known, scope, (it) => builtinCall(call, [it], optionalOf(elementOf(it.type)))),
    );
  }),
  lookup: defineBuiltin(2, 3, ([map, name, fallback], call, scope) => {
    const given = [map, coerceOperand(name, STRING, scope.reporter), fallback ?? literal(null, call.range)] as const;
    const isMap = iteratedAs(bare(map.type)) === "map" && (map.type.kind !== "output" || isPartial(given[2].type));
    if (scope.keepsPlain && (isMap || hasParts(map.type)))
      return lift([given[1]], (key) => ofCollection("map", map, scope, (it) => lookUp(it, key, given[2])));
    return lift(given, (known, key, other) =>
      ofCollection("map", known, scope, (it) =>
        builtinCall(call, [it, key, other], commonType([elementOf(it.type), other.type])),
      ),
    );
  }),
  getOutput: defineBuiltin(2, 2, ([stack, name], call, { reporter }) =>
    liftNonNull(stack, (known) =>
      isInvalid(known) ||
      (known.type.kind === "resource" && known.type.schema?.token === "pulumi:pulumi:StackReference")
        ? builtinCall(call, [known, coerceOperand(name, STRING, reporter)], outputOf(DYNAMIC))
        : reporter.error(stack.range, "a stack reference is needed"),
    ),
  ),
  recover: {
    minArgs: 2,
    maxArgs: 2,
    bind({ args: [first, second], range }, scope) {
      const error = parameter("error", STRING);
      const value = first ? asOutput(scope.bind(first)) : literal(null, range);
      const given = second ? scope.with([["error", reference(error, range)]]).bind(second) : value;
      const type = commonType([resolved(value.type), given.type === NULL ? NULL : resolved(given.type)]);
      return {
        kind: "recover",
        value,
        error,
        recovery: coerce(given, type, scope.reporter),
        type: outputOf(type),
        range,
      };
    },
  },
  // Limited, because each alternative can be duplicated in the bound form, which doubles its size.
  try: { minArgs: 1, maxArgs: 10, bind: bindTry },
  can: { minArgs: 1, maxArgs: 1, bind: bindCan },
  invoke: { minArgs: 1, maxArgs: Infinity, bind: bindInvoke },
  call: { minArgs: 2, maxArgs: 3, bind: bindMethodCall },
  resourceExists: { minArgs: 2, maxArgs: 4, bind: bindExists },
};

export function bindCall(call: Call, scope: Scope): Expression {
  const { name, nameRange, args } = call;
  const definition = getOwn(DEFINITIONS, name);
  if (!definition)
    return scope.reporter.unknown(nameRange, `there is no function "${name}"`, name, Object.keys(DEFINITIONS));
  const { minArgs, maxArgs } = definition;
  const takesList = definition === minOrMax || ((name === "concat" || name === "merge") && args.length === 1);
  if (call.expandsFinal && !takesList)
    return scope.reporter.error(call.range, `"${name}" does not take these arguments from a list`);
  if (args.length >= minArgs && args.length <= maxArgs) return definition.bind(call, scope);
  const count =
    minArgs === maxArgs ? minArgs : maxArgs === Infinity ? `at least ${minArgs}` : `${minArgs} to ${maxArgs}`;
  return scope.reporter.error(
    call.range,
    `"${name}" takes ${count} argument${maxArgs === 1 ? "" : "s"}, and is given ${args.length}`,
  );
}
