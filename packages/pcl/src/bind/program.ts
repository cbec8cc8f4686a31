// Binds the declarations of one folder.
import { type Attribute, type Block, type Comment, MAX_DEPTH } from "@purlin/hcl";
import { invalid, parameter, reference } from "../build.js";
import type { Expression, Variable } from "../model/expression.js";
import type { Node, NodeOf } from "../model/program.js";
import type { Type } from "../model/type.js";
import {
  bare,
  BOOL,
  depthOf,
  DYNAMIC,
  containsOutput,
  HOOK,
  isOptional,
  isPartial,
  listOf,
  mapOf,
  NUMBER,
  objectOf,
  optionalOf,
  outputLike,
  outputOf,
  primitiveOf,
  STRING,
} from "../types.js";
import type { Arguments } from "./arguments.js";
import { coerce } from "./coerce.js";
import { attributeOf, commentsIn, commentsOf, textOf } from "./declarations.js";
import { bindPlain } from "./options.js";
import type { Order } from "./order.js";
import { withOutputsOf } from "./partial.js";
import { plainLocals } from "./plain-locals.js";
import { bindComponent, bindResource, type Callee } from "./registration.js";
import type { Scope } from "./scope.js";
import { isKnownSecret } from "./secrets.js";
import { typeOfLabel } from "./type-labels.js";

const HOOK_ARGUMENTS = objectOf([
  ...["urn", "id", "name", "type"].map((name) => [name, STRING] as const),
  ...["newInputs", "oldInputs", "newOutputs", "oldOutputs"].map((name) => [name, mapOf(DYNAMIC)] as const),
]);

export interface ProgramContext {
  /** How callers pass the component's arguments. Undefined for the root program. */
  readonly given: Arguments | undefined;
  isSecret(key: string): boolean;
  calleeOf(block: Block): Callee | undefined;
}

export function bindNodes({ declarations, deferred }: Order, scope: Scope, context: ProgramContext): Node[] {
  const nodes: Node[] = [];
  const waiting: { attribute: Attribute; variable: Variable; type: Type }[] = [];
  function defer(attribute: Attribute, type: Type): Expression | undefined {
    if (!deferred.has(attribute)) return undefined;
    const variable: Variable = { kind: "deferred", name: attribute.name, type: outputOf(type) };
    nodes.push({ kind: "deferred", variable, range: attribute.range });
    waiting.push({ attribute, variable, type });
    return reference(variable, attribute.value.range);
  }
  function bindBlock(block: Block): Node | undefined {
    if (block.type === "resource" || block.type === "read") return bindResource(block, scope);
    if (block.type === "component") {
      const callee = context.calleeOf(block);
      return callee || block.labels.length === 1 ? bindComponent(block, callee, defer, scope) : undefined;
    }
    const own = { ...commentsOf(block), leading: [...(block.leading ?? []), ...commentsIn(block)] satisfies Comment[] };
    const binder = { config: bindConfig, output: bindOutput, hook: bindHook, pulumi: bindSettings }[block.type];
    const node = binder?.(block, scope, context);
    return node && { ...node, ...own };
  }
  const plain = plainLocals(declarations, (block) => context.calleeOf(block)?.given.plain);
  // Names start out as invalid, so that one in a cycle, or one that fails to bind, causes no further errors.
  for (const { name, range } of declarations) if (name !== undefined) scope.names.set(name, invalid(range));
  for (const { name, item, range } of declarations) {
    const node =
      item.kind === "attribute" ? bindLocal(item, scope.keepingPlain(plain.has(item.name))) : bindBlock(item);
    if (node) nodes.push(node);
    if (node && "variable" in node && name !== undefined) scope.names.set(name, reference(node.variable, range));
  }
  for (const { attribute, variable, type } of waiting) {
    const value = coerce(scope.bind(attribute.value), type, scope.reporter);
    nodes.push({ kind: "resolve", deferred: variable, value, range: attribute.range });
  }
  return nodes;
}

function bindLocal(attribute: Attribute, scope: Scope): Node | undefined {
  const { name, range, nameRange } = attribute;
  const value = scope.bind(attribute.value);
  if (depthOf(value.type) <= MAX_DEPTH)
    return {
      kind: "local",
      variable: { kind: "local", name, type: value.type, isSecret: isKnownSecret(value) },
      value,
      ...commentsOf(attribute),
      range,
    };
  return void scope.reporter.error(nameRange, `this value is nested more than ${MAX_DEPTH} levels deep`);
}

function flagOf(block: Block, name: string, { reporter }: Scope): boolean {
  const value = attributeOf(block, name)?.value;
  if (value && value.kind !== "bool") reporter.error(value.range, `"${name}" has to be true or false`);
  return value?.kind === "bool" && value.value;
}

