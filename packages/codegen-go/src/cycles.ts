/** The edges without which the graph has no cycle. It keeps its own stack, since a chain may be long. */
export function closingEdges<Node, Edge>(
  nodes: Iterable<Node>,
  edgesOf: (node: Node) => Iterable<readonly [edge: Edge, to: Node], undefined>,
): Set<Edge> {
  const closing = new Set<Edge>();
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
      else if (isOpen.get(next[1])) closing.add(next[0]);
      else enter(next[1]);
    }
  }
  return closing;
}
