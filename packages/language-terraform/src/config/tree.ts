// The tree of module calls, before `count` and `for_each` have made instances of them.
import { didYouMean, type Expression, NOWHERE } from "@purlin/hcl";
import { type Module, type Reporter, sourceOf } from "@purlin/terraform-config";
import type { Description } from "../providers/types.js";
import type { Step } from "./addresses.js";
import type { Call } from "./blocks.js";
import { define, type Definition } from "./definition.js";

/** The largest public configurations have a few hundred. */
const MAX_CALLS = 20_000;

export interface ModuleNode {
  readonly definition: Definition;
  readonly caller: { readonly node: ModuleNode; readonly call: Call } | undefined;
  /** The names of the calls that lead here. */
  readonly path: readonly string[];
  readonly children: Map<string, ModuleNode>;
  /** The keys of the resources with `create_before_destroy`, and of all that those depend on. */
  readonly createdFirst: Set<string>;
}

/** Returns the nodes, with the root first. `modules` has the root last. */
export function buildTree(
  modules: readonly Module[],
  descriptions: ReadonlyMap<string, Description>,
  reporter: Reporter,
): ModuleNode[] {
  const definitions = new Map(modules.map((module) => [module, define(module, descriptions, reporter)]));
  const nodes: ModuleNode[] = [];
  function add(module: Module, caller: ModuleNode["caller"]): void {
    const path = caller ? [...caller.node.path, caller.call.name] : [];
    const node = {
      definition: definitions.get(module) as Definition,
      caller,
      path,
      children: new Map(),
      createdFirst: new Set<string>(),
    };
    caller?.node.children.set(caller.call.name, node);
    if (caller) checkArguments(caller.call, node.definition, reporter);
    nodes.push(node);
  }
  add(modules.at(-1) as Module, undefined);
  for (const node of nodes) {
    if (nodes.length > MAX_CALLS)
      return reporter.error(NOWHERE, `the configuration has more than ${MAX_CALLS} module calls`) ?? [];
    for (const [name, call] of node.definition.calls) {
      const callee = node.definition.module.callees.get(name);
      if (callee) add(callee, { node, call });
    }
  }
  return nodes;
}

function checkArguments({ block, arguments: given }: Call, { inputs, module }: Definition, reporter: Reporter): void {
  for (const { name, nameRange } of given.values())
    if (!module.declarations.has(`var.${name}`))
      reporter.error(nameRange, `the module has no variable "${name}"`, didYouMean(name, inputs.keys()));
  for (const [name, { fallback }] of inputs)
    if (fallback === undefined && !given.has(name)) reporter.error(block.typeRange, `the module needs "${name}"`);
}

export function nodeAt(start: ModuleNode, path: readonly Step[]): ModuleNode | undefined {
  return path.reduce<ModuleNode | undefined>((node, { name }) => node?.children.get(name), start);
}

/** Where a provider's configuration comes from. `node` is the root if no module declares it. */
export interface ProviderOrigin {
  readonly node: ModuleNode;
  readonly name: string;
  readonly isDeclared: boolean;
  /** The keys that the calls on the way give it, each with the module that is called. */
  readonly keys: readonly { readonly callee: ModuleNode; readonly key: Expression }[];
}

/** Follows a name such as `aws.west` up the calls, to the module that configures that provider. */
export function findProvider(node: ModuleNode, name: string): ProviderOrigin {
  const { definition, caller } = node;
  const passed = caller?.call.providers.get(name);
  const own = definition.providers.get(name);
  // In a module, a block with nothing but an alias is an old way to say that the caller passes that provider.
  if (own && !(passed && own.block.body.items.length === 0)) return { node, name, isDeclared: true, keys: [] };
  if (!caller || (!passed && name.includes("."))) return { node, name, isDeclared: false, keys: [] };
  const origin = findProvider(
    caller.node,
    passed?.name ?? localNameIn(caller.node.definition.module, sourceOf(definition.module, name), name),
  );
  return passed?.key ? { ...origin, keys: [...origin.keys, { callee: node, key: passed.key }] } : origin;
}

/** A provider is inherited by its source, whatever each module calls it. */
function localNameIn(module: Module, source: string, preferred: string): string {
  const names = [preferred, ...module.requirements.keys(), source.slice(source.lastIndexOf("/") + 1)];
  return names.find((name) => sourceOf(module, name) === source) ?? source;
}
