import { type JsonObject, STACK_TYPE, UNKNOWN_SENTINELS } from "@purlin/model";
import {
  createClient,
  fromWireProperties,
  implement,
  type Network,
  type Service,
  toWireProperties,
} from "@purlin/protocol";
import { CallbacksDefinition } from "@purlin/protocol/pulumi/callback";
import { EngineDefinition, LogSeverity } from "@purlin/protocol/pulumi/engine";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { ResourceMonitorDefinition, TransformRequest, TransformResponse } from "@purlin/protocol/pulumi/resource";
import { lowerOutputValues } from "../../src/monitor/output-values.js";
import type { Operation } from "./case.js";
import { type Placed, ROOT } from "./layout.js";
import { migrate } from "./migration.js";

export interface Script {
  network: Network;
  program: Placed[];
  operation: Operation;
  /** The program throws, or logs an error and ends, instead of declaring the resource at this position. */
  stops: [at: number, how: string] | undefined;
  outsideId(placed: Placed): string | undefined;
  pause(): Promise<void>;
  /** An `apply` did not run, so this resource is not declared. */
  skipped(placed: Placed): void;
  finished(): void;
  address(): string;
}

interface Answer {
  urn: string;
  id: string;
  /** Of a read: the address and the revision of what it saw. */
  seen?: string;
}

const UNKNOWN = UNKNOWN_SENTINELS.string;
const isKnown = ({ id }: Answer, { is }: Placed) => is.kind === "component" || (id !== "" && id !== UNKNOWN);

/** Behaves as an SDK does: a resource is declared once all that it refers to has been answered. */
export function simulatedLanguage(script: Script): Service[] {
  const { network, program, operation } = script;
  // A partial update would only refuse them.
  const isPartial = operation.targets.length + operation.excludes.length + operation.replaces.length > 0;
  const migrations = isPartial ? [] : operation.migrations;
  let engineAddress = "";
  const language = implement(LanguageRuntimeDefinition, {
    handshake: (request) => (({ engineAddress } = request), {}),
    async run({ monitorAddress }) {
      const monitor = createClient(ResourceMonitorDefinition, network.connect(monitorAddress));
      const answers = new Map<Placed | undefined, Promise<Answer | undefined>>();
      const transform = { target: script.address(), token: "transform" };

      async function declare(placed: Placed): Promise<Answer | undefined> {
        const { is, links, type, name, aliasesByParent } = placed;
        const needs = [
          ...[
            links.aFrom,
            links.bFrom,
            links.parent,
            links.provider,
            links.dependsOn,
            links.deletedWith,
            links.replaceWith,
          ],
          ...aliasesByParent.map(({ parent }) => parent),
        ];
        const answered = await Promise.all(needs.map((link) => answers.get(link)));
        const [aFrom, bFrom, parent, provider, dependsOn, deletedWith, replaceWith] = answered;
        const isInsideSkipped = needs.some((link, index) => link && !answered[index]);
        if (isInsideSkipped || (is.insideApply && aFrom && !isKnown(aFrom, links.aFrom!)))
          return void script.skipped(placed);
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
          const { urn, properties = {} } = await monitor.readResource({ ...common, id });
          return {
            id,
            urn,
            seen: properties.arn ? `@${String(properties.arn)}=${String(properties.revision)}` : UNKNOWN,
          };
        }
        const value = (own: number, from: Answer | undefined, link: Placed | undefined, seen = "") =>
          (from && !isKnown(from, link!)) || seen === UNKNOWN ? UNKNOWN : `${own}:${from?.id ?? ""}${seen}`;
        return monitor.registerResource({
          ...common,
          custom: is.kind !== "component",
          object: {
            a: value(is.a, aFrom, links.aFrom),
            b: value(is.b, bFrom, links.bFrom, bFrom?.seen),
            ...placed.identity,
            ...(is.views && is.kind === "custom" && { views: true }),
          },
          propertyDependencies: { a: { urns: aFrom ? [aFrom.urn] : [] }, b: { urns: bFrom ? [bFrom.urn] : [] } },
          deletedWith: deletedWith?.urn,
          replaceWith: replaceWith ? [replaceWith.urn] : [],
          aliasURNs: placed.aliases.filter((old) => !aliasesByParent.some(({ urn }) => urn === old)),
          aliases: aliasesByParent.map(({ name, parent }) => ({
            alias: { $case: "spec", value: { name, parent: { $case: "parentUrn", value: parent.urn } } },
          })),
          importId: is.kind === "custom" ? script.outsideId(placed) : undefined,
          replacementTrigger: is.trigger || undefined,
          ignoreChanges: is.ignoreA ? ["a"] : [],
          replaceOnChanges: is.replaceOnB ? ["b"] : [],
          hooks: is.hooks ? { beforeDelete: ["hook"], afterCreate: ["hook"] } : undefined,
          transforms: is.transformed ? [transform] : [],
          stateMigrations: migrations.includes(placed.key) ? [{ ...transform, token: "migration" }] : [],
          protect: is.protect,
          retainOnDelete: is.retain,
          deleteBeforeReplace: is.deleteFirst,
          supportsResultReporting: true,
        });
      }

      try {
        await monitor.registerResourceHook({ name: "hook", callback: { target: script.address(), token: "hook" } });
        if (operation.stackTransform) await monitor.registerStackTransform(transform);
        await monitor.registerResource({ type: STACK_TYPE, name: "p-s" });
        for (const [position, placed] of program.entries()) {
          if (position === script.stops?.[0]) {
            if (script.stops[1] === "program") throw new Error("the program threw");
            const engine = createClient(EngineDefinition, network.connect(engineAddress));
            await engine.log({ severity: LogSeverity.ERROR, message: "main threw" });
            break;
          }
          const answer = declare(placed);
          answer.catch(() => undefined);
          answers.set(placed, answer);
          if (operation.serial) await answer;
        }
        await Promise.all(answers.values());
        const outputs: Record<string, string> = {};
        for (const [placed, answer] of answers) outputs[`r${placed!.key}`] = (await answer)?.id || UNKNOWN;
        await monitor.registerResourceOutputs({ urn: ROOT, outputs });
        script.finished();
        await monitor.signalAndWaitForShutdown({});
        return {};
      } catch (error) {
        return { error: (error as Error).message };
      }
    },
  });
  const callbacks = implement(CallbacksDefinition, {
    async invoke({ token, request }) {
      if (token !== "migration") return token === "transform" ? { response: changeNothing(request) } : {};
      await script.pause();
      return { response: migrate(program, request) };
    },
  });
  return [language, callbacks];
}

/** Answers as the Node SDK does, which drops the dependencies of values and sets every flag. */
function changeNothing(request: Uint8Array): Uint8Array {
  const { properties: given, options } = TransformRequest.decode(request);
  const properties: JsonObject = toWireProperties(lowerOutputValues(fromWireProperties(given)));
  const { protect = false, retainOnDelete = false, deleteBeforeReplace = false } = options!;
  return TransformResponse.encode({
    properties,
    options: { ...options!, protect, retainOnDelete, deleteBeforeReplace },
  }).finish();
}
