/**
 * Returns the back edges of a depth-first search: removing them leaves the graph without cycles. It does not recurse,
 * because a chain may be very long.
 */
export function backEdges<Node, Edge>(
  nodes: Iterable<Node>,
  edgesOf: (node: Node) => Iterable<readonly [edge: Edge, to: Node], undefined>,
): Set<Edge> {
  const found = new Set<Edge>();
  const isOpen = new Map<Node, boolean>();
  const path: [Node, Iterator<readonly [Edge, Node], undefined>][] = [];
  function enter(node: Node): void {
    if (isOpen.has(node)) return;
    isOpen.set(node, true);
    path.push([node, edgesOf(node)[Symbol.iterator]()]);
  }
  for (const start of nodes) {
    enter(start);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top[1].next().value;
      if (!next) isOpen.set(path.pop()?.[0] as Node, false);
      else if (isOpen.get(next[1])) found.add(next[0]);
      else enter(next[1]);
    }
  }
  return found;
}
