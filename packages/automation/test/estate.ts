// Several projects in one folder, on the real engine. Their programs are data, and their cloud refuses to delete an
// object that another one refers to.
import { UNKNOWN_SENTINELS } from "@purlin/model";
import { createClient, createNetwork, implement } from "@purlin/protocol";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";
import { Project, purlin, THING } from "./project.js";

const UNKNOWN = UNKNOWN_SENTINELS.string;

/** A change of `key` replaces it, and one of `value` updates it. `@name` is the ID of another resource. */
export interface Declared {
  readonly name: string;
  readonly project: string;
  readonly key?: string;
  readonly value?: string;
  readonly options?: object;
  /** The name of a component to be its parent. */
  readonly group?: string;
  /** It is declared only once its inputs are known, as inside an `apply`. */
  readonly isLate?: boolean;
}

const listeners: { close(): unknown }[] = [];
afterAll(() => Promise.all(listeners.map((listener) => listener.close())));

export class Estate {
  resources: Declared[] = [];
  readonly objects = new Map<string, object>();
  /** Such as `create a`. */
  readonly mutations: string[] = [];
  /** The mutations that fail. */
  readonly failing = new Set<string>();
  readonly configs = new Map<string, object>();
  workspace!: Awaited<ReturnType<Project["open"]>>;
  #created = 0;

  constructor(readonly folder: Project) {}

  static async create(...projects: string[]): Promise<Estate> {
    const estate = new Estate(await Project.create());
    const { folder } = estate;
    const listener = await createNetwork().listen([estate.#host(), estate.#provider()], "loopback");
    listeners.push(listener);
    for (const plugin of ["language-fake", "resource-test"])
      folder.write(
        `../bin/pulumi-${plugin}`,
        `#!/bin/sh\necho ${listener.address.split(":").at(-1)}\nexec sleep 60\n`,
        0o755,
      );
    for (const name of projects) {
      folder.write(`${name}/Pulumi.yaml`, `name: ${name}\nruntime: fake\n`);
      await purlin.createStack(await folder.open({}, { cwd: `${folder.cwd}/${name}` }), "dev");
    }
    estate.workspace = await folder.open({ PULUMI_STACK: "dev" });
    return estate;
  }

  async stack(project: string) {
    return purlin.openStack(await this.folder.open({}, { cwd: `${this.folder.cwd}/${project}` }), "dev");
  }

  /** Gives each stack's result by its project, and each step that is not `same` with its reason. */
  async run(operation: "previewAll" | "upAll" | "destroyAll" | "refreshAll" | "detectDriftAll", options = {}) {
    const steps = new Map<string, string | undefined>();
    this.mutations.length = 0;
    function onEvent({ resourcePreEvent, summaryEvent }) {
      const { op, urn = "", type, logical, why } = resourcePreEvent?.metadata ?? {};
      if (type === THING && logical && op !== "same") steps.set(`${op} ${urn.split("::").at(-1)}`, why?.text);
      for (const each of summaryEvent?.undecided ?? []) steps.set(`undecided ${each.split("::").at(-1)}`, undefined);
    }
    const outcome = await purlin[operation](this.workspace, { onEvent, ...options });
    const by = Object.fromEntries(outcome.stacks.map((stack) => [stack.name.split("/")[0], stack]));
    const results = Object.fromEntries(Object.entries(by).map(([name, { result }]) => [name, result]));
    return { ...outcome, by, results, steps: [...steps.keys()].sort(), why: Object.fromEntries(steps) };
  }

  #host() {
    return implement(LanguageRuntimeDefinition, {
      getRequiredPackages: () => ({ packages: [{ kind: "resource", name: "test" }] }),
      run: async ({ monitorAddress, project, config }) => {
        this.configs.set(project, config);
        const channel = createNetwork().connect(monitorAddress);
        return this.#declare(createClient(ResourceMonitorDefinition, channel), project)
          .then(
            () => ({}),
            (error) => ({ error: String(error) }),
          )
          .finally(() => channel.close());
      },
    });
  }

  async #declare(monitor, project: string) {
    const { urn: root } = await monitor.registerResource({ type: "pulumi:pulumi:Stack", name: `${project}-dev` });
    const own = new Map<string, { urn: string; id: string }>();
    const others = new Map<string, Promise<{ urn: string; properties?: { outputs: object } }>>();
    function once(key: string, make: () => Promise<never>) {
      if (!others.has(key)) others.set(key, make());
      return others.get(key)!;
    }
    const resolve = async (text = "") => {
      const source = this.resources.find(({ name }) => `@${name}` === text);
      if (!source) return { id: text };
      if (source.project === project) return own.get(source.name)!;
      const name = `organization/${source.project}/dev`;
      const type = "pulumi:pulumi:StackReference";
      const { urn, properties } = await once(name, () =>
        monitor.readResource({ type, name, id: name, parent: root, properties: { name } }),
      );
      return { urn, id: properties!.outputs[source.name] };
    };
    for (const { name, options, group, isLate, ...inputs } of this.resources.filter(
      (each) => each.project === project,
    )) {
      const [key, value] = [await resolve(inputs.key), await resolve(inputs.value)];
      if (isLate && [key.id, value.id].includes(UNKNOWN)) continue;
      const parent = group
        ? (await once(group, () => monitor.registerResource({ type: "my:index:Group", name: group, parent: root }))).urn
        : root;
      const urns = (...sources) => sources.flatMap(({ urn }) => urn ?? []);
      const { urn, id } = await monitor.registerResource({
        ...{ type: THING, name, custom: true, parent, object: { key: key.id, value: value.id }, ...options },
        dependencies: urns(key, value),
        propertyDependencies: { key: { urns: urns(key) }, value: { urns: urns(value) } },
      });
      own.set(name, { urn, id: id || UNKNOWN });
    }
    await monitor.registerResourceOutputs({
      urn: root,
      outputs: Object.fromEntries([...own].map(([name, { id }]) => [name, id])),
    });
  }

  #provider() {
    const mutate = (verb: string, id: string, inputs?: object) => {
      const mutation = `${verb} ${id.split("#")[0]}`;
      const uses = (object = {}) => Object.values(object).filter((text) => String(text).includes("#"));
      if (this.failing.has(mutation)) throw new Error(`${mutation} has failed`);
      if (uses(inputs).some((other) => !this.objects.has(other))) throw new Error(`${id} refers to what is gone`);
      if (!inputs && [...this.objects.values()].some((other) => uses(other).includes(id)))
        throw new Error(`${id} is in use`);
      this.mutations.push(mutation);
      if (inputs) this.objects.set(id, inputs);
      else this.objects.delete(id);
      return { id, properties: inputs };
    };
    return implement(ResourceProviderDefinition, {
      configure: () => ({ supportsPreview: true }),
      check: ({ news }) => ({ inputs: news }),
      diff({ olds, news }) {
        const diffs = ["key", "value"].filter((name) => olds[name] !== news[name]);
        return { changes: diffs.length > 0 ? 2 : 1, diffs, replaces: diffs.filter((name) => name === "key") };
      },
      create: ({ urn, properties, preview }) =>
        preview ? { properties } : mutate("create", `${urn.split("::")[3]}#${++this.#created}`, properties),
      update: ({ id, news, preview }) => (preview ? { properties: news } : mutate("update", id, news)),
      read: ({ id }) =>
        this.objects.has(id) ? { id, properties: this.objects.get(id), inputs: this.objects.get(id) } : {},
      delete: ({ id }) => (mutate("delete", id), {}),
    });
  }
}
