import {
  asUrn,
  isProviderType,
  type Json,
  mapValues,
  packageOf,
  parsePropertyPath,
  present,
  type PropertyMap,
  type Urn,
} from "@purlin/model";
import {
  fromWireProperties,
  fromWireValue,
  type Metadata,
  RpcError,
  StatusCode,
  toWireProperties,
} from "@purlin/protocol";
import { type RegisterResourceRequest, type RegisterResourceResponse, Result } from "@purlin/protocol/pulumi/resource";
import { resolveAliases } from "../decide/aliases.js";
import type { Goal } from "../decide/goal.js";
import { fromWireHooks, fromWireTimeouts } from "../decide/options.js";
import { migrateState } from "../flows/migrate.js";
import { withPackageSpec } from "../providers/package-spec.js";
import type { Declaration, Outcome } from "../run/declarations.js";
import {
  builderOf,
  featuresOfProgram,
  inheritedProvider,
  optionalUrn,
  resolveProvider,
  sourcePositionOf,
  urnFor,
} from "./common.js";
import { construct } from "./construct.js";
import { lowerOutputValues, withCarriedSources } from "./output-values.js";
import type { Session } from "./session.js";
import { deleteBeforeReplaceOf, transformResource } from "./transforms.js";
import { fromWireAliases, normalizeAliases } from "./wire-aliases.js";

/** Tells our Python launcher that a resource's outputs are unknown, which SDKs before 3.256 cannot be told. */
const NO_OUTPUTS_KEY = "__purlinUnknown";

export async function registerResource(
  session: Session,
  received: RegisterResourceRequest,
  metadata: Metadata,
): Promise<Partial<RegisterResourceResponse>> {
  const urn = urnFor(session, received);
  const above = session.inherited.get(received.parent as Urn);
  const transforms = [...received.transforms, ...(above?.transforms ?? [])];
  // The request is ours alone, and has too many fields to copy for each resource.
  const normalized = Object.assign(received, {
    aliases: normalizeAliases(received, metadata),
    // Transforms see what is inherited, and may clear it.
    providers: { ...above?.providers, ...received.providers },
    protect: received.protect ?? above?.protect,
    retainOnDelete: received.retainOnDelete ?? above?.retainOnDelete,
    deletedWith: received.deletedWith || (above?.deletedWith ?? ""),
    provider: received.provider || (usesProvider(received) ? inheritedProvider(session, received.type, received) : ""),
  });
  // An SDK may be too old to say which property needs what. Any of them may then need anything.
  if (Object.keys(received.propertyDependencies).length === 0 && received.custom && received.dependencies.length > 0) {
    normalized.propertyDependencies = mapValues(received.object ?? {}, () => ({ urns: received.dependencies }));
  }
  const request = await transformResource(session, normalized, [...transforms, ...session.stackTransforms]);
  if (request.stateMigrations.length > 0) {
    const migration = { urn, aliases: aliasesOf(session, urn, request), callbacks: request.stateMigrations };
    await session.run.control.track(migrateState(session.run, migration));
  }
  if (request.remote) {
    session.remoteTransforms.set(urn, received.transforms);
    session.remotePositions.set(urn, sourcePositionOf(session, request, urn));
    const constructed = await construct(session, request).finally(() => session.remotePositions.delete(urn));
    if (constructed) return constructed;
  }

  const asked = await goalOf(session, urn, request);
  const goal = request.remote ? withInputsOnRecord(session, asked) : asked;
  const { protect, retainOnDelete, deletedWith, provider, providers, type } = request;
  const inherited = {
    protect,
    retainOnDelete,
    deletedWith,
    builtBy: builderOf(session, urn, request.parent),
    isRemote: above?.isRemote === true || session.remoteTransforms.has(urn),
    providers: { ...providers, ...(provider && request.custom && { [packageOf(type)]: provider }) },
    transforms: [...(session.remoteTransforms.get(urn) ?? []), ...transforms],
  };
  session.inherited.set(urn, inherited);
  const outcome = await session.declare(goal);
  session.inherited.set(outcome.state.urn, inherited);
  return replyWith(session, request, outcome);
}

