import {
  containsUnknowns,
  decryptSecrets,
  findStoredSecrets,
  fromStoredProperties,
  type JsonObject,
  mapValues,
  messageOf,
  type PlannedOutputs,
  type PropertyMap,
  PurlinError,
  stackOutputs,
  type StoredDeployment,
} from "@purlin/model";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import type { Reporter } from "../events/reporter.js";
import type { Control } from "../context/control.js";
import type { Ports } from "../context/ports.js";
import type { UnreadableOutputs } from "./unreadable-outputs.js";

/** Reads other stacks on the same backend. Only their secrets need their key. */
export class StackReader {
  /** A preview has been given an output that is not known yet. */
  hasGivenUnknowns = false;
  readonly #states = new Map<string, Promise<StoredDeployment>>();
  readonly #awaited = new Map<string, Promise<PlannedOutputs | undefined>>();

  constructor(
    readonly own: StackName,
    readonly ports: Ports,
    readonly reporter: Reporter,
    readonly control: Control,
    readonly unreadable: UnreadableOutputs,
  ) {}

  /** In a set, it waits for the stack, and a preview gets the outputs that are planned. */
  async outputs(name: string): Promise<PropertyMap> {
    const planned = await this.#await(name);
    if (!planned) return this.recordedOutputs(name);
    const outputs = await this.#decode(name, { secrets_providers: planned.secretsProvider }, planned.outputs);
    this.hasGivenUnknowns ||= containsUnknowns(outputs);
    const { project, stack } = this.#resolve(name);
    this.reporter.explainer.noteUpstream(name, `${project}/${stack}`, planned.causes);
    return outputs;
  }

  /** It waits for nothing, since the program may no longer have the reference. */
  async recordedOutputs(name: string): Promise<PropertyMap> {
    const state = await this.#read(name);
    return this.#decode(name, state, stackOutputs(state));
  }

  async resourceOutputs(name: string): Promise<PropertyMap> {
    await this.#await(name);
    const state = await this.#read(name);
    const live = (state.resources ?? []).filter((resource) => !resource.delete);
    return this.#decrypt(
      state,
      Object.fromEntries(live.map(({ urn, type, outputs = {} }) => [urn, { type, outputs }])),
    );
  }

  async #await(name: string): Promise<PlannedOutputs | undefined> {
    const { set } = this.ports;
    if (!set) return undefined;
    // What a refresh has read before the wait is out of date after it.
    const awaited =
      this.#awaited.get(name) ??
      this.control.unlessHalted(set.awaitUpstream(this.#resolve(name))).finally(() => this.#states.delete(name));
    this.#awaited.set(name, awaited);
    return awaited;
  }

  #read(name: string): Promise<StoredDeployment> {
    const state = this.#states.get(name) ?? this.ports.readState(this.#resolve(name));
    this.#states.set(name, state);
    return state;
  }

  #resolve(name: string): StackName {
    const [first = "", second, third, ...extra] = name.split("/");
    if (extra.length > 0) {
      throw new PurlinError("INVALID_STACK_NAME", `"${name}" is not the name of a stack`, {
        hint: "Write organization/project/stack.",
      });
    }
    if (second === undefined) return { ...this.own, stack: first };
    return { organization: first, project: third === undefined ? this.own.project : second, stack: third ?? second };
  }

  async #decrypt(state: StoredDeployment, values: JsonObject): Promise<PropertyMap> {
    return fromStoredProperties(await decryptSecrets(values, this.ports.decrypter(state.secrets_providers)));
  }

  async #decode(name: string, state: StoredDeployment, outputs: JsonObject): Promise<PropertyMap> {
    try {
      return await this.#decrypt(state, outputs);
    } catch (error) {
      const plain = mapValues(outputs, (value) => (findStoredSecrets(value).length > 0 ? undefined : value));
      const hidden = Object.keys(outputs).filter((key) => !Object.hasOwn(plain, key));
      const readable = fromStoredProperties(plain);
      this.unreadable.add(name, hidden, messageOf(error), readable);
      this.reporter.log(
        "warning",
        `these secret outputs of the stack ${name} cannot be decrypted, so nothing that uses them is deployed: ${hidden.join(", ")} (${messageOf(error)})`,
      );
      return readable;
    }
  }
}
