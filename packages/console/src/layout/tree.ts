// Trees whose nodes are positions in a list.

export interface Child {
  readonly parent?: number | undefined;
}

export interface Tree {
  readonly roots: readonly number[];
  readonly children: readonly (readonly number[])[];
  /** The number of each node's descendants. */
  readonly sizes: readonly number[];
}

export interface TreeRow {
  readonly node: number;
  readonly depth: number;
  readonly isOpen: boolean;
}

/** A parent comes before its children in valid state. A node for which that does not hold becomes a root. */
export function treeOf(nodes: readonly Child[]): Tree {
  const roots: number[] = [];
  const children = nodes.map((): number[] => []);
  nodes.forEach(({ parent = Infinity }, node) => (parent < node ? children[parent] : roots)?.push(node));
  const sizes = nodes.map(() => 0);
  for (let node = nodes.length - 1; node >= 0; node--)
    sizes[node] = (children[node] ?? []).reduce((sum, child) => sum + 1 + (sizes[child] ?? 0), 0);
  return { roots, children, sizes };
}

/** Gives the nodes that match, and their ancestors. */
export function withAncestors({ children }: Tree, matches: (node: number) => boolean): Set<number> {
  const kept = new Set<number>();
  for (let node = children.length - 1; node >= 0; node--)
    if (matches(node) || children[node]?.some((child) => kept.has(child))) kept.add(node);
  return kept;
}

/** Lists the rows that are on show, from top to bottom. */
export function rowsOf(
  { roots, children }: Tree,
  isOpen: (node: number) => boolean,
  kept?: ReadonlySet<number>,
): TreeRow[] {
  const rows: TreeRow[] = [];
  const pending = roots.map((node) => ({ node, depth: 0 })).reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (kept && !kept.has(next.node)) continue;
    const row = { ...next, isOpen: isOpen(next.node) };
    rows.push(row);
    if (row.isOpen)
      for (const node of (children[row.node] ?? []).toReversed()) pending.push({ node, depth: row.depth + 1 });
  }
  return rows;
}