async function goalOf(session: Session, urn: Urn, request: RegisterResourceRequest): Promise<Goal> {
  const { type, custom, protect, retainOnDelete, ignoreChanges, replaceOnChanges, hideDiffs, additionalSecretOutputs } =
    request;
  for (const path of [...ignoreChanges, ...replaceOnChanges, ...hideDiffs]) parsePropertyPath(path);
  const given = await session.hashAssets(fromWireProperties(request.object));
  const sources = mapValues(withCarriedSources(given, request.propertyDependencies), ({ urns }) => urns.map(asUrn));
  const dependencies = [...new Set([...request.dependencies.map(asUrn), ...Object.values(sources).flat()])];
  const inputs = lowerOutputValues(given);
  const trigger =
    lowerOutputValues({ value: fromWireValue((request.replacementTrigger ?? null) as Json) }).value ?? null;
  const parent = optionalUrn(request.parent);
  return {
    wanted: {
      urn,
      type,
      custom,
      inputs: isProviderType(type) ? withProviderPackage(session, request, inputs) : inputs,
      ...present({
        parent,
        protect,
        retainOnDelete,
        ignoreChanges,
        replaceOnChanges,
        additionalSecretOutputs,
        dependencies,
      }),
      ...present({
        provider: usesProvider(request) ? await resolveProvider(session, type, request, request.provider) : undefined,
        propertyDependencies: sources,
        deletedWith: optionalUrn(request.deletedWith),
        replaceWith: request.replaceWith.map(asUrn),
        hideDiff: hideDiffs,
        customTimeouts: fromWireTimeouts(request.customTimeouts),
        resourceHooks: fromWireHooks(request.hooks),
        extensionRef: session.packages.extensionOf(request),
        sourcePosition: sourcePositionOf(session, request, urn),
      }),
      ...(trigger !== null && { replacementTrigger: trigger }),
    },
    aliases: aliasesOf(session, urn, request),
    importId: custom ? request.importId : undefined,
    deleteBeforeReplace: deleteBeforeReplaceOf(request),
  };
}

function aliasesOf({ run }: Session, urn: Urn, { parent, aliases }: RegisterResourceRequest): Urn[] {
  const namesOf = (other: Urn): Declaration | undefined => run.declarations.find(other);
  return resolveAliases({ urn, parent: optionalUrn(parent), aliases: fromWireAliases(aliases), namesOf });
}

/** What a remote component records as its inputs is its provider's choice, which is not known while that cannot be used. */
function withInputsOnRecord({ run }: Session, goal: Goal): Goal {
  const old = run.ledger.liveOf([goal.wanted.urn, ...(goal.aliases ?? [])]);
  return old ? { ...goal, wanted: { ...goal.wanted, inputs: old.state.inputs ?? {} } } : goal;
}

function usesProvider({ custom, type }: RegisterResourceRequest): boolean {
  return custom && !isProviderType(type);
}

function withProviderPackage(
  { packages, defaults }: Session,
  request: RegisterResourceRequest,
  inputs: PropertyMap,
): PropertyMap {
  const spec = packages.specFor(request.type, request);
  const version =
    spec.version ?? (typeof inputs.version === "string" && !spec.parameterization ? inputs.version : undefined);
  return withPackageSpec(inputs, defaults.complete({ ...spec, version, envVarMappings: request.envVarMappings }));
}

async function replyWith(
  { run, inherited, sdk }: Session,
  request: RegisterResourceRequest,
  { result, state, isAwaiting }: Outcome,
): Promise<Partial<RegisterResourceResponse>> {
  const { urn, id = "" } = state;
  if (result === "done")
    return {
      urn,
      id,
      object: toWireProperties(state.custom ? run.unreadable.outputsFor(state) : {}, featuresOfProgram(request)),
    };
  const object = run.settings.project.runtime === "python" ? { [NO_OUTPUTS_KEY]: true } : {};
  if (result === "absent" || isAwaiting) {
    // Otherwise an older SDK would run each `apply` on `undefined`.
    const mayBeOld = !run.settings.dryRun && request.supportsResultReporting && !inherited.get(urn)?.isRemote;
    return {
      urn,
      object,
      unknown: true,
      ...(mayBeOld && (await sdk.takesFailureForUnknown()) && { result: Result.FAIL }),
    };
  }
  run.control.assertRunning();
  if (!request.supportsResultReporting) throw new RpcError(StatusCode.unknown, `${urn} was not deployed`);
  return { urn, object, result: Result.FAIL };
}
