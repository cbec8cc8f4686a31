import {
  asUrn,
  containsUnknowns,
  isPropertyMap,
  mapValues,
  present,
  type PropertyMap,
  type ResourceState,
  STACK_REFERENCE_TYPE,
  UNKNOWN_SENTINELS,
  type Urn,
} from "@purlin/model";
import { fromWireProperties, RpcError, StatusCode, toWireProperties } from "@purlin/protocol";
import {
  type ExistsResourceRequest,
  type ExistsResourceResponse,
  type ReadResourceRequest,
  type ReadResourceResponse,
  Result,
} from "@purlin/protocol/pulumi/resource";
import { readByInputs } from "../steps/read-object.js";
import {
  asProgramError,
  featuresOfProgram,
  optionalUrn,
  providerReferenceFor,
  sourcePositionOf,
  urnFor,
} from "./common.js";
import { lowerOutputValues } from "./output-values.js";
import type { Session } from "./session.js";

export async function readResource(
  session: Session,
  request: ReadResourceRequest,
): Promise<Partial<ReadResourceResponse>> {
  const { run } = session;
  const { type, additionalSecretOutputs } = request;
  const urn = urnFor(session, request);
  const above = session.inherited.get(request.parent as Urn);
  const isRemote = above?.isRemote === true;
  const { result, state, isUnread } = await session.declare({
    wanted: {
      urn,
      type,
      custom: true,
      external: true,
      inputs: await inputsOf(session, request),
      ...present({
        id: request.id === UNKNOWN_SENTINELS.string ? undefined : request.id,
        parent: optionalUrn(request.parent),
        provider: await providerReferenceFor(session, type, request),
        dependencies: request.dependencies.map(asUrn),
        additionalSecretOutputs,
        extensionRef: session.packages.extensionOf(request),
        sourcePosition: sourcePositionOf(session, request, urn),
      }),
    },
  });
  // As under Pulumi, the transforms of its ancestors reach its children, and their options do not.
  session.inherited.set(state.urn, { isRemote, providers: {}, transforms: above?.transforms ?? [] });
  if (result === "failed") {
    run.control.assertRunning();
    // An SDK that ignores the result would run each `apply` on `undefined`.
    if (isRemote || !(await session.sdk.takesFailedReads()))
      throw new RpcError(StatusCode.unknown, `${state.urn} could not be read`);
    return { urn: state.urn, result: Result.FAIL };
  }
  const recorded = result === "skipped" ? run.ledger.live(urn)?.state : undefined;
  const known = recorded?.external && recorded.id === state.id ? recorded : state;
  const hasObject = result === "done" ? !isUnread : known.outputs !== undefined;
  return {
    urn: state.urn,
    id: hasObject ? (known.id ?? "") : "",
    properties: toWireProperties(forSdk(session, known), featuresOfProgram(request)),
    unknown: result !== "done" || isUnread === true,
  };
}

/** In a preview, Go's SDK takes a stack's output that is absent for unknown, and one that is unknown for nil. */
function forSdk({ run }: Session, state: ResourceState): PropertyMap {
  const properties = run.unreadable.outputsFor(state);
  const { outputs = null } = properties;
  if (run.settings.project.runtime !== "go" || state.type !== STACK_REFERENCE_TYPE || !isPropertyMap(outputs))
    return properties;
  return { ...properties, outputs: mapValues(outputs, (value) => (containsUnknowns(value) ? undefined : value)) };
}

/** Asks a provider whether it has an object. Nothing is recorded. */
export function existsResource(
  session: Session,
  request: ExistsResourceRequest,
): Promise<Partial<ExistsResourceResponse>> {
  const { run } = session;
  const { type, id, parent } = request;
  return asProgramError(session, type, `cannot tell whether a ${type} exists`, async () => {
    const wanted: ResourceState = {
      // A provider takes the type from the URN. The ID may be secret, so it is not the name.
      urn: urnFor(session, { type, name: "exists", parent }),
      type,
      custom: true,
      id,
      inputs: await inputsOf(session, request),
      provider: await providerReferenceFor(session, type, request),
      ...present({ extensionRef: session.packages.extensionOf(request) }),
    };
    run.control.assertRunning();
    const { inputs = {} } = wanted;
    run.reporter.redactor.addSecretsIn(inputs, type);
    const refusal = run.unreadable.findIn("its ID or one of its inputs", [id, inputs]);
    if (refusal) throw refusal;
    const provider = run.providers.stateOf(wanted.provider);
    if (id === UNKNOWN_SENTINELS.string || !provider || containsUnknowns([inputs, provider.inputs ?? {}]))
      return { unknown: true };
    return { exists: id !== "" && (await readByInputs(run, wanted)).id !== "" };
  });
}

async function inputsOf(session: Session, request: Pick<ReadResourceRequest, "properties">): Promise<PropertyMap> {
  return lowerOutputValues(await session.hashAssets(fromWireProperties(request.properties)));
}
