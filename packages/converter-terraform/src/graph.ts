// Terraform's dependency graph, across modules. It has a node for each declaration in each call of a module.
import { type Attribute, type Block, childrenOf, type Expression } from "@purlin/hcl";
import {
  attributeOf,
  flagOf,
  labelOf,
  lifecycleOf,
  type Module,
  providerNamesOf,
  referenceOf,
  traversalOf,
  unquoted,
} from "@purlin/terraform-config";

type Item = Attribute | Block;

/** A reference to a declaration. `output` is set if it reads one output of a module call. */
export interface Reference {
  readonly key: string;
  readonly output?: string;
}

/** A module at one place in the tree of calls. */
interface Instance {
  readonly module: Module;
  /** The names of the calls that lead to it, joined with dots. */
  readonly path: string;
  readonly caller: { readonly instance: Instance; readonly call: Block } | undefined;
  readonly callees: Map<string, Instance>;
  readonly nodes: Map<string, GraphNode>;
}

interface GraphNode {
  readonly instance: Instance;
  readonly key: string;
  readonly item: Item;
}

export function listedIn(item: Item | undefined, name: string): Expression[] {
  const list = item?.kind === "block" ? attributeOf(item, name)?.value : undefined;
  return list?.kind === "tuple" ? list.items.map(({ value }) => value) : [];
}

function referencesIn(node: Expression): Reference[] {
  const key = referenceOf(node);
  if (key !== undefined) return [{ key }];
  const source = node.kind === "member" ? node.source : undefined;
  const isInstance = source?.kind === "index" && (source.key.kind === "number" || source.key.kind === "string");
  const call = source && referenceOf(isInstance ? source.source : source);
  if (node.kind === "member" && call?.startsWith("module.")) return [{ key: call, output: node.name }];
  return childrenOf(node).flatMap(referencesIn);
}

/** Returns what `depends_on` lists. Naming an output of a module there means the whole module. */
export function listedDependencies(item: Item): Reference[] {
  return listedIn(item, "depends_on").flatMap((it) => referencesIn(unquoted(it)).map(({ key }) => ({ key })));
}

export function referencesOf(item: Item | undefined): Reference[] {
  if (item?.kind !== "block") return item ? referencesIn(item.value) : [];
  return [...item.body.items.flatMap(referencesOf), ...listedDependencies(item)];
}

/** Returns `count`, `for_each` and `enabled`, where they are set. */
export function repetitionAttributes(item: Item): Attribute[] {
  if (item.kind !== "block") return [];
  const enabled = attributeOf(lifecycleOf(item), "enabled");
  return [attributeOf(item, "count"), attributeOf(item, "for_each"), enabled].flatMap((it) => it ?? []);
}

const typeOf = ({ item }: GraphNode): string => (item.kind === "block" ? item.type : "local");

function nodesFor(instance: Instance, references: readonly Reference[]): GraphNode[] {
  return references.flatMap(({ key, output }) => {
    const callee = instance.callees.get(key);
    return (callee && output !== undefined ? callee.nodes.get(`output.${output}`) : instance.nodes.get(key)) ?? [];
  });
}

/** Returns the nodes that a node's value is computed from. */
function sourcesOf(node: GraphNode): GraphNode[] {
  const { instance, key, item } = node;
  const { caller } = instance;
  if (item.kind === "block" && item.type === "variable")
    return caller ? nodesFor(caller.instance, referencesOf(attributeOf(caller.call, labelOf(item)))) : [];
  const callee = instance.callees.get(key);
  if (callee) return [...callee.nodes.values()].filter((each) => typeOf(each) === "output");
  return nodesFor(instance, referencesOf(item));
}

function providerOf(instance: Instance, names: readonly string[]): GraphNode | undefined {
  const own = instance.nodes.get(["provider", ...names].join("."));
  const { caller } = instance;
  if (own || !caller) return own;
  const namesIn = (node: Expression): string[] => traversalOf(unquoted(node))?.map(({ name }) => name) ?? [];
  const passed = attributeOf(caller.call, "providers")?.value;
  const entry = passed?.kind === "object" && passed.items.find(({ key }) => namesIn(key).join() === names.join());
  return providerOf(caller.instance, entry ? namesIn(entry.value) : names);
}

/** Returns the nodes that Terraform handles before a node. */
function dependenciesOf(node: GraphNode): GraphNode[] {
  const { instance, key, item } = node;
  const all = [...(instance.callees.get(key)?.nodes.values() ?? sourcesOf(node))];
  if (item.kind === "block" && (item.type === "resource" || item.type === "data"))
    all.push(...[providerOf(instance, providerNamesOf(item))].flatMap((provider) => provider ?? []));
  for (let { caller } = instance; caller; caller = caller.instance.caller) {
    const { call } = caller;
    const references = [...listedDependencies(call), ...repetitionAttributes(call).flatMap(referencesOf)];
    all.push(...nodesFor(caller.instance, references));
  }
  return all;
}

