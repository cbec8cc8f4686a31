// What each declaration needs, across modules. Terraform orders its work by what is referred to, and not by what an
// expression happens to read.
import { didYouMean, type Range } from "@purlin/hcl";
import { BUILT_IN_SOURCE, type Reporter, sourceOf } from "@purlin/terraform-config";
import { isFunction } from "../expressions/functions.js";
import { declarationKey, type Reference, type Source, usesOf } from "../expressions/references.js";
import { BUILT_IN_FUNCTIONS } from "../expressions/tfvars.js";
import type { Description } from "../providers/types.js";
import { formatAddress } from "./addresses.js";
import { expressionsOf, providerKeysOf, type ProviderReference } from "./blocks.js";
import { type Definition, type Import, importSources } from "./definition.js";
import { type Resource, sourcesOf } from "./resources.js";
import { findProvider, type ModuleNode, nodeAt } from "./tree.js";

/** These have a value of their own in each place, and are not declared. */
const CONTEXTUAL = /^(self|count\.index|each\.(key|value)|path\.(module|root|cwd)|(terraform|tofu)\.workspace)$/;

interface Vertex {
  readonly node: ModuleNode;
  /** A reference's key, or one like `output.x`, `provider.x`, `check.x`, and `call.x` for a call's instances. */
  readonly key: string;
  readonly needs: Vertex[];
  readonly range: Range;
}

export function isContextual({ key }: Reference): boolean {
  return CONTEXTUAL.test(key);
}

/** Returns the `import` blocks of the root module that name a resource. */
export function importsOf(root: ModuleNode, node: ModuleNode, { key }: Resource): Import[] {
  return root.definition.imports.filter(
    ({ target: { modules, resource } }) =>
      `${resource?.type}.${resource?.name}` === key && nodeAt(root, modules) === node,
  );
}

/** Checks every reference, refuses cycles, and spreads `create_before_destroy` to dependencies. */
export function checkGraph(
  nodes: readonly ModuleNode[],
  descriptions: ReadonlyMap<string, Description>,
  isPackage: boolean,
  reporter: Reporter,
): void {
  const graph = new Graph(nodes, descriptions, isPackage, reporter);
  for (const node of nodes) graph.connect(node);
  const cycle = findCycle(graph.vertices());
  if (cycle?.[0])
    reporter.error(cycle[0].range, `these refer to each other in a cycle: ${cycle.map(describe).join(", ")}`);
  const createdFirst = new Set(
    graph.vertices().filter(({ node, key }) => node.definition.resources.get(key)?.createsFirst),
  );
  for (const { node, key, needs } of createdFirst) {
    node.createdFirst.add(key);
    for (const needed of needs) createdFirst.add(needed);
  }
}

function describe({ node, key }: Vertex): string {
  return [formatAddress({ modules: node.path.map((name) => ({ name })) }), key.replace(/^call\./, "module.")]
    .filter(Boolean)
    .join(".");
}

function findCycle(vertices: readonly Vertex[]): Vertex[] | undefined {
  const finished = new Set<Vertex>();
  for (const start of vertices) {
    const path = new Map([[start, 0]]);
    for (const stack = [start]; stack.length > 0;) {
      const vertex = stack.at(-1) as Vertex;
      const at = path.get(vertex) ?? 0;
      const next = finished.has(vertex) ? undefined : vertex.needs[at];
      path.set(vertex, at + 1);
      if (next && path.has(next)) return stack.slice(stack.indexOf(next));
      if (next) path.set(next, 0);
      else path.delete(vertex);
      if (next) stack.push(next);
      else finished.add(stack.pop() as Vertex);
    }
  }
  return undefined;
}

class Graph {
  readonly #byNode = new Map<ModuleNode, Map<string, Vertex>>();
  readonly #root: ModuleNode;

