// Implements the engine's calls for one resource with Terraform's calls.
import { formatPropertyPath, type JsonObject, parseUrn, type PropertyMap, PurlinError } from "@purlin/model";
import { fromWireProperties, RpcError, StatusCode, toWireProperties } from "@purlin/protocol";
import {
  type CheckFailure,
  type CheckRequest,
  type CheckResponse,
  type CreateRequest,
  type CreateResponse,
  type DeleteRequest,
  type DiffRequest,
  type DiffResponse,
  DiffResponse_DiffChanges,
  ErrorResourceInitFailed,
  type ReadRequest,
  type ReadResponse,
  type UpdateRequest,
  type UpdateResponse,
} from "@purlin/protocol/pulumi/provider";
import { describeFailure, providerError } from "../plugin/diagnostics.js";
import type { Session } from "../plugin/session.js";
import type { ObjectType } from "../schema/types.js";
import { requireConfiguration, toConfiguration } from "../values/configuration.js";
import { markSensitive, toProperties, toPropertyPath } from "../values/properties.js";
import { keepSecrets, markAt } from "../values/secrets.js";
import { childOf, isEqual, toJsonText, type Value } from "../values/value.js";
import { replacingPaths, toDiff } from "./diff.js";
import { ignoreChanges, importedInputs, refreshedInputs } from "./inputs.js";
import { ABSENT, type Instance, type Plan, RemoteObject } from "./remote-object.js";
import { findStored, requireStored, STORED_KEY, storedProperty } from "./stored.js";
import { Timeout } from "./timeouts.js";
import { isSameAt, isWriteOnly } from "./write-only.js";

/** The ID of a resource that has none in Terraform. The engine needs one. */
const NO_ID = "none";

export class Lifecycle {
  readonly #object: RemoteObject;
  readonly #type: ObjectType;

  constructor(session: Session, urn: string) {
    this.#object = new RemoteObject(session, session.catalog.resource(parseUrn(urn).type), urn);
    this.#type = this.#object.member.type;
  }