function bindConfig(block: Block, scope: Scope, context: ProgramContext): NodeOf<"config"> {
  const { reporter } = scope;
  const { given } = context;
  reporter.checkItems(block, ["default", "description", "secret", "nullable", "plain", "recorded", "__logicalName"]);
  const [name = "", label] = [block.labels[0]?.value, block.labels[1]];
  const written = attributeOf(block, "default");
  const bound = written && written.value.kind !== "null" ? scope.bind(written.value) : undefined;
  const guessed = bound && primitiveOf(bare(bound.type));
  const declared = label
    ? typeOfLabel(label, reporter)
    : guessed === "int"
      ? NUMBER
      : guessed
        ? { kind: guessed }
        : DYNAMIC;
  const type = bare(declared);
  const fallback = bound && coerce(bound, isOptional(bound.type) ? optionalOf(type) : type, reporter);
  const mayBeLeftOut = flagOf(block, "nullable", scope) || written !== undefined || declared.kind === "optional";
  const logicalName = (!given && textOf(block, "__logicalName", reporter)) || name;
  const isSecret = flagOf(block, "secret", scope) || context.isSecret(logicalName);
  given?.declared.set(name, type);
  if (flagOf(block, "plain", scope)) given?.plain.add(name);
  if (fallback) given?.add(name, fallback.type);
  const passed = given?.typeOf(name) ?? type;
  const isOutput = isSecret || passed.kind === "output" || (fallback && containsOutput(fallback.type));
  const held = isOutput ? type : bare(passed);
  const mayBeNull = (fallback ? isOptional(fallback.type) : mayBeLeftOut) || (!fallback && isOptional(passed));
  const read = mayBeNull ? optionalOf(held) : held;
  const isRecorded = flagOf(block, "recorded", scope) || !attributeOf(block, "recorded");
  return {
    kind: "config",
    variable: {
      kind: "config",
      name,
      type: isOutput ? outputLike(read, [passed]) : read,
      isSecret: isSecret || given?.secret.has(name) === true,
    },
    type: held,
    isSecret,
    logicalName,
    default: fallback && isPartial(held) ? withOutputsOf(fallback, read) : fallback,
    isOptional: mayBeLeftOut,
    isRecorded: isRecorded && !isSecret && !given?.deferred.has(name),
    range: block.range,
    description: textOf(block, "description", reporter),
  };
}

function bindOutput(block: Block, scope: Scope, { given }: ProgramContext): Node | undefined {
  const { reporter } = scope;
  reporter.checkItems(block, ["value", "plain", "__logicalName"]);
  const [name, label] = block.labels;
  const written = attributeOf(block, "value");
  if (!written || !name) return void reporter.error(block.typeRange, 'an output needs a "value"');
  const wantsPlain = flagOf(block, "plain", scope) && given !== undefined;
  const bound = scope.keepingPlain(wantsPlain).bind(written.value);
  const value = label ? coerce(bound, optionalOf(typeOfLabel(label, reporter)), reporter) : bound;
  const logicalName = (!given && textOf(block, "__logicalName", reporter)) || name.value;
  return {
    kind: "output",
    logicalName,
    value,
    isPlain: wantsPlain && value.type.kind !== "output",
    range: block.range,
  };
}

function bindHook(block: Block, scope: Scope): Node | undefined {
  const { reporter } = scope;
  const [on, name = ""] = block.labels.map(({ value }) => value);
  if (on !== "resource" && on !== "error")
    return void reporter.error(block.labels[0]?.range ?? block.range, 'a hook is for "resource" or for "error"');
  reporter.checkItems(block, ["command", "__logicalName", ...(on === "resource" ? ["onDryRun", "ignoreErrors"] : [])]);
  const written = attributeOf(block, "command");
  if (!written) return void reporter.error(block.typeRange, 'a hook needs a "command"');
  const args = parameter("args", HOOK_ARGUMENTS);
  const flag = (key: string): Expression | undefined => {
    const attribute = attributeOf(block, key);
    return attribute && bindPlain(attribute.value, BOOL, scope);
  };
  return {
    kind: "hook",
    on,
    variable: { kind: "hook", name, type: HOOK },
    args,
    range: block.range,
    logicalName: textOf(block, "__logicalName", reporter) ?? name,
    onDryRun: flag("onDryRun"),
    ignoreErrors: flag("ignoreErrors"),
    command: bindPlain(written.value, listOf(STRING), scope.with([["args", reference(args, block.range)]])),
  };
}

function bindSettings(block: Block, scope: Scope): Node | undefined {
  scope.reporter.checkItems(block, ["requiredVersionRange"]);
  const written = attributeOf(block, "requiredVersionRange");
  return written && { kind: "requireVersion", value: bindPlain(written.value, STRING, scope), range: block.range };
}
