// `moved` blocks, which become aliases, and `removed` blocks.
import type { Range } from "@purlin/hcl";
import { type Move, stepsOf } from "@purlin/terraform-config";
import { type Address, formatAddress, type Step } from "../config/addresses.js";
import { type ModuleNode, nodeAt } from "../config/tree.js";
import { refuse } from "../errors.js";
import { findResources, urnOf } from "./names.js";
import type { Session } from "./session.js";

/** Moves that lead in a circle would give addresses without end. */
const MAX_EARLIER_ADDRESSES = 1000;

/** If a move leads to `address`, returns where that was. Both are relative to the module that has the move. */
function undo({ from, to }: Pick<Move<Address>, "from" | "to">, address: Address): Address | undefined {
  const [target, steps, earlier] = [stepsOf(to), to.resource ? stepsOf(address) : address.modules, stepsOf(from)];
  if (to.resource && (to.resource.type !== address.resource?.type || target.length !== steps.length)) return undefined;
  const last = target.length - 1;
  const keepsKey = target[last]?.key === undefined && earlier.at(-1)?.key === undefined;
  const matches = target.every(
    ({ name, key }, at) => steps[at]?.name === name && (steps[at].key === key || (keepsKey && at === last)),
  );
  if (!matches) return undefined;
  const withKey = <T extends Step>(step: T): T => (keepsKey ? { ...step, key: steps[last]?.key } : step);
  if (from.resource) return { modules: from.modules, resource: withKey(from.resource) };
  const modules = [...from.modules.slice(0, -1), withKey(from.modules.at(-1) as Step), ...steps.slice(target.length)];
  return { modules, resource: address.resource };
}

/** Follows the moves of each module above an address by one step, back or forwards. */
function step(root: ModuleNode, address: Address, isForwards = false): { address: Address; range: Range }[] {
  return [...address.modules, undefined].flatMap((_, depth) => {
    const above = address.modules.slice(0, depth);
    return (nodeAt(root, above)?.definition.moves ?? []).flatMap(({ from, to, range }) => {
      const found = undo(isForwards ? { from: to, to: from } : { from, to }, {
        ...address,
        modules: address.modules.slice(depth),
      });
      return found ? { address: { ...found, modules: [...above, ...found.modules] }, range } : [];
    });
  });
}

/** Adding `count` to a block keeps its object as the first instance, and removing it keeps that one. */
function implied(root: ModuleNode, address: Address): Address[] {
  const other = <T extends Step>(each: T): T[] =>
    each.key === undefined ? [{ ...each, key: 0 }] : each.key === 0 ? [{ ...each, key: undefined }] : [];
  const { modules, resource } = address;
  return [
    ...(resource ? other(resource).map((changed) => ({ modules, resource: changed })) : []),
    ...modules.flatMap((each, at) => other(each).map((changed) => ({ modules: modules.with(at, changed), resource }))),
  ].filter((earlier) => step(root, earlier, true).length === 0);
}

/** Returns the URNs that a resource or a module may have had. `type` is the token of the resource. */
export function aliasesOf(session: Session, address: Address, type?: string): string[] {
  const { root } = session.options.configuration;
  const found = new Map([[formatAddress(address), address]]);
  for (const later of found.values())
    for (const { address: earlier, range } of step(root, later)) {
      if (found.size > MAX_EARLIER_ADDRESSES) refuse(range, "these moves lead in a circle");
      found.set(formatAddress(earlier), earlier);
    }
  const sameType = [...found.values()].filter(({ resource }) => resource?.type === address.resource?.type);
  const all = new Set([...sameType, ...implied(root, address)].map((each) => urnOf(session, each, type)));
  all.delete(urnOf(session, address, type));
  return [...all];
}

/** Applies the `removed` blocks, and refuses moves that would replace an object. It runs before anything is declared. */
export async function applyRemovals(session: Session): Promise<void> {
  for (const { path, definition } of session.options.configuration.nodes) {
    const within = (address: Address): Address => ({
      ...address,
      modules: [...path.map((name) => ({ name })), ...address.modules],
    });
    for (const { from, to, range } of definition.moves)
      if (from.resource?.type !== to.resource?.type && (await findResources(session, within(from))).length > 0)
        refuse(
          range,
          "a move to another type of resource is not supported",
          'Replace it with a "removed" block and an "import" block.',
        );
    for (const address of definition.forgotten)
      await session.support.retain({ urns: await findResources(session, within(address)) }, session.call);
  }
}
