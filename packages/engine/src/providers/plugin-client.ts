import {
  asSecret,
  carrySecrets,
  containsSecrets,
  containsUnknowns,
  type JsonObject,
  mapValues,
  parseUrn,
  type PropertyMap,
  PurlinError,
  type ResourceState,
  transformProperties,
  Unknown,
  type Urn,
} from "@purlin/model";
import { DELETES_BEFORE_REPLACING } from "@purlin/plugin-kit";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import {
  type CallRequest,
  type CallResponse,
  CheckRequest_AutonamingOptions_Mode as NamingMode,
  type ConstructRequest,
  type ConstructResponse,
  ErrorResourceInitFailed,
  type ProviderHandshakeResponse,
} from "@purlin/protocol/pulumi/provider";
import { NO_OPINION, type ProviderDiff } from "../decide/diff.js";
import { echoesOf, providerSecrets, repeatableSecrets, withSecretsFrom } from "../decide/secret-marks.js";
import type { Reporter } from "../events/reporter.js";
import { type SecretText } from "../secrets/texts.js";
import { restoreAssetContents, withoutAssetContents } from "./asset-contents.js";
import { type Connection, type ProviderClient, statusOf, unreadableReply } from "./connection.js";
import type { Parameterization } from "./package-spec.js";
import { type Abilities, checkConfig, configure, diffConfig } from "./plugin-config.js";
import type { CheckArguments, Checked, Invoked, Observation, Plugin, ViewContext } from "./provider.js";
import { fromWireDiff } from "./wire-diff.js";

export interface PluginContext {
  readonly dryRun: boolean;
  /** Whether a preview may call `Create` and `Update` of a provider that supports that. */
  readonly asksForPreviews: boolean;
  readonly reporter: Reporter;
  readonly hashAssets: (properties: PropertyMap) => Promise<PropertyMap>;
}

interface Reply {
  readonly id?: string;
  readonly properties: JsonObject | undefined;
  readonly inputs?: JsonObject | undefined;
  readonly refreshBeforeUpdate: boolean;
}

const NAMING_MODES = { propose: NamingMode.PROPOSE, enforce: NamingMode.ENFORCE, disable: NamingMode.DISABLE };

/** A provider process, as the engine uses it. While its config is unknown, it is not asked anything. */
export class PluginClient implements Plugin {
  readonly #connection: Connection;
  readonly #handshake: ProviderHandshakeResponse | undefined;
  readonly #context: PluginContext;
  readonly #extensions = new Map<Parameterization, Promise<void>>();
  #abilities: Promise<Abilities | undefined> | undefined;
  #configSecrets: readonly SecretText[] = [];

  constructor(connection: Connection, handshake: ProviderHandshakeResponse | undefined, context: PluginContext) {
    this.#connection = connection;
    this.#handshake = handshake;
    this.#context = context;
  }

