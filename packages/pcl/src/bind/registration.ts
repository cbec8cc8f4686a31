// Binds the blocks `resource`, `read` and `component`.
import { type Attribute, attributesOf, type Block, type Range } from "@purlin/hcl";
import { getOwn } from "@purlin/model";
import type { Resource } from "@purlin/schema";
import { builtin, invalid, parameter, record, reference } from "../build.js";
import type { Expression, Input, Variable } from "../model/expression.js";
import type { Node, Program, Registration, Repeat, ResourceOptions } from "../model/program.js";
import type { Type } from "../model/type.js";
import {
  ANY_RESOURCE,
  bare,
  elementOf,
  hasParts,
  INT,
  isPartial,
  listOf,
  mapOf,
  optionalOf,
  outputOf,
  primitiveOf,
  resolved,
  STRING,
} from "../types.js";
import { iteratedAs, withCollection } from "./access.js";
import type { Arguments } from "./arguments.js";
import { checkInputs, coerceOperand, type GivenInput } from "./coerce.js";
import { attributeOf, commentsIn, commentsOf, optionsBlockOf, textOf } from "./declarations.js";
import { componentToken } from "./folders.js";
import { iterate } from "./loops.js";
import { bindOptions, OPTION_NAMES } from "./options.js";
import { withOutputsOf } from "./partial.js";
import { keepingParts, typeOfParts } from "./parts.js";
import type { Scope } from "./scope.js";
import { isKnownSecret } from "./secrets.js";

export interface Callee {
  readonly program: Program;
  readonly given: Arguments;
}

interface BlockRules {
  readonly kind: "resource" | "component";
  readonly type: Type;
  /** The attributes that are not inputs. */
  readonly own: readonly string[];
  properties(): readonly string[] | undefined;
  inputs(given: readonly GivenInput[], scope: Scope): Input[];
  deferredFor?(attribute: Attribute): Expression | undefined;
  /** The inputs that are declared `plain`. */
  readonly plain?: ReadonlySet<string> | undefined;
}

/** The options that do not apply to each kind of resource. */
const UNSUPPORTED_OPTIONS: Readonly<Record<string, readonly string[]>> = {
  component: ["import", "deleteBeforeReplace", "additionalSecretOutputs", "envVarMappings"],
  custom: ["providers", "envVarMappings"],
  provider: ["providers", "provider"],
};

export function bindResource(block: Block, scope: Scope): Node | undefined {
  const [name, token] = block.labels;
  const schema = token && scope.packages.resource(token.value, token.range, scope.reporter);
  if (!schema || !name) {
    // Bind the inputs anyway, to report their errors in the same run.
    for (const { value } of attributesOf(block.body)) scope.with([["range", invalid(value.range)]]).bind(value);
    return undefined;
  }
  const isRead = block.type === "read";
  const written = isRead ? attributeOf(block, "id") : undefined;
  if (isRead && (!written || schema.kind !== "custom"))
    scope.reporter.error(name.range, written ? `${schema.token} cannot be read` : '"read" needs an "id"');
  const declared = isRead ? (schema.state ?? []).map((it) => ({ ...it, required: false })) : schema.inputs;
  let id: Expression | undefined;
  const registration = bindRegistration(block, schema.kind, scope, {
    kind: "resource",
    type: { kind: "resource", schema },
    own: isRead ? ["id"] : [],
    properties: () => propertiesOf(schema),
    inputs(given, inner) {
      id = written && coerceOperand(inner.bind(written.value), STRING, scope.reporter);
      return checkInputs(given, declared, schema.token, name.range, scope.reporter);
    },
  });
  return { kind: "resource", schema, id, ...registration, ...commentsOf(block), range: block.range };
}

function propertiesOf({ inputs, outputs }: Resource): string[] {
  return [...inputs, ...outputs].map(({ name }) => name);
}

export function bindComponent(
  block: Block,
  callee: Callee | undefined,
  deferred: (attribute: Attribute, type: Type) => Expression | undefined,
  scope: Scope,
): Node {
  const { reporter } = scope;
  const range = block.labels[0]?.range ?? block.range;
  const token = callee ? componentToken(callee.program.path) : textOf(block, "token", reporter);
  if (!token)
    reporter.error(
      range,
      'a component needs a folder, or a "token"',
      'Write it like: component "name" "./folder" { … }',
    );
  const configs = callee?.program.nodes.filter((node) => node.kind === "config") ?? [];
  const types = new Map(
    configs.map(({ logicalName, isOptional, type }) => {
      const declared = callee?.given.declared.get(logicalName) ?? type;
      return [logicalName, isOptional ? optionalOf(declared) : declared];
    }),
  );
  const registration = bindRegistration(block, "component", scope, {
    kind: "component",
    type: callee ? { kind: "component", program: callee.program } : ANY_RESOURCE,
    own: callee ? [] : ["token"],
    properties: () => undefined,
    plain: callee?.given.plain,
    deferredFor: (attribute) => deferred(attribute, types.get(attribute.name) ?? STRING),
    inputs(given) {
      if (!callee) return [...given];
      // `any` has no optional form, so an omitted optional argument of that type is dropped from the declarations.
      const declared = new Map(
        [...types].filter(([name]) => given.some((it) => it.name === name) || !isOptionalAny(name)),
      );
      const inputs = checkInputs(given, declared, `the component ${callee.program.name}`, range, reporter);
      for (const { name, value } of inputs) {
        if (value.kind === "reference" && value.variable.kind === "deferred") callee.given.deferred.add(name);
        if (isKnownSecret(value)) callee.given.secret.add(name);
        callee.given.add(name, value.type);
      }
      return inputs.flatMap((input) => {
        const type = configs.find(({ logicalName }) => logicalName === input.name)?.variable.type;
        if (input.value.type.kind === "null") return [];
        return type && isPartial(type) ? { ...input, value: withOutputsOf(input.value, optionalOf(type)) } : input;
      });
    },
  });
  function isOptionalAny(name: string): boolean {
    return configs.some((it) => it.logicalName === name && it.isOptional) && types.get(name)?.kind === "dynamic";
  }
  return {
    kind: "component",
    program: callee?.program,
    token: token ?? "",
    ...registration,
    ...commentsOf(block),
    range: block.range,
  };
}

