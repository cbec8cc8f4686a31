import { parseFlowKey, parseUrn, type StoredResource } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import type { Stack } from "../stack.js";
import { readStoredState } from "../state/update.js";

/** Draws the stack in the DOT language. Edges go from a dependency to its dependent, and from a child to its parent. */
export async function drawGraph(stack: Stack, options: OptionsOf<"stack graph"> = {}): Promise<string> {
  const { parentEdgeColor = "#AA6639", dependencyEdgeColor = "#246C60", dotFragment } = options;
  const resources = ((await readStoredState(stack)).resources ?? []).filter((resource) => !resource.delete);
  const nodes = new Map(resources.map(({ urn }, index) => [urn, `Resource${index}`]));
  const lines = resources.flatMap((resource) => {
    const { urn, parent } = resource;
    const node = nodes.get(urn);
    const needs = options.ignoreDependencyEdges
      ? []
      : (resource.dependencies ?? []).filter((needed) => nodes.has(needed));
    return [
      `${node} [label=${quoted(options.shortNodeName ? parseUrn(urn).name : urn)}];`,
      ...(parent && nodes.has(parent) && !options.ignoreParentEdges
        ? [`${node} -> ${nodes.get(parent)} [color = ${quoted(parentEdgeColor)}];`]
        : []),
      ...needs.map(
        (needed) =>
          `${nodes.get(needed)} -> ${node} [color = ${quoted(dependencyEdgeColor)}, label = ${quoted(propertiesFrom(resource, needed))}];`,
      ),
    ];
  });
  return `strict digraph {\n${[...(dotFragment ? [dotFragment] : []), ...lines].map((line) => `    ${line}\n`).join("")}}\n`;
}

function propertiesFrom({ propertyDependencies = {} }: StoredResource, needed: string): string {
  return Object.keys(propertyDependencies)
    .filter((key) => !parseFlowKey(key) && propertyDependencies[key]?.some((urn) => urn === needed))
    .join(", ");
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