  constructor(
    nodes: readonly ModuleNode[],
    readonly descriptions: ReadonlyMap<string, Description>,
    /** The first module is called by a program, which also gives it its providers. */
    readonly isPackage: boolean,
    readonly reporter: Reporter,
  ) {
    this.#root = nodes[0] as ModuleNode;
    for (const node of nodes) {
      const declared = [...node.definition.module.declarations].flatMap(([key, item]): [string, Vertex][] => {
        const range = item.kind === "block" ? item.typeRange : item.nameRange;
        const keys = key.startsWith("module.") ? [key, key.replace("module", "call")] : [key];
        return keys.map((each) => [each, { node, key: each, needs: [], range }]);
      });
      this.#byNode.set(node, new Map(declared));
    }
  }

  vertices(): Vertex[] {
    return [...this.#byNode.values()].flatMap((own) => [...own.values()]);
  }

  connect(node: ModuleNode): void {
    const { definition, caller } = node;
    const link = (key: string, sources: readonly Source[], isLeftOut?: (key: string) => boolean): void =>
      this.#link(this.#vertex(node, key), node, sources, isLeftOut);
    for (const [name, { validations }] of definition.inputs) {
      // A validation sees the other variables before they are validated themselves.
      link(
        `var.${name}`,
        expressionsOf(validations),
        (key) => key.startsWith("var.") && definition.module.declarations.has(key),
      );
      const given = caller?.call.arguments.get(name);
      if (caller && given) this.#link(this.#vertex(node, `var.${name}`), caller.node, [given.value]);
    }
    for (const [name, { value }] of definition.locals) link(`local.${name}`, [value]);
    for (const [name, { value, dependsOn, preconditions }] of definition.outputs)
      link(`output.${name}`, [value, ...dependsOn, ...expressionsOf(preconditions)]);
    for (const [name, { block, forEach }] of definition.providers)
      link(`provider.${name}`, [block, ...(forEach ? [forEach] : [])]);
    for (const [name, call] of definition.calls) {
      const { repetition, dependsOn } = call;
      link(`call.${name}`, [...(repetition ? [repetition.expression] : []), ...dependsOn, ...providerKeysOf(call)]);
    }
    for (const [name, { data, assertions }] of definition.checks)
      link(
        `check.${name}`,
        [...(data ? sourcesOf(data) : []), ...expressionsOf(assertions)],
        (key) => key === data?.key,
      );
    for (const resource of definition.resources.values()) this.#connectResource(node, resource);
    for (const { to, target } of definition.imports) {
      if (caller ?? this.isPackage) this.reporter.error(to.range, 'only the root module can have an "import"');
      else if (
        !nodeAt(node, target.modules)?.definition.module.declarations.has(
          `${target.resource?.type}.${target.resource?.name}`,
        )
      )
        this.reporter.error(to.range, "the configuration has no such resource");
    }
    if (!caller) return;
    const [instances, whole] = ["call", "module"].map((kind) =>
      this.#vertex(caller.node, `${kind}.${caller.call.name}`),
    );
    for (const vertex of this.#byNode.get(node)?.values() ?? []) {
      if (instances) vertex.needs.push(instances);
      if (!vertex.key.startsWith("check.")) whole?.needs.push(vertex);
    }
    if (instances) whole?.needs.push(instances);
  }

  #connectResource(node: ModuleNode, resource: Resource): void {
    const vertex = this.#vertex(node, resource.key);
    const afterwards = [...expressionsOf(resource.postconditions), ...resource.provisioners.map(({ block }) => block)];
    this.#link(
      vertex,
      node,
      sourcesOf(resource).filter((source) => !afterwards.includes(source)),
    );
    this.#link(vertex, node, afterwards, (key) => key === resource.key && !resource.repetition);
    for (const { block } of resource.provisioners.filter(({ runsAtDestroy }) => runsAtDestroy))
      for (const reference of usesOf(block).references.filter(
        (each) => !isContextual(each) || each.key === "each.value",
      ))
        this.reporter.error(
          reference.range,
          "a provisioner that runs at destruction can refer only to self, count.index and each.key",
        );
    this.#link(vertex, this.#root, importsOf(this.#root, node, resource).flatMap(importSources));
    this.#linkProvider(vertex, node, resource.provider);
    if (resource.unsupported && !resource.repetition && !isRepeated(node))
      this.reporter.add(resource.unsupported.diagnostic);
  }

  #linkProvider(vertex: Vertex | undefined, node: ModuleNode, { name, key }: ProviderReference): void {
    const origin = findProvider(node, name);
    const keys = [...origin.keys.map((each) => each.key), ...(key ? [key] : [])];
    const needsKey = origin.isDeclared && origin.node.definition.providers.get(origin.name)?.forEach !== undefined;
    const extra = keys[needsKey ? 1 : 0];
    if (extra) this.reporter.error(extra.range, `this names one configuration of ${origin.name}, and takes no key`);
    else if (vertex && needsKey && keys.length === 0)
      this.reporter.error(vertex.range, `the provider ${origin.name} has "for_each", and needs a key in brackets`);
    const configured = origin.isDeclared ? this.#vertex(origin.node, `provider.${origin.name}`) : undefined;
    if (configured) vertex?.needs.push(configured);
    if (origin.isDeclared || !origin.name.includes(".")) return;
    const { caller } = origin.node;
    if (caller)
      this.reporter.error(caller.call.block.typeRange, `the module needs the provider ${origin.name} in "providers"`);
    else if (vertex && !this.isPackage)
      this.reporter.error(vertex.range, `the provider ${origin.name} is not declared`);
  }

  #vertex(node: ModuleNode | undefined, key: string): Vertex | undefined {
    return node && this.#byNode.get(node)?.get(key);
  }

  /** Makes `vertex` need what the sources, which are written in `node`, refer to. */
  #link(
    vertex: Vertex | undefined,
    node: ModuleNode,
    sources: readonly Source[],
    isLeftOut?: (key: string) => boolean,
  ): void {
    for (const { references, calls } of sources.map(usesOf)) {
      for (const { name, nameRange } of calls) {
        if (!this.#hasFunction(node.definition, name)) this.reporter.error(nameRange, `there is no function "${name}"`);
        else if (name.startsWith("provider::")) this.#linkProvider(vertex, node, { name: name.split("::")[1] ?? "" });
      }
      for (const reference of references) {
        const needed =
          isContextual(reference) || isLeftOut?.(declarationKey(reference))
            ? undefined
            : this.#resolve(node, reference);
        if (needed) vertex?.needs.push(needed);
      }
    }
  }

  #resolve(node: ModuleNode, reference: Reference): Vertex | undefined {
    const key = declarationKey(reference);
    const { declarations } = node.definition.module;
    const isValue = (other: string): boolean => !/^(output|provider|check)\./.test(other);
    if (!declarations.has(key) || !isValue(key))
      return this.reporter.error(
        reference.range,
        `${key} is not declared`,
        didYouMean(key, [...declarations.keys()].filter(isValue)),
      );
    const output = outputRead(node, reference);
    if (output === undefined) return this.#vertex(node, key);
    const callee = node.children.get(key.slice("module.".length));
    return (
      this.#vertex(callee, `output.${output}`) ??
      this.reporter.error(
        reference.range,
        `the module has no output "${output}"`,
        didYouMean(output, callee?.definition.outputs.keys() ?? []),
      )
    );
  }

  #hasFunction({ module }: Definition, name: string): boolean {
    const [namespace, provider = "", own = ""] = name.split("::");
    if (namespace !== "provider") return isFunction(name.replace(/^core::/, ""));
    if (sourceOf(module, provider) === BUILT_IN_SOURCE) return BUILT_IN_FUNCTIONS.has(own);
    return this.descriptions.get(sourceOf(module, provider))?.functions.some((each) => each.name === own) ?? false;
  }
}

/** Returns the one output that a reference reads of a module call. In `module.a.b`, `b` may also be a key of `for_each`. */
export function outputRead(node: ModuleNode, { key, output }: Reference): string | undefined {
  const name = key.slice("module.".length);
  const isKeyed = node.definition.calls.get(name)?.repetition?.kind === "for_each";
  return output !== undefined && isKeyed && !node.children.get(name)?.definition.outputs.has(output)
    ? undefined
    : output;
}

function isRepeated({ caller }: ModuleNode): boolean {
  return caller !== undefined && (caller.call.repetition !== undefined || isRepeated(caller.node));
}
