import { STACK_TYPE, UNKNOWN_SENTINELS } from "@purlin/model";
import { createClient, implement, type Network, type Service } from "@purlin/protocol";
import { CallbacksDefinition } from "@purlin/protocol/pulumi/callback";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";
import type { Operation } from "./case.js";
import { type Placed, ROOT } from "./layout.js";

export interface Script {
  network: Network;
  program: Placed[];
  operation: Operation;
  /** The program throws instead of declaring the resource at this position. */
  failsAt: number | undefined;
  outsideId(placed: Placed): string | undefined;
  pause(): Promise<void>;
  finished(): void;
  address(): string;
}

const UNKNOWN = UNKNOWN_SENTINELS.string;

/** Behaves as an SDK does: a resource is declared once all that it refers to has been answered. */
export function simulatedLanguage(script: Script): Service[] {
  const { network, program, operation } = script;
  const language = implement(LanguageRuntimeDefinition, {
    async run({ monitorAddress }) {
      const monitor = createClient(ResourceMonitorDefinition, network.connect(monitorAddress));
      const answers = new Map<Placed | undefined, Promise<{ urn: string; id: string }>>();

      async function declare(placed: Placed) {
        const { is, links, type, name } = placed;
        const [aFrom, bFrom, parent, provider, dependsOn, deletedWith, replaceWith] = await Promise.all(
          [
            links.aFrom,
            links.bFrom,
            links.parent,
            links.provider,
            links.dependsOn,
            links.deletedWith,
            links.replaceWith,
          ].map((link) => answers.get(link)),
        );
        await script.pause();
        const common = {
          type,
          name,
          parent: parent?.urn ?? ROOT,
          provider: provider && `${provider.urn}::${provider.id || UNKNOWN}`,
          version: is.kind === "provider" ? "" : `${operation.providerVersion}.0.0`,
          dependencies: [aFrom, bFrom, dependsOn].flatMap((other) => other?.urn ?? []),
        };
        if (is.kind === "read") {
          const id = script.outsideId(placed)!;
          return { id, urn: (await monitor.readResource({ ...common, id })).urn };
        }
        const value = (own: number, from: typeof aFrom, link: Placed | undefined) =>
          from && link?.is.kind !== "component" && (from.id === "" || from.id === UNKNOWN)
            ? UNKNOWN
            : `${own}:${from?.id ?? ""}`;
        return monitor.registerResource({
          ...common,
          custom: is.kind !== "component",
          object: {
            a: value(is.a, aFrom, links.aFrom),
            b: value(is.b, bFrom, links.bFrom),
            ...(is.views && is.kind === "custom" && { views: true }),
          },
          propertyDependencies: { a: { urns: aFrom ? [aFrom.urn] : [] }, b: { urns: bFrom ? [bFrom.urn] : [] } },
          deletedWith: deletedWith?.urn,
          replaceWith: replaceWith ? [replaceWith.urn] : [],
          aliasURNs: placed.aliases,
          importId: is.kind === "custom" ? script.outsideId(placed) : undefined,
          replacementTrigger: is.trigger || undefined,
          ignoreChanges: is.ignoreA ? ["a"] : [],
          replaceOnChanges: is.replaceOnB ? ["b"] : [],
          hooks: is.hooks ? { beforeDelete: ["hook"], afterCreate: ["hook"] } : undefined,
          protect: is.protect,
          retainOnDelete: is.retain,
          deleteBeforeReplace: is.deleteFirst,
          supportsResultReporting: true,
        });
      }

      try {
        await monitor.registerResourceHook({ name: "hook", callback: { target: script.address(), token: "hook" } });
        await monitor.registerResource({ type: STACK_TYPE, name: "p-s" });
        for (const [position, placed] of program.entries()) {
          if (position === script.failsAt) throw new Error("the program threw");
          const answer = declare(placed);
          answer.catch(() => undefined);
          answers.set(placed, answer);
          if (operation.serial) await answer;
        }
        await Promise.all(answers.values());
        await monitor.registerResourceOutputs({ urn: ROOT, outputs: {} });
        script.finished();
        await monitor.signalAndWaitForShutdown({});
        return {};
      } catch (error) {
        return { error: (error as Error).message };
      }
    },
  });
  return [language, implement(CallbacksDefinition, { invoke: () => ({}) })];
}
