// Terraform's calls for one object, with Terraform's values.
import { type PropertyPath, PurlinError } from "@purlin/model";
import type { CheckFailure } from "@purlin/protocol/pulumi/provider";
import type { DynamicValue, Identity } from "@purlin/protocol/terraform/messages";
import { type Diagnostics, stepsOf } from "../plugin/diagnostics.js";
import type { Session } from "../plugin/session.js";
import type { Member } from "../schema/catalog.js";
import { isEqual, type Value } from "../values/value.js";
import { decodeValue, encodeValue } from "../values/wire.js";
import type { PlannedChange } from "./diff.js";
import { Identities, storedByNewer } from "./identity.js";
import { withIgnoredFromPrior } from "./ignored.js";
import { proposeState, withPriorNulls } from "./propose.js";
import type { Stored } from "./stored.js";
import type { Timeout } from "./timeouts.js";
import { withoutWriteOnly } from "./write-only.js";

/** An object's state. It is null if the object does not exist. */
export interface Instance {
  readonly state: Value;
  readonly private: Uint8Array;
  readonly identity: Value;
}

export interface Plan extends PlannedChange {
  /** The planned state as the provider encoded it, which keeps the refinements of unknown values. */
  readonly plannedState: DynamicValue | undefined;
  readonly plannedPrivate: Uint8Array;
  readonly priorIdentity: Value;
  readonly plannedIdentity: Identity | undefined;
  /** The paths of `ignoreChanges`, if the provider planned a change at one of them that has been undone. */
  readonly undone?: readonly string[];
}

export interface PlanOptions {
  /** The property paths of `ignoreChanges`. */
  readonly ignored?: readonly string[];
  /** Proposes null for write-only attributes, as their state has. They stay in the configuration. */
  readonly omitsWriteOnly?: boolean;
}

export const ABSENT: Instance = { state: null, private: new Uint8Array(), identity: null };

export class RemoteObject {
  readonly identities: Identities;
  readonly #session: Session;
  readonly #diagnostics: Diagnostics;

  constructor(
    session: Session,
    readonly member: Member,
    urn: string,
  ) {
    this.#session = session;
    this.#diagnostics = session.diagnostics(member.type, urn);
    this.identities = new Identities(session, member.name, this.#diagnostics);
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
    if (stored.schemaVersion > schemaVersion) throw storedByNewer(this.#session, "state");
    const request = {
      typeName,
      version: BigInt(stored.schemaVersion),
      rawState: { json: Buffer.from(stored.attributes) },
    };
    const response = await this.#session.client.query((calls) => calls.upgradeResourceState(request));
    const state = decodeValue(type, (await this.#diagnostics.accept(response)).upgradedState);
    if (state === null)
      throw new PurlinError("PROVIDER_BAD_REPLY", "the provider returned null when it upgraded the stored state");
    return { state, private: stored.private, identity: await this.identities.fromStored(stored.identity) };
  }

  async plan(prior: Instance, given: Value, { ignored = [], omitsWriteOnly = false }: PlanOptions = {}): Promise<Plan> {
    const { name: typeName, type } = this.member;
    const config = withPriorNulls(type, prior.state, given);
    const request = {
      typeName,
      priorState: this.#encode(prior.state),
      proposedNewState: this.#encode(
        proposeState(type, prior.state, omitsWriteOnly ? withoutWriteOnly(type, config) : config),
      ),
      config: this.#encode(config),
      priorPrivate: prior.private,
      priorIdentity: this.identities.encode(prior.identity),
    };
    const response = await this.#session.client.query((calls) => calls.planResourceChange(request));
    const { plannedState, plannedPrivate, plannedIdentity, requiresReplace } = await this.#diagnostics.accept(response);
    const planned = decodeValue(type, plannedState);
    // Applying a null plan would delete the object.
    if (planned === null && config !== null)
      throw new PurlinError("PROVIDER_BAD_REPLY", "the provider has planned no object for this configuration");
    const replacing: PropertyPath[] = requiresReplace.map(stepsOf);
    const plan = {
      prior: prior.state,
      priorIdentity: prior.identity,
      config,
      planned,
      replacing,
      plannedState,
      plannedPrivate,
      plannedIdentity,
    };
    if (!response.legacyTypeSystem || ignored.length === 0) return plan;
    // The old SDK may rewrite a configured value, such as to its hash, and then does so to the state's value too.
    const restored = withIgnoredFromPrior(type, prior.state, planned, ignored);
    if (isEqual(type, restored, planned)) return plan;
    return { ...plan, planned: restored, plannedState: this.#encode(restored), undone: ignored };
  }

  async planDelete(prior: Instance): Promise<Plan> {
    const asked = this.#session.plansDeletes ? await this.plan(prior, null) : undefined;
    return {
      prior: prior.state,
      config: null,
      planned: null,
      replacing: [],
      plannedState: this.#encode(null),
      plannedPrivate: asked?.plannedPrivate ?? prior.private,
      priorIdentity: prior.identity,
      plannedIdentity: asked?.plannedIdentity ?? this.identities.encode(prior.identity),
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
      plannedIdentity: plan.plannedIdentity,
    };
    return this.#session.client.mutate(async (calls) => {
      const response = await timeout.limit((options) => calls.applyResourceChange(request, options));
      const applied = decodeValue(this.member.type, response.newState);
      // The old SDK has the undone change in its private state too, and then returns an empty value for it.
      const state = plan.undone ? withIgnoredFromPrior(this.member.type, plan.prior, applied, plan.undone) : applied;
      const identity = this.identities.decode(response.newIdentity) ?? plan.priorIdentity;
      return { state, identity, private: response.private, errors: await this.#diagnostics.errorsIn(response) };
    });
  }

  async refresh(known: Instance, timeout: Timeout): Promise<Instance> {
    const request = {
      typeName: this.member.name,
      currentState: this.#encode(timeout.into(known.state)),
      private: timeout.intoPrivate(known.private),
      currentIdentity: this.identities.encode(known.identity),
    };
    const response = await this.#session.client.query((calls) =>
      timeout.limit((options) => calls.readResource(request, options)),
    );
    const state = decodeValue(this.member.type, (await this.#diagnostics.accept(response)).newState);
    const identity = this.identities.decode(response.newIdentity) ?? known.identity;
    return { state: timeout.outOf(state, known.state), identity, private: response.private };
  }

  /** Imports an object by ID. The state is partial, and needs a refresh. */
  async import(id: string): Promise<Instance> {
    const { name, type } = this.member;
    const response = await this.#session.client.query((calls) => calls.importResourceState({ typeName: name, id }));
    const { importedResources } = await this.#diagnostics.accept(response);
    const found = importedResources.find(({ typeName }) => typeName === name);
    return found
      ? {
          state: decodeValue(type, found.state),
          private: found.private,
          identity: this.identities.decode(found.identity),
        }
      : ABSENT;
  }

  #encode(value: Value): DynamicValue {
    return encodeValue(this.member.type, value);
  }
}
