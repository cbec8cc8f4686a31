import { containsUnknowns, getOwn, messageOf, ResourceReference, type Urn } from "@purlin/model";
import { fromWireProperties, RpcError, StatusCode, toWireProperties } from "@purlin/protocol";
import type { CallResponse } from "@purlin/protocol/pulumi/provider";
import type {
  ResourceCallRequest,
  ResourceInvokeRequest,
  ResourceInvokeResponse,
} from "@purlin/protocol/pulumi/resource";
import { referenceTo } from "../providers/registry.js";
import { Halted } from "../context/control.js";
import { featuresOfProgram, programContext, providerFor } from "./common.js";
import { lowerOutputValues, raiseOutputValues, withCarriedSources } from "./output-values.js";
import type { Session } from "./session.js";
import { transformInvoke } from "./transforms.js";

export function invoke(session: Session, received: ResourceInvokeRequest): Promise<Partial<ResourceInvokeResponse>> {
  return asProgramError(session, received.tok, async () => {
    const request = await transformInvoke(session, received);
    const provider = await providerFor(session, request.tok, request);
    const args = lowerOutputValues(await session.hashAssets(fromWireProperties(request.args)));
    session.run.reporter.redactor.addSecretsIn(args, received.tok);
    const refusal = session.run.unreadable.findIn("an argument", args);
    if (refusal) throw refusal;
    const isKnown = session.run.settings.dryRun || !containsUnknowns(args);
    const invoked =
      isKnown && (await allExist(session, request.dependsOn)) ? await provider?.invoke(request.tok, args) : undefined;
    if (!invoked) return { return: {}, unknown: true };
    session.run.reporter.redactor.addSecretsIn(invoked.result, received.tok);
    return { return: toWireProperties(invoked.result, featuresOfProgram(request)), failures: [...invoked.failures] };
  });
}

export function call(session: Session, request: ResourceCallRequest): Promise<Partial<CallResponse>> {
  return asProgramError(session, request.tok, async () => {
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

/** A method of a provider has the token `pulumi:providers:<package>/<method>`. */
function packageToken(token: string): string {
  return token.replace(/^(pulumi:providers:[^/]+)\/.*/, "$1");
}

function providerAsSelf({ run }: Session, args: ReturnType<typeof fromWireProperties>): string {
  const self = getOwn(args, "__self__");
  const state = self instanceof ResourceReference ? run.declarations.find(self.urn)?.outcome?.state : undefined;
  return state && run.providers.has(referenceTo(state)) ? referenceTo(state) : "";
}

/** A function may read what its dependencies make, so it waits until those have real objects. */
async function allExist({ run }: Session, urns: readonly string[]): Promise<boolean> {
  for (const urn of urns) {
    const outcome = await run.declarations.find(urn as Urn)?.settled;
    if (outcome && (outcome.result !== "done" || (outcome.state.custom && !outcome.state.id))) return false;
  }
  return true;
}

/** A program may catch the failure of a function, so it does not fail the deployment. */
async function asProgramError<T>({ run }: Session, token: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Halted) throw error;
    throw new RpcError(
      StatusCode.unknown,
      run.reporter.redact(`invocation of ${token} returned an error: ${messageOf(error)}`, token),
    );
  }
}
