import { randomUUID } from "node:crypto";
import {
  formatProviderReference,
  isProviderType,
  present,
  type Deployment,
  type PropertyValue,
  type PropertyMap,
  PurlinError,
  type ResourceState,
  revealSecrets,
  UNKNOWN_SENTINELS,
  valuesEqual,
} from "@purlin/model";
import { OUR_TERRAFORM_PLUGIN } from "@purlin/plugin-host";
import { type Diff, replacingPaths, settleDiff } from "../decide/diff.js";
import { without } from "../decide/goal.js";
import {
  INTERNAL_KEY,
  type PackageSpec,
  type Parameterization,
  readPackageSpec,
  withoutInternal,
} from "./package-spec.js";
import type { Lifecycle, Observation, Plugin, Provider } from "./provider.js";

type StoredExtension = Readonly<Record<"name" | "version" | "value", string>>;

interface Instance {
  state: ResourceState;
  plugin?: Promise<Plugin>;
}

export function referenceTo({ urn, id }: ResourceState): string {
  return formatProviderReference({ urn, id: id || UNKNOWN_SENTINELS.string });
}

/** The providers of a run, by reference. One that the program does not declare starts from state on first use. */
export class ProviderRegistry {
  readonly #launch: (spec: PackageSpec) => Promise<Plugin>;
  readonly #dryRun: boolean;
  readonly #instances = new Map<string, Instance>();
  readonly #started: Promise<Plugin>[] = [];
  readonly #moves = new Map<string, Promise<boolean>>();

  readonly #extensions = new Map<string, Parameterization>();

  constructor(base: Deployment<PropertyValue>, launch: (spec: PackageSpec) => Promise<Plugin>, dryRun: boolean) {
    this.#launch = launch;
    this.#dryRun = dryRun;
    for (const state of base.resources ?? [])
      if (isProviderType(state.type)) this.#instances.set(referenceTo(state), { state });
    for (const [ref, stored] of Object.entries(base.extensions ?? {}))
      this.addExtension(ref, stored as StoredExtension);
  }

  addExtension(ref: string, { name, version, value }: StoredExtension): void {
    if (!this.#extensions.has(ref)) this.#extensions.set(ref, { name, version, value: Buffer.from(value, "base64") });
  }

  has(reference: string): boolean {
    return this.#instances.has(reference);
  }

  stateOf(reference: string | undefined): ResourceState | undefined {
    return this.#instances.get(reference ?? "")?.state;
  }

  async get(reference: string | undefined, extensionRef?: string): Promise<Provider> {
    const plugin = await this.#pluginOf(this.#instance(reference));
    const extension = this.#extensions.get(extensionRef ?? "");
    if (extension) await plugin.extend(extension);
    return plugin;
  }

  /** For comparing configs, which a provider can do for any instance of itself. */
  async diffConfig(old: ResourceState, next: ResourceState): Promise<Diff> {
    return diffConfig(await this.#pluginOf(this.#instance(referenceTo(old))), old, next);
  }

  /** Whether an object that one provider made is out of reach for another, as in another region. */
  moveReplaces(from: string | undefined, to: string | undefined): Promise<boolean> {
    if (from === to || from === undefined || to === undefined) return Promise.resolve(false);
    const before = this.#instance(from);
    const after = this.#instance(to);
    if (before === after) return Promise.resolve(false);
    const key = JSON.stringify([from, to]);
    const answer =
      this.#moves.get(key) ??
      this.#pluginOf(after).then(async (plugin) => {
        if (before.state.type !== after.state.type) return true;
        // `ignoreChanges` is about the changes of one provider, and not about how two differ.
        return replacingPaths(await diffConfig(plugin, before.state, without(after.state, "ignoreChanges"))).length > 0;
      });
    this.#moves.set(key, answer);
    return answer;
  }

