// The built-in functions.
import type { ExpressionOf as SyntaxOf } from "@purlin/hcl";
import { getOwn } from "@purlin/model";
import { asOutput, builtin, isInvalid, lift, literal, opened, parameter, reference } from "../build.js";
import type { BuiltinName, Expression } from "../model/expression.js";
import type { Type } from "../model/type.js";
import {
  ANY_RESOURCE,
  ARCHIVE,
  ASSET,
  commonType,
  DYNAMIC,
  elementOf,
  INT,
  listOf,
  mapOf,
  NULL,
  NUMBER,
  optionalOf,
  outputOf,
  primitiveOf,
  resolved,
  STRING,
} from "../types.js";
import { entriesOf, iteratedAs, withCollection } from "./access.js";
import { bindCan, bindTry } from "./attempts.js";
import { coerce, coerceOperand } from "./coerce.js";
import { bindInvoke, bindMethodCall } from "./invokes.js";
import { areIntegers } from "./operators.js";
import type { Scope } from "./scope.js";

type Call = SyntaxOf<"call">;

interface Definition {
  readonly least: number;
  readonly most: number;
  bind(call: Call, scope: Scope): Expression;
}

type Arguments = readonly [Expression, Expression, ...(Expression | undefined)[]];

/** `make` may count on as many arguments as `least` says. */
function taking(
  least: number,
  most: number,
  make: (args: Arguments, call: Call, scope: Scope) => Expression,
): Definition {
  return {
    least,
    most,
    bind: (call, scope) => make(call.args.map((it) => scope.bind(it)) as unknown as Arguments, call, scope),
  };
}

function made({ name, range }: Call, args: readonly Expression[], type: Type): Expression {
  return builtin(name as BuiltinName, args, type, range);
}

/** One that needs all of its arguments to be known. */
function simple(parameters: readonly Type[], result: Type): Definition {
  return taking(parameters.length, parameters.length, (args, call, { reporter }) => {
    const given = parameters.map((type, at) => {
      const argument = args[at] as Expression;
      return type === DYNAMIC ? argument : coerceOperand(argument, type, reporter);
    });
    return lift(given, (...values) => made(call, values, result));
  });
}

function ofCollection(
  kind: "list" | "map",
  node: Expression,
  scope: Scope,
  make: (it: Expression) => Expression,
): Expression {
  return withCollection(node, scope, (collection) =>
    (iteratedAs(collection.type) ?? kind) === kind
      ? make(collection)
      : scope.reporter.error(node.range, `a ${kind} is needed`),
  );
}

const extreme = taking(1, Infinity, (args, call, { reporter }) => {
  const { expandsFinal } = call;
  const given = (args as readonly Expression[]).map((argument, at) =>
    coerceOperand(argument, expandsFinal && at === args.length - 1 ? listOf(NUMBER) : NUMBER, reporter),
  );
  return lift(given, (...values) => {
    const numbers = values.map((value) => (iteratedAs(value.type) ? { ...value, type: elementOf(value.type) } : value));
    return { ...made(call, values, areIntegers(...numbers) ? INT : NUMBER), expandsFinal };
  });
});

/** The elements of the result are dynamic, since those of the arguments need have nothing in common. */
function combining(result: Type): Definition {
  return taking(1, Infinity, (args, call) =>
    lift(args as readonly Expression[], (...values) => made(call, values, result)),
  );
}

const marking = taking(1, 1, ([value], call) => made(call, [value], outputOf(value.type)));

const DEFINITIONS: Readonly<Record<Exclude<BuiltinName, "resources"> | "invoke" | "call" | "recover", Definition>> = {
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
  fromJSON: simple([STRING], DYNAMIC),
  concat: combining(listOf(DYNAMIC)),
  merge: combining(mapOf(DYNAMIC)),
  assetArchive: simple([mapOf(ASSET)], ARCHIVE),
  pulumiResourceName: simple([ANY_RESOURCE], STRING),
  pulumiResourceType: simple([ANY_RESOURCE], STRING),
  min: extreme,
  max: extreme,
  secret: marking,
  unsecret: marking,
  range: taking(1, 2, (args, call, { reporter }) => {
    const [from, to] = args.length === 2 ? args : [literal(0, call.range), args[0]];
    return lift([coerceOperand(from, INT, reporter), coerceOperand(to, INT, reporter)], (...ends) =>
      made(call, ends, listOf(INT)),
    );
  }),
  length: taking(1, 1, ([value], call, scope) =>
    opened(value, (known) =>
      primitiveOf(known.type) === "string"
        ? made(call, [known], INT)
        : withCollection(known, scope, (it) => made(call, [it], INT)),
    ),
  ),
  entries: taking(1, 1, ([value], _, scope) => withCollection(value, scope, entriesOf)),
  element: taking(2, 2, ([list, position], call, scope) =>
    lift([coerceOperand(position, INT, scope.reporter)], (at) =>
      ofCollection("list", list, scope, (it) => made(call, [it, at], elementOf(it.type))),
    ),
  ),
  singleOrNone: taking(1, 1, ([list], call, scope) =>
    lift([list], (known) =>
      ofCollection("list", known, scope, (it) => made(call, [it], optionalOf(elementOf(it.type)))),
    ),
  ),
  lookup: taking(2, 3, ([map, name, fallback], call, scope) =>
    lift(
      [map, coerceOperand(name, STRING, scope.reporter), fallback ?? literal(null, call.range)],
      (known, key, other) =>
        ofCollection("map", known, scope, (it) =>
          made(call, [it, key, other], commonType([elementOf(it.type), other.type])),
        ),
    ),
  ),
  getOutput: taking(2, 2, ([stack, name], call, { reporter }) =>
    opened(stack, (known) =>
      isInvalid(known) ||
      (known.type.kind === "resource" && known.type.schema?.token === "pulumi:pulumi:StackReference")
        ? made(call, [known, coerceOperand(name, STRING, reporter)], outputOf(DYNAMIC))
        : reporter.error(stack.range, "a stack reference is needed"),
    ),
  ),
  recover: {
    least: 2,
    most: 2,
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
  // Each alternative may be written twice into the one before it.
  try: { least: 1, most: 10, bind: bindTry },
  can: { least: 1, most: 1, bind: bindCan },
  invoke: { least: 1, most: Infinity, bind: bindInvoke },
  call: { least: 2, most: 3, bind: bindMethodCall },
};

export function bindCall(call: Call, scope: Scope): Expression {
  const { name, nameRange, args } = call;
  const definition = getOwn(DEFINITIONS, name);
  if (!definition)
    return scope.reporter.unknown(nameRange, `there is no function "${name}"`, name, Object.keys(DEFINITIONS));
  const { least, most } = definition;
  if (call.expandsFinal && definition !== extreme)
    return scope.reporter.error(call.range, 'only "min" and "max" take their arguments from a list');
  if (args.length >= least && args.length <= most) return definition.bind(call, scope);
  const count = least === most ? least : most === Infinity ? `at least ${least}` : `${least} to ${most}`;
  return scope.reporter.error(
    call.range,
    `"${name}" takes ${count} argument${most === 1 ? "" : "s"}, and is given ${args.length}`,
  );
}