  checkConfig(request: CheckArguments): Promise<Checked> {
    return checkConfig(this.#connection, request);
  }

  diffConfig(old: ResourceState, next: ResourceState): Promise<ProviderDiff> {
    return diffConfig(this.#connection, old, next);
  }

  async configure(state: ResourceState): Promise<void> {
    this.#configSecrets = providerSecrets(state);
    this.#abilities = configure(this.#connection, state, this.#handshake).then((abilities) => {
      if (abilities || this.#context.dryRun) return abilities;
      // Pulumi can store such a config. Asking nothing would count a delete as done.
      throw new PurlinError("UNKNOWN_INPUT", `part of the config of ${state.urn} is unknown in the state`, {
        hint: "Run `purlin up` to record it, or add --run-program.",
      });
    });
    await this.#abilities;
  }

  async check({ urn, olds, oldOutputs, news, seed, naming }: CheckArguments): Promise<Checked> {
    const abilities = await this.#abilities;
    if (!abilities) return { inputs: news, failures: [] };
    if (naming?.insistent && !abilities.autonaming) {
      this.#context.reporter.log(
        "warning",
        `the provider "${this.#connection.name}" does not follow pulumi:autonaming`,
        { urn },
      );
    }
    const request = {
      ...identify(urn),
      olds: encode(olds, abilities),
      oldOutputs: oldOutputs && encode(withoutAssetContents(oldOutputs), abilities),
      news: encode(news, abilities),
      randomSeed: seed,
      autonaming:
        naming && abilities.autonaming
          ? { proposedName: naming.proposedName, mode: NAMING_MODES[naming.mode] }
          : undefined,
    };
    const { inputs, failures } = await this.#connection.query("Check", request, (client) => client.check(request));
    const others = [...this.#configSecrets, ...repeatableSecrets({ inputs: olds ?? {}, outputs: oldOutputs ?? {} })];
    return { inputs: withSecretsFrom({ urn, inputs: news }, await this.#decode(inputs), others), failures };
  }

  async diff(old: ResourceState, { urn, inputs, ignoreChanges = [] }: ResourceState): Promise<ProviderDiff> {
    const abilities = await this.#abilities;
    if (!abilities) {
      this.#context.reporter.log(
        "warning",
        "its provider's config is not known yet, so the update may differ from this preview",
        { urn },
      );
      return NO_OPINION;
    }
    const request = {
      ...identify(urn),
      ...describeOld(old, abilities),
      news: encode(withoutAssetContents(inputs), abilities),
      ignoreChanges: [...ignoreChanges],
    };
    return fromWireDiff(await this.#connection.query("Diff", request, (client) => client.diff(request)));
  }

  async deletesFirst(): Promise<boolean> {
    return (await this.#connection.capabilities()).includes(DELETES_BEFORE_REPLACING);
  }

  /** What to assume in a preview, of a provider that cannot be asked. Undefined when it has to be called. */
  #assumed({ inputs = {} }: ResourceState, abilities: Abilities): Observation | undefined {
    const { dryRun, asksForPreviews } = this.#context;
    return dryRun && !(abilities.previews && asksForPreviews) ? { id: "", outputs: inputs } : undefined;
  }

  async create(next: ResourceState, views: ViewContext): Promise<Observation> {
    const abilities = await this.#abilities;
    const preview = this.#context.dryRun;
    const assumed = abilities && this.#assumed(next, abilities);
    if (!abilities || assumed) return assumed ?? { id: "", outputs: {} };
    const request = {
      ...identify(next.urn),
      ...views,
      properties: encode(next.inputs, abilities),
      preview,
      timeout: next.customTimeouts?.create,
    };
    return this.#observe("Create", next, (client) => client.create(request));
  }

  async planCreate({ urn, inputs }: ResourceState): Promise<PropertyMap | undefined> {
    const abilities = await this.#abilities;
    if (!abilities?.previews) return undefined;
    const request = { ...identify(urn), properties: encode(inputs, abilities), preview: true };
    return this.#decode((await this.#connection.call("Create", (client) => client.create(request))).properties);
  }

  async update(old: ResourceState, next: ResourceState, views: ViewContext): Promise<Observation> {
    const abilities = await this.#abilities;
    const preview = this.#context.dryRun;
    const assumed = abilities && this.#assumed(next, abilities);
    if (!abilities || assumed) return assumed ?? { id: "", outputs: {} };
    const request = {
      ...identify(next.urn),
      ...describeOld(old, abilities),
      ...views,
      news: encode(next.inputs, abilities),
      ignoreChanges: [...(next.ignoreChanges ?? [])],
      timeout: next.customTimeouts?.update,
      preview,
    };
    return this.#observe("Update", next, (client) => client.update(request), old);
  }

  async read(state: ResourceState, views: ViewContext): Promise<Observation> {
    const abilities = await this.#abilities;
    const { id = "", inputs = {}, outputs = {} } = state;
    if (!abilities) return { id, outputs };
    const request = {
      ...identify(state.urn),
      ...views,
      id,
      properties: state.outputs && encode(withoutAssetContents(outputs), abilities),
      inputs: state.inputs && encode(withoutAssetContents(inputs), abilities),
      timeout: state.customTimeouts?.read,
    };
    const seen = await this.#observe("Read", state, (client) => client.read(request));
    const restore = (values: PropertyMap, before: PropertyMap): PropertyMap =>
      carrySecrets(restoreAssetContents(values, [inputs, outputs]), before);
    return { ...seen, outputs: restore(seen.outputs, outputs), inputs: seen.inputs && restore(seen.inputs, inputs) };
  }

  async delete(old: ResourceState, views: ViewContext): Promise<void> {
    const abilities = await this.#abilities;
    if (!abilities || this.#context.dryRun) return;
    const { olds: properties, ...rest } = describeOld(old, abilities);
    const request = { ...identify(old.urn), ...rest, ...views, properties, timeout: old.customTimeouts?.delete };
    await this.#connection.call("Delete", (client) => client.delete(request));
  }

  async invoke(tok: string, args: PropertyMap): Promise<Invoked | undefined> {
    const abilities = await this.#abilities;
    if (!abilities) return undefined;
    const request = { tok, args: encode(args, abilities), preview: this.#context.dryRun };
    const response = await this.#connection.call("Invoke", (client) => client.invoke(request));
    const result = await this.#decode(response.return);
    const mayLeak = !abilities.wire.secrets && containsSecrets(args);
    return { result: mayLeak ? mapValues(result, asSecret) : result, failures: response.failures };
  }

  async construct(request: Partial<ConstructRequest>, inputs: PropertyMap): Promise<ConstructResponse | undefined> {
    const abilities = await this.#abilities;
    if (!abilities) return undefined;
    const whole = { ...request, inputs: toWireProperties(inputs, abilities.wire), acceptsOutputValues: true };
    return this.#connection.call("Construct", (client) => client.construct(whole));
  }

  async call(request: Partial<CallRequest>, args: PropertyMap): Promise<CallResponse | undefined> {
    const abilities = await this.#abilities;
    if (!abilities) return undefined;
    const whole = { ...request, args: toWireProperties(args, abilities.wire), acceptsOutputValues: true };
    return this.#connection.call("Call", (client) => client.call(whole));
  }

  cancel(): Promise<void> {
    return this.#connection.cancel();
  }

  extend(extension: Parameterization): Promise<void> {
    const done = this.#extensions.get(extension) ?? this.#connection.parameterize(extension);
    this.#extensions.set(extension, done);
    return done;
  }

  close(graceMs?: number): Promise<void> {
    return this.#connection.close(graceMs);
  }

  async #observe(
    method: string,
    subject: ResourceState,
    send: (client: ProviderClient) => Promise<Reply>,
    old?: ResourceState,
  ): Promise<Observation> {
    let reply: Reply;
    let failure: Observation["failure"];
    try {
      reply = await this.#connection.call(method, send);
    } catch (error) {
      const detail = statusOf(error)?.detail("pulumirpc.ErrorResourceInitFailed");
      if (!detail) throw error;
      const partial = ErrorResourceInitFailed.decode(detail);
      const { message } = error as Error;
      reply = partial;
      failure = { error: error as Error, reasons: partial.reasons.length > 0 ? partial.reasons : [message] };
    }
    try {
      const { id = "" } = reply;
      const echoes = echoesOf(subject, [...this.#configSecrets, ...(old ? repeatableSecrets(old) : [])]);
      const outputs = carrySecrets(this.#known(await this.#decode(reply.properties)), subject.inputs);
      const inputs = reply.inputs && this.#known(await this.#decode(reply.inputs));
      return {
        id,
        hasSecretId: echoes?.occurIn(id) ?? false,
        outputs: echoes?.mark(outputs) ?? outputs,
        inputs: inputs && (echoes?.mark(inputs) ?? inputs),
        refreshBeforeUpdate: reply.refreshBeforeUpdate,
        ...(failure && { failure }),
      };
    } catch (error) {
      throw unreadableReply(this.#connection.name, error);
    }
  }

  /** Outside a preview an unknown value is the provider's mistake. The object still has to be recorded. */
  #known(values: PropertyMap): PropertyMap {
    if (this.#context.dryRun || !containsUnknowns(values)) return values;
    return transformProperties(values, (value) => (value instanceof Unknown ? null : value));
  }

  /** An asset that a provider names may not be readable here, and that must not cost us the reply. */
  async #decode(struct: JsonObject | undefined): Promise<PropertyMap> {
    const properties = fromWireProperties(struct);
    return this.#context.hashAssets(properties).catch(() => properties);
  }
}

function identify(urn: Urn): { urn: Urn; name: string; type: string } {
  const { name, type } = parseUrn(urn);
  return { urn, name, type };
}

/** Only components and methods take output values. */
function encode(properties: PropertyMap | undefined, { wire }: Abilities): JsonObject {
  return toWireProperties(properties, { ...wire, outputs: false });
}

function describeOld(
  old: ResourceState,
  abilities: Abilities,
): { id: string; olds: JsonObject; oldInputs: JsonObject } {
  return {
    id: old.id ?? "",
    olds: encode(withoutAssetContents(old.outputs), abilities),
    oldInputs: encode(withoutAssetContents(old.inputs), abilities),
  };
}
