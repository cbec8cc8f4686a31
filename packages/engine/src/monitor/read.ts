import { asUrn, present, UNKNOWN_SENTINELS } from "@purlin/model";
import { fromWireProperties, RpcError, StatusCode, toWireProperties } from "@purlin/protocol";
import type { ReadResourceRequest, ReadResourceResponse } from "@purlin/protocol/pulumi/resource";
import { featuresOfProgram, optionalUrn, providerReferenceFor, sourcePositionOf, urnFor } from "./common.js";
import { lowerOutputValues } from "./output-values.js";
import type { Session } from "./session.js";

export async function readResource(session: Session, request: ReadResourceRequest): Promise<Partial<ReadResourceResponse>> {
  const { type, additionalSecretOutputs } = request;
  const { result, state } = await session.declare({
    wanted: {
      urn: urnFor(session, request),
      type,
      custom: true,
      external: true,
      inputs: lowerOutputValues(await session.hashAssets(fromWireProperties(request.properties))),
      ...present({
        id: request.id === UNKNOWN_SENTINELS.string ? undefined : request.id,
        parent: optionalUrn(request.parent),
        provider: await providerReferenceFor(session, type, request),
        dependencies: request.dependencies.map(asUrn),
        additionalSecretOutputs,
        extensionRef: session.packages.extensionOf(request),
        sourcePosition: sourcePositionOf(request, session.run.settings),
      }),
    },
  });
  if (result === "failed") {
    session.run.control.assertRunning();
    throw new RpcError(StatusCode.unknown, `${state.urn} could not be read`);
  }
  return {
    urn: state.urn,
    id: state.id ?? "",
    properties: toWireProperties(session.run.unreadable.outputsFor(state), featuresOfProgram(request)),
  };
}