  async check(request: CheckRequest): Promise<CheckResponse> {
    const news = fromWireProperties(request.news);
    const { config, failures } = toConfiguration(this.#type, news);
    return {
      inputs: toWireProperties(markSensitive(this.#type, news) as PropertyMap),
      failures: failures.length > 0 ? failures : await this.#object.validate(config),
    };
  }

  async diff(request: DiffRequest): Promise<Partial<DiffResponse>> {
    const olds = fromWireProperties(request.olds);
    const news = fromWireProperties(request.news);
    const stored = requireStored(olds);
    // Delete first, as Terraform does: a replacement usually has the old object's name, so the two cannot coexist.
    const order = { deleteBeforeReplace: true };
    if (stored.tainted) return { ...order, changes: DiffResponse_DiffChanges.DIFF_SOME, replaces: ["id"] };
    const prior = await this.#object.upgrade(stored);
    // After a refresh these are the old inputs, which a newer provider may reject. Reporting that is left to Check.
    const { config, failures } = toConfiguration(
      this.#type,
      ignoreChanges(this.#type, news, prior.state, request.ignoreChanges),
    );
    if (failures.length > 0) return order;
    const diff = toDiff(this.#type, await this.#planChange(prior, config, request), [olds, news]);
    // Force an update after a schema upgrade, so that the program gets the new schema's outputs. It applies nothing.
    if (diff.changes === DiffResponse_DiffChanges.DIFF_NONE && stored.schemaVersion < this.#object.member.schemaVersion)
      return { ...order, changes: DiffResponse_DiffChanges.DIFF_SOME, diffs: [`${STORED_KEY}.schemaVersion`] };
    return { ...order, ...diff };
  }

  async create(request: CreateRequest): Promise<Partial<CreateResponse>> {
    const inputs = fromWireProperties(request.properties);
    const config = requireConfiguration(this.#type, inputs);
    if (request.preview)
      return { properties: this.#previewOutputs((await this.#object.plan(ABSENT, config)).planned, [inputs]) };

    const timeout = new Timeout(this.#type, "create", request.timeout);
    const applied = await this.#object.apply(await this.#object.plan(ABSENT, timeout.into(config)), timeout);
    const { errors } = applied;
    if (applied.state === null) throw errors.length > 0 ? providerError(errors) : noState();
    const instance = { ...applied, state: timeout.outOf(applied.state, config) };
    const created = { id: this.#idOf(instance), properties: this.#outputs(instance, [inputs], errors.length > 0) };
    if (errors.length > 0) throw partialFailure(created, errors);
    return created;
  }

  async update(request: UpdateRequest): Promise<Partial<UpdateResponse>> {
    const olds = fromWireProperties(request.olds);
    const news = fromWireProperties(request.news);
    const upgraded = await this.#object.upgrade(requireStored(olds));
    const prior = request.preview ? upgraded : await this.#withIdentity(upgraded);
    const config = requireConfiguration(
      this.#type,
      ignoreChanges(this.#type, news, prior.state, request.ignoreChanges),
    );
    const plan = await this.#planChange(prior, config, request);
    const replacing = replacingPaths(this.#type, plan).map((path) =>
      formatPropertyPath(toPropertyPath(this.#type, path)),
    );
    if (replacing.length > 0)
      throw new PurlinError(
        "PROVIDER_ERROR",
        `the provider now plans a replacement, because of ${replacing.join(", ")}`,
        {
          hint: "Run the command again.",
        },
      );
    const sources = [olds, news];
    if (request.preview) return { properties: this.#previewOutputs(plan.planned, sources) };
    if (isEqual(this.#type, prior.state, plan.planned)) return { properties: this.#outputs(prior, sources) };

    const timeout = new Timeout(this.#type, "update", request.timeout);
    const timed = timeout.into(config);
    const applied = await this.#object.apply(
      timed === config ? plan : await this.#planChange(prior, timed, request),
      timeout,
    );
    const { errors } = applied;
    if (applied.state === null) throw errors.length > 0 ? providerError(errors) : noState();
    const properties = this.#outputs({ ...applied, state: timeout.outOf(applied.state, config) }, sources);
    if (errors.length > 0) throw partialFailure({ id: request.id, properties }, errors);
    return { properties };
  }

  async delete(request: DeleteRequest): Promise<void> {
    const prior = await this.#object.upgrade(requireStored(fromWireProperties(request.properties)));
    // Terraform too deletes only what a refresh still finds. A `local_file` that another resource has overwritten is
    // gone, and its delete would remove that other one's file. A refresh that fails must not block the delete.
    const seen = await this.#object.refresh(prior, new Timeout(this.#type, "read", 0)).catch(() => prior);
    if (seen.state === null) return;
    const timeout = new Timeout(this.#type, "delete", request.timeout);
    const timed = {
      state: timeout.into(prior.state),
      private: timeout.intoPrivate(prior.private),
      identity: seen.identity,
    };
    const { state, errors } = await this.#object.apply(await this.#object.planDelete(timed), timeout);
    if (errors.length > 0) throw providerError(errors);
    if (state !== null) throw new PurlinError("PROVIDER_BAD_REPLY", "the provider says that the object still exists");
  }

  /** Refreshes an object, imports one by ID, or adopts an instance from a Terraform state file. */
  async read(request: ReadRequest): Promise<Partial<ReadResponse>> {
    const olds = fromWireProperties(request.properties);
    const { [STORED_KEY]: given = null, ...oldInputs } = fromWireProperties(request.inputs);
    const stored = findStored(olds) ?? findStored({ [STORED_KEY]: given });
    const keepsInputs = Object.keys(olds).length > 1 && toConfiguration(this.#type, oldInputs).failures.length === 0;
    const isRefresh = stored !== undefined && keepsInputs;
    const known = stored ? await this.#object.upgrade(stored) : await this.#object.import(request.id);
    if (known.state === null) return {};
    const seen = await this.#object.refresh(known, new Timeout(this.#type, "read", request.timeout));
    if (seen.state === null) return {};

    const sensitive = (stored?.sensitivePaths ?? []).map((path) => toPropertyPath(this.#type, path));
    const marks = sensitive.filter((path) => path.length > 0).reduce(markAt, toProperties(this.#type, seen.state));
    const sources = [olds, oldInputs, marks as PropertyMap];
    const inputs = isRefresh
      ? refreshedInputs(this.#type, oldInputs, known.state, seen.state)
      : await importedInputs(this.#object, seen.state);
    return {
      id: this.#idOf(seen),
      properties: this.#outputs(seen, sources, stored?.tainted),
      inputs: toWireProperties(keepSecrets(inputs, ...(isRefresh ? [oldInputs] : sources))),
    };
  }

  /**
   * Plans a change. Terraform forgets write-only values, so a provider may ask for a replacement whenever one is
   * proposed. Where the input is as before, the request counts only if the provider repeats it without that proposal.
   */
  async #planChange(prior: Instance, config: Value, request: DiffRequest | UpdateRequest): Promise<Plan> {
    const ignored = request.ignoreChanges;
    const plan = await this.#object.plan(prior, config, { ignored });
    const writeOnly = plan.replacing.filter((path) => isWriteOnly(this.#type, path));
    if (writeOnly.length === 0) return plan;
    const before = toConfiguration(this.#type, fromWireProperties(request.oldInputs)).config;
    const unchanged = writeOnly.filter((path) => isSameAt(this.#type, before, config, path));
    if (unchanged.length === 0) return plan;
    const second = await this.#object.plan(prior, config, { ignored, omitsWriteOnly: true });
    const repeated = new Set(second.replacing.map(formatPropertyPath));
    const replacing = plan.replacing.filter(
      (path) => !unchanged.includes(path) || repeated.has(formatPropertyPath(path)),
    );
    return { ...plan, replacing };
  }

  /** Reads the identity of an object that was stored without one. Terraform's refresh before each plan does that. */
  async #withIdentity(prior: Instance): Promise<Instance> {
    if (prior.identity !== null || !this.#object.identities.isSupported) return prior;
    const { identity } = await this.#object.refresh(prior, new Timeout(this.#type, "read", 0));
    return { ...prior, identity };
  }

  #idOf({ state }: Instance): string {
    const isPublic = this.#type.fields.some(({ name, sensitive }) => name === "id" && !sensitive);
    const id = isPublic ? childOf(state, "id") : null;
    return typeof id === "number" || (typeof id === "string" && id !== "") ? String(id) : NO_ID;
  }

  #visible(state: Value, sources: readonly PropertyMap[]): PropertyMap {
    const properties = toProperties(this.#type, state, {
      keepsIntegerDigits: true,
      keeps: ({ writeOnly }) => !writeOnly,
    });
    // In a preview the Node.js SDK takes an output that is left out for unknown, even if its resource does not change.
    const unset = this.#type.fields.filter(({ name, writeOnly }) => name !== "id" && !writeOnly);
    return {
      ...Object.fromEntries(unset.map(({ property }) => [property, null])),
      ...keepSecrets(properties, ...sources),
    };
  }

  #previewOutputs(planned: Value, sources: readonly PropertyMap[]): JsonObject {
    return toWireProperties(this.#visible(planned, sources));
  }

  #outputs(instance: Instance, sources: readonly PropertyMap[], tainted = false): JsonObject {
    const { schemaVersion } = this.#object.member;
    const attributes = toJsonText(this.#type, instance.state);
    const identity = this.#object.identities.toStored(instance.identity);
    const stored = storedProperty({ schemaVersion, attributes, identity, private: instance.private, tainted });
    // After a failed apply, attributes that the provider did not reach may still be unknown.
    return { ...toWireProperties(this.#visible(instance.state, sources), KNOWN_ONLY), ...toWireProperties(stored) };
  }
}

const KNOWN_ONLY = { secrets: true, references: false, outputs: false, byteStrings: false, unknowns: false };

/** Returns the error for a failed apply that left an object, which the engine has to record. */
function partialFailure(object: { id: string; properties: JsonObject }, errors: readonly CheckFailure[]): RpcError {
  const reasons = errors.map(describeFailure);
  const detail = ErrorResourceInitFailed.encode(ErrorResourceInitFailed.fromPartial({ ...object, reasons })).finish();
  return RpcError.withDetail(StatusCode.unknown, reasons.join("\n"), "pulumirpc.ErrorResourceInitFailed", detail);
}

/** Returns the error for an apply with no result. Its status keeps the operation on record as pending. */
function noState(): RpcError {
  return new RpcError(StatusCode.unavailable, "the Terraform provider gave neither a state nor an error");
}
