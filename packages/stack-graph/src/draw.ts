import type { Graph } from "./graph.js";

/** A line for each stack, in the order of an update. */
export function drawText(graph: Graph): string {
  const width = Math.max(0, ...graph.names.map(({ length }) => length));
  const lines = graph.ordered().map((name) => {
    const upstreams = graph.upstreamsOf(name);
    return upstreams.length > 0 ? `${name.padEnd(width)}  after ${upstreams.join(", ")}` : name;
  });
  return lines.join("\n");
}

/** An arrow leads from a stack to one that uses it. */
export function drawMermaid(graph: Graph): string {
  const order = graph.ordered();
  const ids = new Map(order.map((name, index) => [name, `s${index}`]));
  const label = (name: string): string => name.replace(/[^\w./-]/g, (character) => `#${character.charCodeAt(0)};`);
  return [
    "flowchart TD",
    ...order.map((name) => `  ${ids.get(name)}["${label(name)}"]`),
    ...order.flatMap((name) => graph.upstreamsOf(name).map((other) => `  ${ids.get(other)} --> ${ids.get(name)}`)),
  ].join("\n");
}