function bindRegistration(block: Block, kind: string, outer: Scope, rules: BlockRules): Registration {
  const { reporter } = outer;
  const options = optionsBlockOf(block);
  reporter.checkItems(block, undefined, ["options"]);
  if (options)
    reporter.checkItems(
      options,
      OPTION_NAMES.filter((name) => !getOwn(UNSUPPORTED_OPTIONS, kind)?.includes(name)),
    );
  const written = attributeOf(options, "range");
  const collection = written && outer.keepingPlain().bind(written.value);
  const repeat = collection && bindRepeat(collection, outer.keepingPlain());
  const scope = rangeScope(outer, repeat, block.range, repeat?.isSecret);
  // Options have to be plain. Only `replacementTrigger` can hold a secret.
  const bindOption = (option: Attribute): ResourceOptions =>
    bindOptions(
      [option],
      () => rules.properties(),
      option.name === "replacementTrigger" ? scope : rangeScope(outer, repeat, block.range),
    );
  const given = attributesOf(block.body)
    .filter(({ name }) => name !== "__logicalName" && !rules.own.includes(name))
    .flatMap((it) => (rules.kind === "resource" && it.name === "_" ? quotedAttributes(it, outer) : it))
    .map((it) => ({
      ...commentsOf(it),
      name: it.name,
      nameRange: it.nameRange,
      value: rules.deferredFor?.(it) ?? scope.keepingPlain(rules.plain?.has(it.name) ?? false).bind(it.value),
    }));
  const repeated = given.find(({ name }, at) => given.findIndex((other) => other.name === name) < at);
  if (repeated) reporter.error(repeated.nameRange, `the input "${repeated.name}" is given twice`);
  const name = block.labels[0]?.value ?? "";
  const variable: Variable = { kind: rules.kind, name, type: repeatedType(rules.type, repeat) };
  return {
    variable,
    repeat,
    logicalName: textOf(block, "__logicalName", reporter) ?? name,
    inputs: rules.inputs(given, scope),
    options: (options ? attributesOf(options.body) : []).reduce((all, it) => ({ ...all, ...bindOption(it) }), {}),
    dangling: [
      ...(options ? [...(options.leading ?? []), ...commentsIn(options)] : []),
      ...(block.body.dangling ?? []),
    ],
  };
}

/** The inputs under `_`, which is where those go whose names are not identifiers. */
function quotedAttributes(attribute: Attribute, { reporter }: Scope): Attribute[] {
  const { value } = attribute;
  if (value.kind !== "object") reporter.error(value.range, 'the inputs under "_" have to be written out, in braces');
  return (value.kind === "object" ? value.items : []).flatMap(({ key, ...item }) => {
    if (key.kind === "string")
      return { kind: "attribute", ...item, name: key.value, nameRange: key.range, range: key.range } as const;
    reporter.error(key.range, "the name of an input has to be a string in quotes");
    return [];
  });
}

/**
 * Adds the variable `range`. The resources of a secret collection are created inside an `apply`, where its elements are
 * plain values, so `isSecret` marks `range.value` as secret again.
 */
function rangeScope(outer: Scope, repeat: Repeat | undefined, range: Range, isSecret = false): Scope {
  if (!repeat || repeat.over === "bool") return outer;
  const element = reference(repeat.value, range);
  const value = isSecret ? builtin("secret", [element], outputOf(element.type), range) : element;
  return outer.with([["range", record({ key: reference(repeat.key, range), value }, range)]]);
}

function bindRepeat(given: Expression, scope: Scope): Repeat {
  const { range } = given;
  const primitive = primitiveOf(bare(given.type));
  if (primitive) {
    const index = parameter("i", INT);
    const collection = coerceOperand(given, primitive === "bool" ? { kind: "bool" } : INT, scope.reporter);
    return { over: primitive === "bool" ? "bool" : "count", collection, isSecret: false, key: index, value: index };
  }
  const byKeys = (value: Expression): Expression =>
    iterate(value, { valueName: "value", range, body: (key, item) => ({ key, value: item }) }, scope);
  const collection = keepingParts(
    hasParts(given.type) && !iteratedAs(bare(given.type))
      ? byKeys(given)
      : withCollection(given, scope, (value) => (iteratedAs(value.type) ? value : byKeys(value))),
  );
  const held = hasParts(collection.type) ? typeOfParts(collection.type) : collection.type;
  const type = bare(held.kind === "output" ? resolved(held) : held);
  const over = iteratedAs(type) ?? "list";
  return {
    over,
    collection,
    isSecret: held.kind === "output" && isKnownSecret(collection),
    key: over === "list" ? parameter("i", INT) : parameter("key", STRING),
    value: parameter("value", elementOf(type)),
  };
}

function repeatedType(one: Type, repeat: Repeat | undefined): Type {
  if (!repeat) return one;
  const many = { bool: optionalOf, count: listOf, list: listOf, map: mapOf }[repeat.over](one);
  return repeat.collection.type.kind === "output" ? outputOf(many) : many;
}
