import { type JsonObject, UNKNOWN_SENTINELS } from "@purlin/model";
import { createClient, type Handlers, type Network, RpcError, StatusCode } from "@purlin/protocol";
import {
  type DiffRequest,
  ErrorResourceInitFailed,
  type ResourceProviderDefinition,
} from "@purlin/protocol/pulumi/provider";
import { ResourceStatusDefinition, ViewStep_Op } from "@purlin/protocol/pulumi/resource_status";
import { type Cloud, type CloudObject, outputsOf } from "./cloud.js";

export interface Mutation {
  kind: "creating" | "updating" | "deleting";
  urn: string;
  object?: CloudObject | undefined;
  inputs?: JsonObject;
}

export interface Conditions {
  network: Network;
  cloud: Cloud;
  pause(): Promise<void>;
  /** Checks a mutation that is about to happen, and gives the fault that it meets. */
  before(mutation: Mutation): string | undefined;
  created(object: CloudObject): void;
  ended(objects: CloudObject[], unseen: boolean): void;
}

const died = () => new RpcError(StatusCode.unavailable, "the provider died");

function compare({ olds = {}, news = {}, ignoreChanges }: DiffRequest) {
  const diffs = ["a", "b", "name"].filter((key) => olds[key] !== news[key] && !ignoreChanges.includes(key));
  return { changes: diffs.length > 0 ? 2 : 1, diffs, replaces: diffs.filter((key) => key !== "b") };
}

export function simulatedProvider({
  network,
  cloud,
  pause,
  before,
  created,
  ended,
}: Conditions): Handlers<typeof ResourceProviderDefinition> {
  let region = "";

  async function mutate(mutation: Mutation, effect: (unseen: boolean) => CloudObject) {
    await pause();
    const fault = before(mutation);
    if (fault === "die-before") throw died();
    if (fault === "error" || (/^(partial|await)$/.test(fault ?? "") && mutation.kind === "deleting"))
      throw new Error("refused");
    if (fault === "await") {
      if (mutation.kind === "creating" && mutation.inputs?.ids === "drawn") effect(false).isBegun = true;
      throw RpcError.withDetail(StatusCode.unknown, "not yet", "pulumirpc.ErrorResourceAwaitFailed", new Uint8Array());
    }
    const object = effect(fault === "die-after");
    const [{ id }, values] = [object, outputsOf(object)];
    await pause();
    if (fault === "die-after") throw died();
    if (fault !== "partial") return { id, properties: values };
    const detail = ErrorResourceInitFailed.encode(
      ErrorResourceInitFailed.fromPartial({ id, properties: values, reasons: ["not ready"] }),
    );
    throw RpcError.withDetail(StatusCode.unknown, "not ready", "pulumirpc.ErrorResourceInitFailed", detail.finish());
  }

  async function publishView(
    request: { resourceStatusAddress: string; resourceStatusToken: string; name: string },
    values: JsonObject = {},
  ) {
    if (!values.views) return;
    const view = { type: "sim:index:Part", name: `${request.name}-part` };
    const status = createClient(ResourceStatusDefinition, network.connect(request.resourceStatusAddress));
    await status.publishViewSteps({
      token: request.resourceStatusToken,
      steps: [{ ...view, op: ViewStep_Op.CREATE, new: view }],
    });
  }

  return {
    handshake: () => ({ acceptSecrets: true }),
    checkConfig: ({ news }) => ({ inputs: news }),
    diffConfig: compare,
    attach: () => ({}),
    configure: ({ args }) => ((region = String(args?.a ?? "")), {}),
    cancel: () => ({}),
    check({ news = {}, olds, randomSeed }) {
      if (news.ids !== "drawn") return { inputs: news };
      return { inputs: { ...news, name: olds?.name ?? `drawn-${Buffer.from(randomSeed).toString("hex", 0, 8)}` } };
    },
    diff: async (request) => (await pause(), compare(request)),
    async create(request) {
      const { urn, properties = {}, preview } = request;
      await publishView(request, properties);
      if (preview) return { properties };
      const namesake = properties.ids === "drawn" ? cloud.find(region, String(properties.name)) : undefined;
      if (namesake?.alive && !namesake.isBegun) throw new Error("exists");
      return mutate({ kind: "creating", urn, inputs: properties }, () => {
        const object = cloud.add(properties, urn, region);
        created(object);
        return object;
      });
    },
    async update({ urn, id, olds, news = {}, preview }) {
      const object = cloud.find(region, id, olds)!;
      if (!object.alive) throw new Error("no such object");
      return preview
        ? { properties: outputsOf({ ...object, values: news }) }
        : mutate({ kind: "updating", urn, object, inputs: news }, () => Object.assign(object, { values: news }));
    },
    async delete({ urn, id, properties }) {
      const object = cloud.find(region, id, properties)!;
      await mutate({ kind: "deleting", urn, object }, (unseen) => (ended(cloud.end(object), unseen), object));
      return {};
    },
    async read({ id, properties }) {
      await pause();
      const object = id === UNKNOWN_SENTINELS.string ? undefined : cloud.find(region, id, properties);
      return object?.alive ? { id: object.id, properties: outputsOf(object), inputs: object.values } : {};
    },
  };
}
