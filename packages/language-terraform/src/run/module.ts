// One instance of a module. Each declaration is evaluated once, as soon as all that it refers to has its value.
import { type Expression, NOWHERE, type Value } from "@purlin/hcl";
import { providerType, UNKNOWN_SENTINELS, type Urn } from "@purlin/model";
import { toWireProperties } from "@purlin/protocol";
import { BUILT_IN_SOURCE, sourceOf } from "@purlin/terraform-config";
import { convert, SENSITIVE, Unknown, ValueError, withMarks } from "@purlin/terraform-functions";
import { formatAddress, type Key, type Step } from "../config/addresses.js";
import { type Call, expressionsOf } from "../config/blocks.js";
import type { Check, Input, Output, Provider } from "../config/definition.js";
import { isContextual, outputRead } from "../config/graph.js";
import { findProvider, type ModuleNode } from "../config/tree.js";
import { ConfigurationError, refuse } from "../errors.js";
import { evaluate } from "../expressions/evaluate.js";
import { declarationKey, type Source, usesOf } from "../expressions/references.js";
import { withVariables } from "../expressions/scope.js";
import type { Description } from "../providers/types.js";
import { assertConditions } from "./conditions.js";
import { type Item, itemsOf, leaveUndecided, valueOfAll } from "./expansion.js";
import {
  allGroups,
  type Evaluated,
  type Group,
  type Instance,
  type Prepared,
  type ProviderChoice,
  type ProviderKey,
} from "./instance.js";
import { aliasesOf } from "./moves.js";
import { MODULE_TYPE, nameOf } from "./names.js";
import { ProviderCalls } from "./provider-calls.js";
import { instanceAt, providerKeyOf } from "./provider-instances.js";
import { baseScope, withReferences } from "./references.js";
import { inputsOf, register } from "./requests.js";
import { evaluateResource } from "./resources.js";
import type { Session } from "./session.js";

/** How a module instance comes about. */
export interface Origin {
  readonly caller?: ModuleInstance;
  readonly key?: Key | undefined;
  /** What every declaration in it waits for. */
  readonly groups: ReadonlySet<Group>;
  readonly dependsOn: ReadonlySet<Group>;
  /** Returns undefined for a variable that is not given. */
  readonly argument: (name: string) => Promise<Evaluated | undefined>;
  /** Evaluates a key in the call's `providers`. */
  readonly providerKey?: (node: Expression) => Promise<ProviderKey>;
}

interface Expansion {
  readonly groups: ReadonlySet<Group>;
  /** Undefined if they are not known. */
  readonly instances: readonly ModuleInstance[] | undefined;
}

export class ModuleInstance implements Instance {
  readonly root: Instance;
  readonly modules: readonly Step[];
  readonly groups: ReadonlySet<Group>;
  readonly dependsOn: ReadonlySet<Group>;
  readonly #started = new Map<string, Promise<unknown>>();

  constructor(
    readonly session: Session,
    readonly node: ModuleNode,
    readonly origin: Origin,
  ) {
    const { caller, key } = origin;
    this.root = caller?.root ?? this;
    this.modules = caller ? [...caller.modules, { name: node.path.at(-1) ?? "", key }] : [];
    this.groups = origin.groups;
    this.dependsOn = origin.dependsOn;
  }

  /** Evaluates everything in the module. The value has its outputs, and the groups have all of its resources. */
  whole(): Promise<Evaluated> {
    return this.#once("whole", async () => {
      const { module, outputs, checks } = this.node.definition;
      for (const [name, check] of checks) void this.session.track(this.#check(name, check));
      const keys = [...module.declarations.keys()].filter((key) => !/^(provider|check)\./.test(key));
      const all = await Promise.all(keys.map((key) => this.evaluated(key)));
      if (this.origin.caller && this.#started.has("urn"))
        await this.session.monitor.registerResourceOutputs({ urn: await this.urn(), outputs: {} }, this.session.call);
      return { value: (await this.#outputs([...outputs.keys()])).value, groups: allGroups([...all, this.origin]) };
    });
  }

  evaluated(key: string): Promise<Evaluated> {
    return this.#once(key, async () => {
      const { inputs, locals, outputs, calls, resources } = this.node.definition;
      const [kind, name = ""] = key.split(".");
      const resource = resources.get(key);
      if (resource) return evaluateResource(this, resource);
      if (kind === "var") return this.#variable(name, inputs.get(name) as Input);
      if (kind === "output") return this.#output(name, outputs.get(name) as Output);
      if (kind === "module") return this.#call(calls.get(name) as Call);
      const node = locals.get(name)?.value ?? refuse(NOWHERE, `${key} is not declared`);
      const { scope, groups, settle } = await this.prepare([node]);
      return { value: await settle(() => evaluate(node, scope)), groups };
    });
  }

