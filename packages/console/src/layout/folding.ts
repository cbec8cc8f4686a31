// Folds a graph so that it stays readable at any size. A box is a node, or a group of siblings. A closed box stands for
// all that is inside it, and takes over their edges.
import { type Child, treeOf } from "./tree.js";

export interface GraphNode extends Child {
  /** Siblings are grouped by this when there are many. */
  readonly type: string;
  readonly needs?: readonly number[] | undefined;
}

export interface Box {
  /** The same after a reload. */
  readonly key: string;
  /** Unset for a group. */
  readonly node?: number | undefined;
  /** Of a group. */
  readonly label: string;
  readonly inside: readonly Box[];
  /** The number of nodes inside it, at any depth. */
  readonly size: number;
}

export interface Folded {
  readonly boxes: readonly Box[];
  /** For each box, the position of the open one that it is in, or -1. */
  readonly outers: readonly number[];
  /** From a box to one that needs it, or to a child that needs none of its siblings. */
  readonly edges: readonly { readonly from: number; readonly to: number; readonly isNeed: boolean }[];
}

/** Opening a box shows at most this many more. */
const MOST_SIBLINGS = 24;
const MOST_AT_FIRST = 32;

export function boxesOf(nodes: readonly GraphNode[]): Box[] {
  const { roots, children, sizes } = treeOf(nodes);
  const boxes: Box[] = [];
  const grouped = (key: string, members: readonly number[]): Box[] => {
    const own = members.flatMap((member) => boxes[member] ?? []);
    if (own.length <= MOST_SIBLINGS) return own;
    const byType = new Map<string, Box[]>();
    for (const box of own) {
      const type = nodes[box.node ?? -1]?.type ?? "";
      (byType.get(type) ?? byType.set(type, []).get(type))?.push(box);
    }
    const groups = [...byType].flatMap(([type, alike], at) =>
      alike.length === 1 ? alike : group(`${key}t${at}`, type, inRanges(`${key}t${at}`, alike)),
    );
    return inRanges(key, groups);
  };
  for (let node = nodes.length - 1; node >= 0; node--)
    boxes[node] = {
      key: `${node}`,
      node,
      label: "",
      inside: grouped(`${node}`, children[node] ?? []),
      size: sizes[node] ?? 0,
    };
  return grouped("", roots);
}

function group(key: string, label: string, inside: readonly Box[]): Box {
  return {
    key,
    label,
    inside,
    size: inside.reduce((sum, { node, size }) => sum + size + Number(node !== undefined), 0),
  };
}

function inRanges(key: string, boxes: readonly Box[], offset = 0): Box[] {
  if (boxes.length <= MOST_SIBLINGS) return [...boxes];
  const length = Math.max(MOST_SIBLINGS, Math.ceil(boxes.length / MOST_SIBLINGS));
  return Array.from({ length: Math.ceil(boxes.length / length) }, (_, at) => {
    const part = boxes.slice(at * length, (at + 1) * length);
    const first = offset + at * length;
    return group(`${key}r${at}`, `${first + 1} to ${first + part.length}`, inRanges(`${key}r${at}`, part, first));
  });
}

/** Opens whole levels from the top, for as long as the picture stays small. */
export function openAtFirst(roots: readonly Box[]): Set<string> {
  const open = new Set<string>();
  let shown = roots.length;
  for (let level = roots; level.length > 0;) {
    const next = level.flatMap(({ inside }) => inside);
    shown += next.length;
    if (shown > MOST_AT_FIRST) break;
    for (const { key, inside } of level) if (inside.length > 0) open.add(key);
    level = next;
  }
  return open;
}

export function fold(nodes: readonly GraphNode[], roots: readonly Box[], open: ReadonlySet<string>): Folded {
  const boxes: Box[] = [];
  const edges = new Map<string, Folded["edges"][number]>();
  const outers: number[] = [];
  const standsFor: number[] = [];
  const pending = roots.map((box) => ({ box, outer: -1, isShown: true })).reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { box, outer, isShown } = next;
    const at = isShown ? boxes.push(box) - 1 : outer;
    if (isShown) outers.push(outer);
    if (box.node !== undefined) standsFor[box.node] = at;
    for (const inner of box.inside.toReversed())
      pending.push({ box: inner, outer: at, isShown: isShown && open.has(box.key) });
  }
  nodes.forEach(({ needs = [] }, node) => {
    for (const needed of needs) {
      const [from, to] = [standsFor[needed], standsFor[node]];
      if (from !== undefined && to !== undefined && from !== to) edges.set(`${from} ${to}`, { from, to, isNeed: true });
    }
  });
  const needs = [...edges.values()];
  const placed = new Set(
    needs.flatMap(({ from, to }) => (outers[from] === outers[to] || from === outers[to] ? to : [])),
  );
  const children = outers.flatMap((from, to) => (from < 0 || placed.has(to) ? [] : { from, to, isNeed: false }));
  return { boxes, outers, edges: [...needs, ...children] };
}
