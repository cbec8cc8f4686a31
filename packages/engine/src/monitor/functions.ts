import { containsUnknowns, getOwn, ResourceReference } from "@purlin/model";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import type { CallResponse } from "@purlin/protocol/pulumi/provider";
import type {
  ResourceCallRequest,
  ResourceInvokeRequest,
  ResourceInvokeResponse,
} from "@purlin/protocol/pulumi/resource";
import { referenceTo } from "../providers/registry.js";
import { asProgramError, featuresOfProgram, programContext, providerFor } from "./common.js";
import { lowerOutputValues, raiseOutputValues, withCarriedSources } from "./output-values.js";
import type { Session } from "./session.js";
import { transformInvoke } from "./transforms.js";
import { markUndecidedRange, UNDECIDED_TOKEN } from "./undecided-range.js";

export function invoke(session: Session, received: ResourceInvokeRequest): Promise<Partial<ResourceInvokeResponse>> {
  return asFunction(session, received.tok, async () => {
    if (received.tok === UNDECIDED_TOKEN) return markUndecidedRange(session.run, received);
    const request = await transformInvoke(session, received);
    const provider = await providerFor(session, request.tok, request);
    const args = lowerOutputValues(await session.hashAssets(fromWireProperties(request.args)));
    session.run.reporter.redactor.addSecretsIn(args, received.tok);
    const refusal = session.run.unreadable.findIn("an argument", args);
    if (refusal) throw refusal;
    const isKnown = session.run.settings.dryRun || !containsUnknowns(args);
    const invoked =
      isKnown && (await session.dependencies.allExist(request)) ? await provider?.invoke(request.tok, args) : undefined;
    if (!invoked) return { return: {}, unknown: true };
    session.run.reporter.redactor.addSecretsIn(invoked.result, received.tok);
    return { return: toWireProperties(invoked.result, featuresOfProgram(request)), failures: [...invoked.failures] };
  });
}

export function call(session: Session, request: ResourceCallRequest): Promise<Partial<CallResponse>> {
  return asFunction(session, request.tok, async () => {
    const args = await session.hashAssets(fromWireProperties(request.args));
    const { tok, argDependencies } = request;
    session.run.reporter.redactor.addSecretsIn(args, tok);
    const provider = await providerFor(session, packageToken(tok), {
      ...request,
      provider: request.provider || providerAsSelf(session, args),
    });
    const sources = withCarriedSources(args, argDependencies);
    const response = await provider?.call(
      { ...programContext(session), tok, argDependencies: sources },
      raiseOutputValues(args, sources),
    );
    const result = fromWireProperties(response?.return);
    session.run.reporter.redactor.addSecretsIn(result, tok);
    return {
      return: toWireProperties(result, featuresOfProgram(request)),
      returnDependencies: withCarriedSources(result, response?.returnDependencies ?? {}),
      failures: response?.failures ?? [],
    };
  });
}

function asFunction<T>(session: Session, token: string, work: () => Promise<T>): Promise<T> {
  return asProgramError(session, token, `invocation of ${token} returned an error`, work);
}

/** A method of a provider has the token `pulumi:providers:<package>/<method>`. */
function packageToken(token: string): string {
  return token.replace(/^(pulumi:providers:[^/]+)\/.*/, "$1");
}

function providerAsSelf({ run }: Session, args: ReturnType<typeof fromWireProperties>): string {
  const self = getOwn(args, "__self__");
  const state = self instanceof ResourceReference ? run.declarations.find(self.urn)?.outcome?.state : undefined;
  return state && run.providers.has(referenceTo(state)) ? referenceTo(state) : "";
}
