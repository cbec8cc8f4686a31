// Terraform's calls for one object, with Terraform's values.
import { type PropertyPath, PurlinError } from "@purlin/model";
import type { CheckFailure } from "@purlin/protocol/pulumi/provider";
import type { DynamicValue } from "@purlin/protocol/terraform/messages";
import { type Diagnostics, stepsOf } from "../plugin/diagnostics.js";
import type { Session } from "../plugin/session.js";
import type { Member } from "../schema/catalog.js";
import type { Value } from "../values/value.js";
import { decodeValue, encodeValue } from "../values/wire.js";
import type { PlannedChange } from "./diff.js";
import { proposeState, withPriorNulls } from "./propose.js";
import type { Stored } from "./stored.js";
import type { Timeout } from "./timeouts.js";

/** An object's state. It is null if the object does not exist. */
export interface Instance {
  readonly state: Value;
  readonly private: Uint8Array;
}

export interface Plan extends PlannedChange {
  /** The planned state as the provider encoded it, which keeps the refinements of unknown values. */
  readonly plannedState: DynamicValue | undefined;
  readonly plannedPrivate: Uint8Array;
}

export const ABSENT: Instance = { state: null, private: new Uint8Array() };

export class RemoteObject {
  readonly #session: Session;
  readonly #diagnostics: Diagnostics;

  constructor(
    session: Session,
    readonly member: Member,
    urn: string,
  ) {
    this.#session = session;
    this.#diagnostics = session.diagnostics(member.type, urn);
  }

  async validate(config: Value, { warns = true } = {}): Promise<CheckFailure[]> {
    const request = {
      typeName: this.member.name,
      config: this.#encode(config),
      clientCapabilities: { writeOnlyAttributesAllowed: true },
    };
    const response = await this.#session.client.query((calls) => calls.validateResourceConfig(request));
    return (warns ? this.#diagnostics : this.#diagnostics.silent()).errorsIn(response);
  }

  async upgrade(stored: Stored): Promise<Instance> {
    const { name: typeName, schemaVersion, type } = this.member;
    if (stored.schemaVersion > schemaVersion) {
      const { name, version } = this.#session.identity;
      throw new PurlinError("STATE_TOO_NEW", `its state is from a newer version of "${name}" than ${version}`, {
        hint: "Go back to that version of the provider.",
      });
    }
    const request = {
      typeName,
      version: BigInt(stored.schemaVersion),
      rawState: { json: Buffer.from(stored.attributes) },
    };
    const response = await this.#session.client.query((calls) => calls.upgradeResourceState(request));
    const state = decodeValue(type, (await this.#diagnostics.accept(response)).upgradedState);
    if (state === null)
      throw new PurlinError("PROVIDER_BAD_REPLY", "the provider returned null when it upgraded the stored state");
    return { state, private: stored.private };
  }

  async plan(prior: Instance, given: Value): Promise<Plan> {
    const { name: typeName, type } = this.member;
    const config = withPriorNulls(type, prior.state, given);
    const request = {
      typeName,
      priorState: this.#encode(prior.state),
      proposedNewState: this.#encode(proposeState(type, prior.state, config)),
      config: this.#encode(config),
      priorPrivate: prior.private,
    };
    const response = await this.#session.client.query((calls) => calls.planResourceChange(request));
    const { plannedState, plannedPrivate, requiresReplace } = await this.#diagnostics.accept(response);
    const planned = decodeValue(type, plannedState);
    // Applying a null plan would delete the object.
    if (planned === null && config !== null)
      throw new PurlinError("PROVIDER_BAD_REPLY", "the provider has planned no object for this configuration");
    const replacing: PropertyPath[] = requiresReplace.map(stepsOf);
    return { prior: prior.state, config, planned, replacing, plannedState, plannedPrivate };
  }

  async planDelete(prior: Instance): Promise<Plan> {
    const plannedPrivate = this.#session.plansDeletes ? (await this.plan(prior, null)).plannedPrivate : prior.private;
    return {
      prior: prior.state,
      config: null,
      planned: null,
      replacing: [],
      plannedState: this.#encode(null),
      plannedPrivate,
    };
  }

  /** Applies a plan. A state may come back along with errors, if the object exists but is not as planned. */
  apply(plan: Plan, timeout: Timeout): Promise<Instance & { errors: CheckFailure[] }> {
    const request = {
      typeName: this.member.name,
      priorState: this.#encode(plan.prior),
      plannedState: plan.plannedState,
      config: this.#encode(plan.config),
      plannedPrivate: plan.plannedPrivate,
    };
    return this.#session.client.mutate(async (calls) => {
      const response = await timeout.limit((options) => calls.applyResourceChange(request, options));
      const state = decodeValue(this.member.type, response.newState);
      return { state, private: response.private, errors: await this.#diagnostics.errorsIn(response) };
    });
  }

  async refresh(known: Instance, timeout: Timeout): Promise<Instance> {
    const request = {
      typeName: this.member.name,
      currentState: this.#encode(timeout.into(known.state)),
      private: timeout.intoPrivate(known.private),
    };
    const response = await this.#session.client.query((calls) =>
      timeout.limit((options) => calls.readResource(request, options)),
    );
    const state = decodeValue(this.member.type, (await this.#diagnostics.accept(response)).newState);
    return { state: timeout.outOf(state, known.state), private: response.private };
  }

  /** Imports an object by ID. The state is partial, and needs a refresh. */
  async import(id: string): Promise<Instance> {
    const { name, type } = this.member;
    const response = await this.#session.client.query((calls) => calls.importResourceState({ typeName: name, id }));
    const { importedResources } = await this.#diagnostics.accept(response);
    const found = importedResources.find(({ typeName }) => typeName === name);
    return found ? { state: decodeValue(type, found.state), private: found.private } : ABSENT;
  }

  #encode(value: Value): DynamicValue {
    return encodeValue(this.member.type, value);
  }
}
