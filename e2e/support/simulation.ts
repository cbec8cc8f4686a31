// A program and a provider inside the test's own process, which start at once and can act at an exact call.
import { createClient, createNetwork, implement } from "@purlin/protocol";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";

export interface Simulation {
  /** Live objects: the URN by the ID. */
  objects: Map<string, string>;
  /** Each generation updates, replaces, adds and removes something. */
  generation: number;
  /** Is awaited before and after the effect of each mutation. */
  onMutation(): unknown;
  onRun(event: "start" | "end"): unknown;
  flags: string;
  env: Record<string, string>;
  close(): Promise<void>;
}

export async function simulate(): Promise<Simulation> {
  const network = createNetwork();
  let ids = 0;
  async function mutate<T>(effect: () => T): Promise<T> {
    await simulation.onMutation();
    const result = effect();
    await simulation.onMutation();
    return result;
  }
  const provider = implement(ResourceProviderDefinition, {
    attach: () => ({}),
    configure: () => ({ acceptSecrets: true }),
    check: ({ news }) => ({ inputs: news }),
    diff: ({ olds, news }) => ({
      changes: olds?.value === news?.value ? 1 : 2,
      replaces: news?.replace ? ["value"] : [],
    }),
    create: ({ urn, properties }) =>
      mutate(() => (simulation.objects.set(`o${++ids}`, urn), { id: `o${ids}`, properties })),
    update: ({ news }) => mutate(() => ({ properties: news })),
    delete: ({ id }) => mutate(() => (simulation.objects.delete(id), {})),
    read: ({ id, properties }) => (simulation.objects.has(id) ? { id, properties } : {}),
  });
  const language = implement(LanguageRuntimeDefinition, {
    async run({ monitorAddress, project, stack }) {
      const channel = network.connect(monitorAddress);
      const monitor = createClient(ResourceMonitorDefinition, channel);
      const value = simulation.generation;
      const declare = (name: string, replace: boolean, options = {}) =>
        monitor.registerResource({
          type: "sim:index:Thing",
          name,
          custom: true,
          object: { value, replace },
          ...options,
        });
      try {
        await simulation.onRun("start");
        await monitor.registerResource({ type: "pulumi:pulumi:Stack", name: `${project}-${stack}` });
        await Promise.all([
          declare("base", true).then(({ urn }) => declare("dependent", true, { dependencies: [urn] })),
          declare("deleted-first", true, { deleteBeforeReplace: true }),
          declare("updated", false),
          declare(`passing-${value % 3}`, false),
        ]);
        return {};
      } finally {
        channel.close();
        await simulation.onRun("end");
      }
    },
  });
  const listener = await network.listen([provider, language], "loopback");
  const simulation: Simulation = {
    objects: new Map(),
    generation: 0,
    onMutation: () => undefined,
    onRun: () => undefined,
    flags: `--skip-preview --client ${listener.address}`,
    env: { PULUMI_DEBUG_PROVIDERS: `sim:${listener.address.split(":")[1]}` },
    close: () => listener.close(),
  };
  return simulation;
}