  async prepare(
    sources: readonly Source[],
    given: ReadonlyMap<string, Evaluated | undefined> = new Map(),
  ): Promise<Prepared> {
    const wanted = new Map<string, (string | undefined)[]>();
    for (const reference of sources.flatMap((source) => usesOf(source).references))
      if (!isContextual(reference))
        wanted.set(reference.key, [...(wanted.get(reference.key) ?? []), outputRead(this.node, reference)]);
    const reading = [...wanted].map(async ([key, outputs]): Promise<[string, Evaluated][]> => {
      const own = declarationKey({ key });
      const call = outputs.includes(undefined)
        ? undefined
        : this.node.definition.calls.get(own.slice("module.".length));
      const found = given.has(own)
        ? given.get(own)
        : await (call ? this.#call(call, outputs as string[]) : this.evaluated(own));
      return found ? [[key, found]] : [];
    });
    const found = (await Promise.all(reading)).flat();
    const { call: callProvider, settle } = new ProviderCalls(this);
    const scope = withReferences(
      { ...baseScope(this.session, this.node), callProvider },
      found.map(([key, { value }]) => [key, value]),
    );
    return { scope, settle, groups: allGroups([this.origin, ...found.map(([, each]) => each)]) };
  }

  urn(): Promise<Urn> {
    const { session, modules, node, origin } = this;
    return this.#once("urn", async () => {
      if (!origin.caller || !node.caller) return session.options.owner;
      const request = { type: MODULE_TYPE, name: nameOf(session, modules), parent: await origin.caller.urn() };
      return (await register(session, node.caller.call.block.typeRange, request, aliasesOf(session, { modules })))
        .urn as Urn;
    });
  }

  async provider(name: string, key?: ProviderKey): Promise<ProviderChoice> {
    const { session, node } = this;
    const source = sourceOf(node.definition.module, name.split(".", 1)[0] ?? "");
    if (source === BUILT_IN_SOURCE) return { provider: "", packageRef: "" };
    const origin = findProvider(node, name);
    const packageRef = await session.packageRef(source);
    const [passed] = origin.keys;
    const picked = passed ? await this.#above(passed.callee).origin.providerKey?.(passed.key) : key;
    if (origin.isDeclared)
      return { packageRef, provider: await this.#above(origin.node).#configure(origin.name, source, picked) };
    const provider = session.options.aliasedProviders?.get(origin.name) ?? (origin.name.includes(".") ? undefined : "");
    return {
      packageRef,
      provider: provider ?? refuse(NOWHERE, `the module needs the provider "${origin.name}" in providerAliases`),
    };
  }

  #once<T>(key: string, work: () => Promise<T>): Promise<T> {
    // It starts in a later turn, so that a long chain of references does not overflow the stack.
    if (!this.#started.has(key)) this.#started.set(key, this.session.track(Promise.resolve().then(work)));
    return this.#started.get(key) as Promise<T>;
  }

  #above(node: ModuleNode): ModuleInstance {
    return this.node === node || !this.origin.caller ? this : this.origin.caller.#above(node);
  }

  /** Registers a provider when it is first used, and returns its reference. */
  #configure(name: string, source: string, key: ProviderKey | undefined): Promise<string> {
    return this.#once(`provider.${name}${key ? `[${key.text}]` : ""}`, async () => {
      const { session } = this;
      const { block, forEach } = this.node.definition.providers.get(name) as Provider;
      const description = session.options.configuration.providers.get(source) as Description;
      const { scope, groups, settle } = await this.prepare([block, ...(forEach ? [forEach] : [])]);
      const { properties, links } = await settle(() => {
        const own = key && forEach ? instanceAt(key, forEach, scope).variables : [];
        return inputsOf(block, description.config, withVariables(scope, own));
      });
      const { urn, id } = await register(session, block.typeRange, {
        type: providerType(description.package.name),
        name: nameOf(session, [...this.modules, { name: name.replace(".", "-"), key: key?.text }]),
        parent: await this.urn(),
        custom: true,
        packageRef: await session.packageRef(source),
        object: toWireProperties(properties),
        propertyDependencies: links,
        dependencies: [...groups].flat(),
      });
      return `${urn}::${id || UNKNOWN_SENTINELS.string}`;
    });
  }

  /** The variable's value, before its validations. */
  #argument(name: string): Promise<Evaluated> {
    return this.#once(`argument.${name}`, async () => {
      const { type, fallback, isSecret, isEphemeral, takesNull, block } = this.node.definition.inputs.get(
        name,
      ) as Input;
      const given = await this.origin.argument(name);
      const range =
        this.node.caller?.call.arguments.get(name)?.value.range ?? block.labels[0]?.range ?? block.typeRange;
      const chosen = given && (given.value !== null || takesNull) ? given.value : fallback;
      if (chosen === undefined)
        refuse(range, `the variable "${name}" needs a value${given ? " that is not null" : ""}`);
      try {
        const value = convert(chosen, type);
        return {
          value: isSecret ? withMarks(value, { ...SENSITIVE, isEphemeral }) : value,
          groups: allGroups([this.origin, ...(given ? [given] : [])]),
        };
      } catch (error) {
        if (error instanceof ValueError)
          refuse(range, `the variable "${name}" cannot have this value: ${error.message}`);
        throw error;
      }
    });
  }

  async #variable(name: string, { validations }: Input): Promise<Evaluated> {
    const own = await this.#argument(name);
    if (validations.length === 0) return own;
    const sources = expressionsOf(validations);
    const keys = sources
      .flatMap((source) => usesOf(source).references)
      .flatMap(({ key }) => (key.startsWith("var.") ? key : []));
    const others = await Promise.all(
      keys.map(async (key) => [key, await this.#argument(key.slice("var.".length))] as const),
    );
    const { scope, settle } = await this.prepare(sources, new Map(others));
    await settle(() => assertConditions(validations, scope, `a validation of ${this.#describe(`var.${name}`)}`));
    return own;
  }

  async #output(name: string, { value: node, isSensitive, dependsOn, preconditions }: Output): Promise<Evaluated> {
    const { scope, groups, settle } = await this.prepare([node, ...dependsOn, ...expressionsOf(preconditions)]);
    const value = await settle(() => {
      assertConditions(preconditions, scope, `a precondition of ${this.#describe(`output.${name}`)}`);
      return evaluate(node, scope);
    });
    return { value: isSensitive ? withMarks(value, SENSITIVE) : value, groups };
  }

  async #outputs(names: readonly string[]): Promise<Evaluated> {
    const all = await Promise.all(names.map((name) => this.evaluated(`output.${name}`)));
    return { value: new Map(names.map((name, at) => [name, all[at]?.value ?? null])), groups: allGroups(all) };
  }

  /** With `outputs`, it waits only for those. */
  async #call(call: Call, outputs?: readonly string[]): Promise<Evaluated> {
    const { groups, instances } = await this.#expand(call);
    if (!instances) return { value: new Unknown(), groups };
    const all = await Promise.all(instances.map((each) => (outputs ? each.#outputs(outputs) : each.whole())));
    const values = instances.map(({ origin }, at): [Key | undefined, Value] => [origin.key, all[at]?.value ?? null]);
    return { value: valueOfAll(call.repetition, values), groups: allGroups([{ groups }, ...all]) };
  }

  #expand(call: Call): Promise<Expansion> {
    const { name, repetition, dependsOn } = call;
    return this.#once(`call.${name}`, async () => {
      const [{ scope, groups, settle }, named] = await Promise.all([
        this.prepare([...(repetition ? [repetition.expression] : []), ...dependsOn]),
        this.prepare(dependsOn),
      ]);
      const items = await settle(() => itemsOf(repetition, scope));
      if (!items && repetition)
        await leaveUndecided(this.session, { modules: [...this.modules, { name }] }, repetition);
      const inherited = [...named.groups].filter((group) => !this.origin.groups.has(group));
      const common = { caller: this, groups, dependsOn: new Set([...this.dependsOn, ...inherited]) };
      const node = this.node.children.get(name) as ModuleNode;
      const instances = items?.map(
        (item) =>
          new ModuleInstance(this.session, node, {
            ...common,
            key: item.key,
            argument: (variable) => this.#pass(call, variable, item),
            providerKey: async (key) => {
              const own = await this.prepare([key]);
              return own.settle(() => providerKeyOf(key, withVariables(own.scope, item.variables)));
            },
          }),
      );
      return { groups, instances };
    });
  }

  async #pass(call: Call, variable: string, { variables }: Item): Promise<Evaluated | undefined> {
    const node = call.arguments.get(variable)?.value;
    if (!node) return undefined;
    const { scope, groups, settle } = await this.#once(`argument.${call.name}.${variable}`, () => this.prepare([node]));
    return { value: await settle(() => evaluate(node, withVariables(scope, variables))), groups };
  }

  /** A check only warns, also if its data source cannot be read. */
  async #check(name: string, { data, assertions }: Check): Promise<void> {
    const warn = async (error: unknown): Promise<undefined> => {
      if (!(error instanceof ConfigurationError)) throw error;
      await this.session.warn(error.range, error.message);
      return undefined;
    };
    const read = data && (await evaluateResource(this, data).catch(warn));
    if (data && !read) return;
    const { scope, settle } = await this.prepare(expressionsOf(assertions), new Map(data && [[data.key, read]]));
    for (const each of assertions)
      await settle(() => assertConditions([each], scope, `the check "${name}"`)).catch(warn);
  }

  #describe(key: string): string {
    return [formatAddress({ modules: this.modules }), key].filter(Boolean).join(".");
  }
}
