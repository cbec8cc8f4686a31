// `moved` blocks, which become aliases.
import { type Block, build, type Expression, printExpression } from "@purlin/hcl";
import { componentToken } from "@purlin/pcl";
import {
  type Address,
  blocksIn,
  labelOf,
  type Module,
  type Move,
  moveOf,
  namePartsOf,
  type Step,
  stepsOf,
} from "@purlin/terraform-config";
import { joined, text } from "../expressions/code.js";
import type { Context } from "./context.js";

function lastOf(address: Address): Step {
  return stepsOf(address).at(-1) as Step;
}

/** Returns the module calls that lead to the module in which an address is declared. */
function pathOf(address: Address): Step[] {
  return stepsOf(address).slice(0, -1);
}

function describe(steps: readonly Step[]): string {
  return namePartsOf(steps)
    .map((part) => printExpression(part))
    .join();
}

export function moduleAt(start: Module, path: readonly Step[]): Module | undefined {
  return path.reduce<Module | undefined>((module, { name }) => module?.callees.get(name), start);
}

/** Whether a move can be an alias. It must keep the type, and only the root module can move things between modules. */
function canBeAlias({ from, to }: Move, isRoot: boolean): boolean {
  return from.resource?.type === to.resource?.type && (isRoot || pathOf(from).length + pathOf(to).length === 0);
}

export function checkMove(block: Block, { reporter, isRoot }: Context): void {
  const move = moveOf(block, reporter);
  if (move && !canBeAlias(move, isRoot))
    reporter.warn(
      block.typeRange,
      "this move is not carried over",
      "Apply it with Terraform before the state is imported.",
    );
}

function withKey(address: Address, key: Expression | undefined): Address {
  const { modules, resource } = address;
  if (!key || lastOf(address).key) return address;
  return resource
    ? { modules, resource: { ...resource, key } }
    : { modules: [...pathOf(address), { ...lastOf(address), key }] };
}

/** Combines two moves into one, if the second starts where the first ends. */
function chained(first: Move, second: Move): Move | undefined {
  const end = first.to;
  const start = second.from;
  const whole = (address: Address): string => describe([...pathOf(address), { name: lastOf(address).name }]);
  if (end.resource?.type !== start.resource?.type || whole(end) !== whole(start)) return undefined;
  if (describe(stepsOf(end)) === describe(stepsOf(start))) return { ...first, to: second.to };
  const movesAll = ({ from, to }: Move): boolean => !lastOf(from).key && !lastOf(to).key;
  if (movesAll(second)) return { ...first, to: withKey(second.to, lastOf(end).key) };
  return movesAll(first) ? { ...second, from: withKey(first.from, lastOf(start).key) } : undefined;
}

const known = new WeakMap<Module, readonly Move[]>();

function movesIn(module: Module, isRoot: boolean): readonly Move[] {
  const found = known.get(module);
  if (found) return found;
  const written = blocksIn(module, "moved")
    .flatMap((block) => moveOf(block) ?? [])
    .filter((it) => canBeAlias(it, isRoot));
  const identity = ({ from, to }: Move): string =>
    [from.resource?.type, ...[from, to].map(stepsOf).map(describe)].join(" ");
  const all = new Map(written.map((move) => [identity(move), move]));
  for (const first of all.values())
    for (const longer of written.flatMap((second) => chained(first, second) ?? [])) all.set(identity(longer), longer);
  known.set(module, [...all.values()]);
  return [...all.values()];
}

/** The name of an instance in the stack. */
export function instanceName(block: Block, key: Expression | undefined, context: Context): Expression {
  const own = namePartsOf([{ name: labelOf(block), key }]);
  return joined(context.isRoot ? own : [context.inherit("instanceName"), ...own], "-");
}

/** Returns the aliases of a resource or a module call. `token` is its type, and `key` its instance key. */
export function aliasesOf(block: Block, token: string, key: Expression | undefined, context: Context): Expression[] {
  const { module, isRoot, pass } = context;
  const type = block.type === "module" ? undefined : labelOf(block, 0);
  const endsHere = (start: Module) => (move: Move) =>
    move.to.resource?.type === type &&
    lastOf(move.to).name === labelOf(block) &&
    moduleAt(start, pathOf(move.to)) === module;
  const own = movesIn(module, isRoot).filter(endsHere(module));
  const inbound = isRoot ? [] : movesIn(pass.root, true).filter(endsHere(pass.root));
  return [...own, ...inbound].map((move) => {
    const prefix = isRoot || inbound.includes(move) ? [] : [context.inherit("instanceName")];
    const keepsKey = !lastOf(move.from).key && !lastOf(move.to).key;
    const nameAt = (address: Address): Expression =>
      joined([...prefix, ...namePartsOf(stepsOf(keepsKey ? withKey(address, key) : address))], "-");
    const current = instanceName(block, key, context);
    const isForAll = !inbound.includes(move) && !lastOf(move.to).key;
    // An instance that the move does not apply to gets its current name as the alias, which has no effect.
    const name = isForAll
      ? nameAt(move.from)
      : build.conditional(build.binary(current, "==", nameAt(move.to)), nameAt(move.from), current);
    const [before, after] = [move.from, move.to].map((address) => parentTypes(pathOf(address), context));
    if (before === after) return build.object([["name", name]]);
    const stack = [build.literal("urn:pulumi:"), build.call("stack"), build.literal("::"), build.call("project")];
    return text([...stack, build.literal(`::${before}${token}::`), name]);
  });
}

/**
 * Returns the parent types for a URN. The type of a removed module call is a guess, but imports match by name alone.
 */
function parentTypes(path: readonly Step[], { pass }: Context): string {
  const types = path.map(({ name }, at) => {
    const module = moduleAt(pass.root, path.slice(0, at + 1));
    return `${componentToken(module ? pass.folderOf(module) : name)}$`;
  });
  return types.join("");
}
