import { mapValues, messageOf, parseFlowKey, PurlinError } from "@purlin/model";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import type { Callback } from "@purlin/protocol/pulumi/callback";
import {
  type RegisterResourceRequest,
  type ResourceInvokeRequest,
  TransformInvokeOptions,
  TransformInvokeRequest,
  TransformInvokeResponse,
  TransformRequest,
  TransformResourceOptions,
  TransformResponse,
} from "@purlin/protocol/pulumi/resource";
import { featuresOf } from "../run/callbacks.js";
import { raiseOutputValues, withCarriedSources } from "./output-values.js";
import type { Session } from "./session.js";
import { asOutputs, type Properties, restoreOptions, restoreProperties } from "./transform-values.js";
import { withParent } from "./wire-aliases.js";

export async function transformResource(
  session: Session,
  request: RegisterResourceRequest,
  transforms: readonly Callback[],
): Promise<RegisterResourceRequest> {
  if (transforms.length === 0) return request;
  const { type, name, custom, parent } = request;
  const values = fromWireProperties(request.object);
  session.run.reporter.redactor.addSecretsIn(values);
  let properties: Properties = { values, sources: withCarriedSources(values, request.propertyDependencies) };
  let options = optionsOf(request);
  for (const callback of transforms) {
    // As under Pulumi, a property that has dependencies is an output only for a resource with transforms of its own.
    const shown = asOutputs(
      raiseOutputValues(properties.values, request.transforms.length > 0 ? properties.sources : {}),
    );
    const question = {
      type,
      name,
      custom,
      parent,
      properties: toWireProperties(shown, featuresOf(callback)),
      options,
    };
    const answer = TransformResponse.decode(await call(session, callback, TransformRequest.encode(question)));
    if (answer.properties) properties = restoreProperties(properties, fromWireProperties(answer.properties));
    if (answer.options) options = restoreOptions(options, answer.options, session.run.settings.project.runtime);
  }
  const { dependsOn, pluginDownloadUrl, import: importId, hideDiff, deleteBeforeReplace, ...same } = options;
  return {
    ...request,
    ...same,
    object: toWireProperties(properties.values),
    // A transform sees only the keys that name an input.
    propertyDependencies: {
      ...mapValues(request.propertyDependencies, (urns, key) => parseFlowKey(key) && urns),
      ...properties.sources,
    },
    dependencies: dependsOn,
    pluginDownloadURL: pluginDownloadUrl,
    importId,
    hideDiffs: hideDiff,
    deleteBeforeReplace: deleteBeforeReplace ?? false,
    deleteBeforeReplaceDefined: deleteBeforeReplace !== undefined,
  };
}

export async function transformInvoke(
  session: Session,
  request: ResourceInvokeRequest,
): Promise<ResourceInvokeRequest> {
  if (session.invokeTransforms.length === 0) return request;
  let args = fromWireProperties(request.args);
  let options = TransformInvokeOptions.fromPartial({ ...request, pluginDownloadUrl: request.pluginDownloadURL });
  for (const callback of session.invokeTransforms) {
    const question = TransformInvokeRequest.encode({ token: request.tok, args: toWireProperties(args), options });
    const answer = TransformInvokeResponse.decode(await call(session, callback, question));
    if (answer.args) args = restoreProperties({ values: args, sources: {} }, fromWireProperties(answer.args)).values;
    options = answer.options ?? options;
  }
  return { ...request, ...options, args: toWireProperties(args), pluginDownloadURL: options.pluginDownloadUrl };
}

export function deleteBeforeReplaceOf(request: RegisterResourceRequest): boolean | undefined {
  return request.deleteBeforeReplace || (request.deleteBeforeReplaceDefined ? false : undefined);
}

function optionsOf(request: RegisterResourceRequest): TransformResourceOptions {
  return TransformResourceOptions.fromPartial({
    ...request,
    // The Node SDK would answer an alias that names no parent with one that has none.
    aliases: request.aliases.map((alias) => withParent(alias, request.parent)),
    dependsOn: request.dependencies,
    pluginDownloadUrl: request.pluginDownloadURL,
    import: request.importId,
    hideDiff: request.hideDiffs,
    deleteBeforeReplace: deleteBeforeReplaceOf(request),
  });
}

async function call({ run }: Session, callback: Callback, request: { finish(): Uint8Array }): Promise<Uint8Array> {
  try {
    return await run.hooks.callbacks.invoke(callback, request);
  } catch (error) {
    throw new PurlinError("TRANSFORM_FAILED", `a transform failed: ${messageOf(error)}`);
  }
}