  /** The life of one provider resource. Its plugin starts for the check. A new config is recorded only if it is accepted. */
  lifecycle(wanted: ResourceState): Lifecycle {
    let launched: Promise<Plugin> | undefined;
    const plugin = (): Promise<Plugin> => (launched ??= this.#start(wanted));
    const running = this.#runningAs(wanted);
    const asked = (): Promise<Plugin> => running?.plugin ?? plugin();
    let isConfigured = false;
    async function configure(id: string, next: ResourceState): Promise<Observation> {
      await (await plugin()).configure({ ...next, id });
      isConfigured = true;
      return { id, outputs: withoutInternal(next.inputs) };
    }
    return {
      check: async (request) => {
        const { inputs, failures } = await (await asked()).checkConfig(request);
        return { inputs: { ...inputs, ...identifyingInputs(request.news) }, failures };
      },
      diff: async (old, next) => diffConfig(await asked(), old, next),
      create: (next) => configure(this.#dryRun ? UNKNOWN_SENTINELS.string : randomUUID(), next),
      update: (old, next) => configure(old.id ?? "", next),
      adopt: (state, old) => {
        const isSame =
          !isConfigured && running?.state.id === state.id && valuesEqual(running?.state.inputs, state.inputs);
        const kept = isSame ? running?.plugin : undefined;
        const instance = { state, plugin: kept ?? (isConfigured ? plugin() : configured(plugin(), state)) };
        this.#instances.set(referenceTo(state), instance);
        if (old && old.id === state.id) this.#instances.set(referenceTo(old), instance);
      },
    };
  }

  cancelAll(): Promise<unknown> {
    return Promise.allSettled(this.#started.map(async (plugin) => (await plugin).cancel()));
  }

  closeAll(graceMs?: number): Promise<unknown> {
    return Promise.allSettled(this.#started.map(async (plugin) => (await plugin).close(graceMs)));
  }

  /**
   * Finds a provider that a refresh has started with the same config, since starting a large one takes seconds. Only our
   * Terraform provider is known to take a check after it has been configured.
   */
  #runningAs(wanted: ResourceState): Instance | undefined {
    const hasSameConfig = ({ state }: Instance): boolean =>
      valuesEqual(revealSecrets(state.inputs ?? {}), revealSecrets(wanted.inputs ?? {}));
    const found = [...this.#instances.values()].find(
      (each) => each.plugin && each.state.urn === wanted.urn && hasSameConfig(each),
    );
    const { name, version } = found ? readPackageSpec(wanted) : {};
    return name === OUR_TERRAFORM_PLUGIN.name && version === OUR_TERRAFORM_PLUGIN.version ? found : undefined;
  }

  #instance(reference: string | undefined): Instance {
    const instance = this.#instances.get(reference ?? "");
    if (instance) return instance;
    throw new PurlinError("PROVIDER_UNKNOWN", `the provider ${reference ?? "of this resource"} is not in the stack`, {
      hint: "Pass a provider that this program declares. If the state is at fault, run `purlin state repair`.",
    });
  }

  #pluginOf(instance: Instance): Promise<Plugin> {
    return (instance.plugin ??= configured(this.#start(instance.state), instance.state));
  }

  #start(state: ResourceState): Promise<Plugin> {
    const plugin = this.#launch(readPackageSpec(state));
    this.#started.push(plugin);
    return plugin;
  }
}

function configured(launched: Promise<Plugin>, state: ResourceState): Promise<Plugin> {
  const plugin = launched.then((ready) => {
    ready.configure(state).catch(() => undefined);
    return ready;
  });
  plugin.catch(() => undefined);
  return plugin;
}

async function diffConfig(plugin: Plugin, old: ResourceState, next: ResourceState): Promise<Diff> {
  return settleDiff(await plugin.diffConfig(old, next), withoutInternal(old.inputs), withoutInternal(next.inputs));
}

/** A provider's check may drop these, and without them it could not be started from state. */
function identifyingInputs(inputs: PropertyMap): PropertyMap {
  const internal = inputs[INTERNAL_KEY];
  return { ...present({ version: inputs.version }), ...(internal !== undefined && { [INTERNAL_KEY]: internal }) };
}
