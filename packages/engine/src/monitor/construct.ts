import { getOwn, packageOf } from "@purlin/model";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import type { RegisterResourceRequest, RegisterResourceResponse } from "@purlin/protocol/pulumi/resource";
import { featuresOfProgram, programContext, providerFor, urnFor } from "./common.js";
import { raiseOutputValues, withCarriedSources } from "./output-values.js";
import type { Session } from "./session.js";
import { deleteBeforeReplaceOf } from "./transforms.js";

/** Has a provider build a component. Gives nothing when that provider cannot be used in this run. */
export async function construct(
  session: Session,
  request: RegisterResourceRequest,
): Promise<Partial<RegisterResourceResponse> | undefined> {
  const { type, providers, hooks } = request;
  const named = request.provider || (getOwn(providers, packageOf(type)) ?? "");
  const provider = await providerFor(session, type, { ...request, provider: named });
  const given = await session.hashAssets(fromWireProperties(request.object));
  session.run.reporter.redactor.addSecretsIn(given, urnFor(session, request));
  const inputDependencies = withCarriedSources(given, request.propertyDependencies);
  const response = await provider?.construct(
    {
      ...request,
      ...programContext(session),
      inputDependencies,
      providers: { ...providers, ...(named && { [packageOf(type)]: named }) },
      deleteBeforeReplace: deleteBeforeReplaceOf(request),
      resourceHooks: hooks,
      // SDKs repeat it in the requests that they make for this component.
      stackTraceHandle: urnFor(session, request),
    },
    raiseOutputValues(given, inputDependencies),
  );
  if (!response) {
    // Its children are unknown, and must not be taken for unwanted.
    session.unconstructed.push(urnFor(session, request));
    return undefined;
  }
  const state = fromWireProperties(response.state);
  session.run.reporter.redactor.addSecretsIn(state, response.urn);
  return {
    urn: response.urn,
    object: toWireProperties(state, featuresOfProgram(request)),
    propertyDependencies: withCarriedSources(state, response.stateDependencies),
  };
}