function closure(start: Iterable<GraphNode>, next: (node: GraphNode) => Iterable<GraphNode>): Set<GraphNode> {
  const all = new Set(start);
  for (const node of all) for (const other of next(node)) all.add(other);
  return all;
}

export class Graph {
  readonly #instances = new Map<Module, Instance[]>();
  readonly #createdFirst: ReadonlySet<GraphNode>;
  readonly #decidingInstances: ReadonlySet<GraphNode>;
  readonly #afterResources: ReadonlySet<GraphNode>;
  readonly #awaited: ReadonlySet<GraphNode>;
  readonly #awaitedByValue: ReadonlySet<GraphNode>;

  constructor(root: Module) {
    this.#add(root, "", undefined);
    const nodes = [...this.#instances.values()].flat().flatMap((instance) => [...instance.nodes.values()]);
    const asksToBeFirst = ({ item }: GraphNode): boolean =>
      item.kind === "block" && flagOf(lifecycleOf(item), "create_before_destroy") === true;
    this.#createdFirst = closure(nodes.filter(asksToBeFirst), dependenciesOf);

    const counted = (node: GraphNode): GraphNode[] =>
      nodesFor(node.instance, repetitionAttributes(node.item).flatMap(referencesOf));
    this.#decidingInstances = closure(nodes.flatMap(counted), (node) =>
      ["resource", "data"].includes(typeOf(node)) ? [] : sourcesOf(node),
    );

    const users = new Map(nodes.map((node) => [node, [] as GraphNode[]]));
    for (const node of nodes) for (const source of sourcesOf(node)) users.get(source)?.push(node);
    const resources = nodes.filter((node) => typeOf(node) === "resource");
    this.#afterResources = closure(resources, (node) => users.get(node) ?? []);

    const awaitedBy = (waiting: readonly GraphNode[], waitsFor: (node: GraphNode) => GraphNode[]): Set<GraphNode> =>
      closure(waiting.flatMap(waitsFor), (node) => {
        const callee = node.instance.callees.get(node.key);
        if (callee) return [...callee.nodes.values()].filter((each) => typeOf(each) === "module");
        return ["local", "data"].includes(typeOf(node)) ? sourcesOf(node) : [];
      });
    const listed = (node: GraphNode): GraphNode[] => nodesFor(node.instance, listedDependencies(node.item));
    this.#awaited = awaitedBy(nodes, (node) => [...listed(node), ...counted(node)]);
    this.#awaitedByValue = awaitedBy(
      nodes.filter((node) => ["module", "output"].includes(typeOf(node))),
      listed,
    );
  }

  #add(module: Module, path: string, caller: Instance["caller"]): Instance {
    const instance: Instance = { module, path, caller, callees: new Map(), nodes: new Map() };
    this.#instances.set(module, [...this.#instancesOf(module), instance]);
    for (const [key, item] of module.declarations) {
      instance.nodes.set(key, { instance, key, item });
      if (item.kind !== "block" || item.type !== "module") continue;
      const name = labelOf(item);
      const callee = module.callees.get(name);
      if (callee)
        instance.callees.set(key, this.#add(callee, path ? `${path}.${name}` : name, { instance, call: item }));
    }
    return instance;
  }

  #instancesOf(module: Module): Instance[] {
    return this.#instances.get(module) ?? [];
  }

  #within(nodes: ReadonlySet<GraphNode>, module: Module, key: string): Instance[] {
    return this.#instancesOf(module).filter((instance) => nodes.has(instance.nodes.get(key) as GraphNode));
  }

  /**
   * Whether a resource has `create_before_destroy`, which Terraform passes on to all that such a resource depends on.
   * If that differs between the calls of its module, returns the paths of the calls in which it has.
   */
  createdFirst(module: Module, key: string): boolean | string[] {
    const paths = this.#within(this.#createdFirst, module, key).map(({ path }) => path);
    return paths.length === this.#instancesOf(module).length || (paths.length > 0 && paths);
  }

  /** Whether a `count` or a `for_each` anywhere is computed from this variable or output. */
  decidesInstances(module: Module, key: string): boolean {
    return this.#within(this.#decidingInstances, module, key).length > 0;
  }

  /** Whether a declaration's value is computed from a resource, in some call of its module. */
  usesResources(module: Module, key: string): boolean {
    return this.#within(this.#afterResources, module, key).length > 0;
  }

  /** Whether some call of a module, or of one around it, has `depends_on`. */
  hasDependencies(module: Module): boolean {
    const waits = ({ caller }: Instance): boolean =>
      caller !== undefined && (listedDependencies(caller.call).length > 0 || waits(caller.instance));
    return this.#instancesOf(module).some(waits);
  }

  /** Tells what waits for a whole module: a module call or an output, which need a value for it, or only others. */
  awaitedAs(module: Module): "value" | "resource" | undefined {
    const calls = this.#instancesOf(module).flatMap(
      ({ caller }) => caller?.instance.nodes.get(`module.${labelOf(caller.call)}`) ?? [],
    );
    if (calls.some((call) => this.#awaitedByValue.has(call))) return "value";
    return calls.some((call) => this.#awaited.has(call)) ? "resource" : undefined;
  }
}
