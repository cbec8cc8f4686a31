// The blocks `resource`, `read` and `component`.
import { type Attribute, attributesOf, type Block } from "@purlin/hcl";
import { getOwn } from "@purlin/model";
import type { Resource } from "@purlin/schema";
import { invalid, parameter, record, reference } from "../build.js";
import type { Expression, Input, Variable } from "../model/expression.js";
import type { Node, Program, Registration, Repeat } from "../model/program.js";
import type { Type } from "../model/type.js";
import {
  ANY_RESOURCE,
  bare,
  elementOf,
  holdsOutput,
  INT,
  listOf,
  mapOf,
  optionalOf,
  outputOf,
  primitiveOf,
  resolved,
  STRING,
} from "../types.js";
import { iterate, iteratedAs, withCollection } from "./access.js";
import { checkInputs, coerceOperand, type GivenInput } from "./coerce.js";
import { attributeOf, commentsIn, commentsOf, optionsBlockOf, textOf } from "./declarations.js";
import { componentToken } from "./folders.js";
import { bindOptions, OPTION_NAMES } from "./options.js";
import type { Scope } from "./scope.js";

/** How the callers of a component give each of its arguments, by name. */
export type Arguments = Map<string, "output" | "deferred">;

export interface Callee {
  readonly program: Program;
  readonly given: Arguments;
}

interface Shape {
  readonly kind: "resource" | "component";
  readonly type: Type;
  /** The attributes that are no inputs. */
  readonly own: readonly string[];
  properties(): readonly string[] | undefined;
  inputs(given: readonly GivenInput[], scope: Scope): Input[];
  deferredFor?(attribute: Attribute): Expression | undefined;
}

/** Options that mean nothing to one kind of block. */
const NOT_FOR: Readonly<Record<string, readonly string[]>> = {
  component: ["import", "deleteBeforeReplace", "additionalSecretOutputs", "envVarMappings"],
  custom: ["providers", "envVarMappings"],
  provider: ["providers", "provider"],
};

export function bindResource(block: Block, scope: Scope): Node | undefined {
  const [name, token] = block.labels;
  const schema = token && scope.packages.resource(token.value, token.range, scope.reporter);
  if (!schema || !name) {
    // Its inputs may have mistakes of their own.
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
  const types = new Map(configs.map((it) => [it.logicalName, it.isOptional ? optionalOf(it.type) : it.type]));
  const registration = bindRegistration(block, "component", scope, {
    kind: "component",
    type: callee ? { kind: "component", program: callee.program } : ANY_RESOURCE,
    own: callee ? [] : ["token"],
    properties: () => undefined,
    deferredFor: (attribute) => deferred(attribute, types.get(attribute.name) ?? STRING),
    inputs(given) {
      if (!callee) return [...given];
      // An argument of the type `any` may be left out only if it has a default.
      const declared = new Map(
        [...types].filter(([name]) => given.some((it) => it.name === name) || !isOptionalAny(name)),
      );
      const inputs = checkInputs(given, declared, `the component ${callee.program.name}`, range, reporter);
      for (const { name, value } of inputs) {
        if (value.kind === "reference" && value.variable.kind === "deferred") callee.given.set(name, "deferred");
        else if (holdsOutput(value.type) && !callee.given.has(name)) callee.given.set(name, "output");
      }
      return inputs.filter(({ value }) => value.type.kind !== "null");
    },
  });
  function isOptionalAny(name: string): boolean {
    return configs.some((it) => it.logicalName === name && it.isOptional && it.type.kind === "dynamic");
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

function bindRegistration(block: Block, kind: string, outer: Scope, shape: Shape): Registration {
  const { reporter } = outer;
  const options = optionsBlockOf(block);
  reporter.checkItems(block, undefined, ["options"]);
  if (options)
    reporter.checkItems(
      options,
      OPTION_NAMES.filter((name) => !getOwn(NOT_FOR, kind)?.includes(name)),
    );
  const written = attributeOf(options, "range");
  const repeat = written && bindRepeat(outer.bind(written.value), outer);
  const counter = (from: Repeat): Expression =>
    record({ key: reference(from.key, block.range), value: reference(from.value, block.range) }, block.range);
  const scope = repeat && repeat.over !== "bool" ? outer.with([["range", counter(repeat)]]) : outer;
  const given = attributesOf(block.body)
    .filter(({ name }) => name !== "__logicalName" && !shape.own.includes(name))
    .map((it) => ({
      ...commentsOf(it),
      name: it.name,
      nameRange: it.nameRange,
      value: shape.deferredFor?.(it) ?? scope.bind(it.value),
    }));
  const name = block.labels[0]?.value ?? "";
  const variable: Variable = { kind: shape.kind, name, type: repeatedType(shape.type, repeat) };
  return {
    variable,
    repeat,
    logicalName: textOf(block, "__logicalName", reporter) ?? name,
    inputs: shape.inputs(given, scope),
    options: bindOptions(options ? attributesOf(options.body) : [], () => shape.properties(), scope),
    dangling: [
      ...(options ? [...(options.leading ?? []), ...commentsIn(options)] : []),
      ...(block.body.dangling ?? []),
    ],
  };
}

function bindRepeat(given: Expression, scope: Scope): Repeat {
  const { range } = given;
  const primitive = primitiveOf(bare(given.type));
  if (primitive) {
    const index = parameter("i", INT);
    const collection = coerceOperand(given, primitive === "bool" ? { kind: "bool" } : INT, scope.reporter);
    return { over: primitive === "bool" ? "bool" : "count", collection, key: index, value: index };
  }
  const collection = withCollection(given, scope, (value) =>
    iteratedAs(value.type)
      ? value
      : iterate(value, { valueName: "value", range, body: (key, item) => ({ key, value: item }) }, scope),
  );
  const type = collection.type.kind === "output" ? resolved(collection.type) : collection.type;
  const over = iteratedAs(type) ?? "list";
  return {
    over,
    collection,
    key: over === "list" ? parameter("i", INT) : parameter("key", STRING),
    value: parameter("value", elementOf(type)),
  };
}

function repeatedType(one: Type, repeat: Repeat | undefined): Type {
  if (!repeat) return one;
  const many = { bool: optionalOf, count: listOf, list: listOf, map: mapOf }[repeat.over](one);
  return repeat.collection.type.kind === "output" ? outputOf(many) : many;
}
