import { isDeepStrictEqual } from "node:util";
import {
  createUrn,
  decryptSecrets,
  encryptSecrets,
  formatProviderReference,
  isProviderType,
  orderResources,
  parseUrn,
  pruneReferences,
  PurlinError,
  redirectReferences,
  renameResources,
  type SecretsProvider,
  STACK_TYPE,
  stackUrn,
  type StoredDeployment,
  type StoredResource,
  type Urn,
  UrnPatterns,
  verifyIntegrity,
} from "@purlin/model";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import type { SecretsManager } from "@purlin/secrets";
import { createKey, openKey } from "../keys.js";
import { namedKey } from "../named-key.js";
import type { OptionsOf } from "@purlin/spec";
import { fullName, type Stack } from "../stack.js";
import { dataKeyOf } from "../state-key.js";
import { diffStates, type StateChange } from "./diff.js";
import { readStoredState, stageState, withUpdate } from "./update.js";
import { findResource } from "./select.js";

/**
 * Where a program declares a resource.
 * @internal
 */
export interface Placement {
  readonly urn: Urn;
  /** Nearest first. The first of them that the state has becomes its parent. */
  readonly ancestors: readonly Urn[];
}

export interface MoveOptions extends OptionsOf<"state move"> {
  /**
   * By the old URNs. With these, a child moves only if it is named too.
   * @internal
   */
  readonly placements?: ReadonlyMap<Urn, Placement> | undefined;
  readonly confirm?:
    ((source: readonly StateChange[], destination: readonly StateChange[]) => Promise<void>) | undefined;
}

/** Moves resources with their children to another stack, and copies their providers. Both stacks change, or neither. */
export async function moveResources(
  source: Stack,
  target: Stack,
  which: readonly string[],
  options: MoveOptions = {},
): Promise<void> {
  // Both states are written together, so through one connection, even if each stack has credentials of its own.
  const destination = { ...target, backend: source.backend };
  const from = fullName(source.name);
  const to = fullName(destination.name);
  if (from === to || source.backend.info.url !== target.backend.info.url)
    throw new PurlinError("INVALID_REQUEST", "a move needs two stacks on one backend");
  const [sourceDataKey, destinationDataKey] = await Promise.all([dataKeyOf(source), dataKeyOf(destination)]);
  // The backend would try only one passphrase on the two.
  for (const [name, key] of [
    [source.name, sourceDataKey],
    [destination.name, destinationDataKey],
  ] as const)
    if (key) await lazyKey({ ...source, name }, key.provider)().unlock();
  if (sourceDataKey && !destinationDataKey)
    source.workspace.notify(`${to} is not encrypted, so what moves there is in plaintext`);
  const begin = {
    kind: "import",
    message: `Moved resources from ${from} to ${to}`,
    waitForLockSeconds: options.waitForLockSeconds,
  };
  return withUpdate(source, begin, (giving) =>
    withUpdate(destination, begin, async (taking) => {
      const [before, target] = await Promise.all([readStoredState(source), readStoredState(destination)]);
      const { moving, providers, excluded } = chooseResources(before, which, options);
      const resources = before.resources ?? [];
      refuseOperationsInDoubt(before, new Set([...moving, ...excluded]));
      const left = { ...before, resources: whatStays(resources, moving, excluded) };

      const isBoundToSource = before.secrets_providers?.type === "service";
      const key =
        target.secrets_providers ??
        (isBoundToSource ? (await createKey(destination)).provider : before.secrets_providers);
      const sourceKey = lazyKey(source, before.secrets_providers);
      const destinationKey = key === before.secrets_providers ? sourceKey : lazyKey(destination, key);
      const leaving = await decryptSecrets(
        resources.filter((resource) => moving.has(resource) || providers.has(resource)),
        (texts) => sourceKey().decrypt(texts),
      );
      const theirProviders = await decryptSecrets(
        (target.resources ?? []).filter(({ type }) => isProviderType(type)),
        (texts) => destinationKey().decrypt(texts),
      );
      const arrivals = await encryptSecrets(
        renameForDestination(leaving, destination.name, target, theirProviders, options),
        (texts) => destinationKey().encrypt(texts),
      );
      const joined = {
        ...target,
        ...(key && { secrets_providers: key }),
        resources: orderResources([...(target.resources ?? []), ...arrivals]),
      };
      const extended = before.extensions
        ? { ...joined, extensions: { ...before.extensions, ...target.extensions } }
        : joined;

      for (const state of [left, extended]) verifyIntegrity(state);
      await options.confirm?.(diffStates(before, left), diffStates(target, extended));
      try {
        await stageState(giving, left);
        await stageState(taking, extended);
        await source.backend.client.commitTogether({ updateIds: [giving.updateId, taking.updateId] });
      } catch (error) {
        // Otherwise ending the updates would publish what is staged, each by itself.
        delete giving.outcome;
        delete taking.outcome;
        throw error;
      }
    }),
  );
}

/** A stack without secrets may have no key, so it is opened only when one is met. */
function lazyKey(stack: Stack, provider: SecretsProvider | undefined): () => SecretsManager {
  let key: SecretsManager | undefined;
  return () => (key ??= namedKey(stack, openKey(stack.workspace, provider)));
}

function chooseResources(
  state: StoredDeployment,
  which: readonly string[],
  { includeParents, parent: newParent, excludes = [], placements }: MoveOptions,
): Record<"moving" | "providers" | "excluded", Set<StoredResource>> {
  if (includeParents && newParent !== undefined)
    throw new PurlinError("USAGE", "resources cannot both keep their parents and get another one");
  const resources = state.resources ?? [];
  const urns = new Set(which.map((text) => findResource(state, text).urn));
  for (const { urn, parent, viewOf } of resources) {
    const leader = placements ? viewOf : parent;
    if (leader && urns.has(leader)) urns.add(urn);
  }
  if (includeParents)
    for (const { urn, parent } of resources.toReversed()) if (parent && urns.has(urn)) urns.add(parent);
  const excluded = findExcluded(resources, urns, excludes);
  for (const { urn } of excluded) urns.delete(urn);
  const chosen = resources.filter(({ urn, type }) => urns.has(urn) && type !== STACK_TYPE);
  if (excluded.size > 0 && chosen.length === 0)
    throw new PurlinError("REQUEST_REFUSED", "--exclude leaves nothing to move");
  const references = new Set(chosen.map(({ provider }) => provider));
  const providers = resources.filter(
    (resource) => isProviderType(resource.type) && (urns.has(resource.urn) || references.has(referenceOf(resource))),
  );
  return {
    moving: new Set(chosen.filter(({ type }) => !isProviderType(type))),
    providers: new Set(providers),
    excluded,
  };
}

/** The entries among `urns` that a pattern matches, with their descendants. A pattern that matches none may be a typo. */
function findExcluded(
  resources: readonly StoredResource[],
  urns: ReadonlySet<Urn>,
  excludes: readonly string[],
): Set<StoredResource> {
  const patterns = new UrnPatterns("--exclude", excludes);
  const staying = new Set<Urn | undefined>();
  for (const { urn, type, parent } of resources)
    if (urns.has(urn) && type !== STACK_TYPE && (patterns.matches(urn) || staying.has(parent))) staying.add(urn);
  const [unmatched] = patterns.unmatched;
  if (unmatched !== undefined)
    throw new PurlinError("TARGET_NOT_FOUND", `--exclude ${unmatched} matches none of the resources to move`);
  return new Set(resources.filter(({ urn }) => staying.has(urn)));
}

/** An excluded resource whose parent leaves gets the URN that a program gives it under its nearest remaining ancestor. */
function whatStays(
  resources: readonly StoredResource[],
  moving: ReadonlySet<StoredResource>,
  excluded: ReadonlySet<StoredResource>,
): readonly StoredResource[] {
  const staying = pruneReferences(
    resources.filter((resource) => !moving.has(resource)),
    new Map(resources.map(({ urn, parent }) => [urn, parent])),
  );
  const orphans = new Set([...excluded].map(({ urn }) => urn));
  const taken = new Set(staying.map(({ urn }) => urn));
  const renames = new Map<Urn, Urn>();
  for (const { urn, parent } of staying) {
    if (!orphans.has(urn) || renames.has(urn)) continue;
    const next = createUrn({ ...parseUrn(urn), parent: parent && (renames.get(parent) ?? parent) });
    if (next !== urn && taken.has(next)) {
      throw new PurlinError(
        "DUPLICATE_URN",
        `without its parent ${urn} would be ${next}, which the stack already has`,
        {
          hint: "Rename one of the two with `purlin state rename`.",
        },
      );
    }
    taken.add(next);
    renames.set(urn, next);
  }
  return renameResources(staying, renames);
}

/** What is in doubt would stay behind, where no program declares the resource any more. */
function refuseOperationsInDoubt(state: StoredDeployment, moving: ReadonlySet<StoredResource>): void {
  const urns = new Set<string | undefined>([...moving].map(({ urn }) => urn));
  const doubt = state.pending_operations?.find(({ resource }) => urns.has(resource.urn) || urns.has(resource.parent));
  if (!doubt) return;
  const isCreate = doubt.type === "creating";
  throw new PurlinError(
    isCreate ? "CREATE_IN_DOUBT" : "REQUEST_REFUSED",
    `${doubt.resource.urn} cannot be moved while an operation on it (${doubt.type}) is in doubt`,
    {
      hint: `Settle it first with \`purlin refresh${isCreate ? " --import-pending-creates URN ID` or `--clear-pending-creates" : ""}\`.`,
    },
  );
}

/** Gives the entries that the destination gains. What they referred to and stays behind is dropped. */
function renameForDestination(
  leaving: readonly StoredResource[],
  name: StackName,
  target: StoredDeployment,
  theirProviders: readonly StoredResource[],
  options: MoveOptions,
): StoredResource[] {
  const root = stackUrn(name.project, name.stack);
  const newParent = options.parent === undefined ? undefined : findResource(target, options.parent).urn;
  const inDoubt = target.pending_operations?.map(({ resource }) => resource) ?? [];
  const taken = new Set([...(target.resources ?? []), ...inDoubt].map(({ urn }) => urn));
  const arrivals: StoredResource[] = taken.has(root) ? [] : [{ urn: root, type: STACK_TYPE, custom: false }];
  const arriving = new Set([...(options.placements?.values() ?? [])].map(({ urn }) => urn));
  const renames = new Map<Urn, Urn>();
  const references = new Map<string, string>();
  for (const resource of leaving) {
    const under = isProviderType(resource.type) ? undefined : newParent;
    const placed = options.placements?.get(resource.urn);
    const parent = placed
      ? (placed.ancestors.find((ancestor) => taken.has(ancestor) || arriving.has(ancestor)) ?? root)
      : ((resource.parent && renames.get(resource.parent)) ?? under ?? (resource.parent && root));
    const urn = renames.get(resource.urn) ?? placed?.urn ?? createUrn({ ...parseUrn(resource.urn), ...name, parent });
    const provider = references.get(resource.provider ?? "");
    const moved = {
      ...redirectReferences(resource, (old) => renames.get(old)),
      urn,
      ...(parent && { parent }),
      ...(provider && { provider }),
    };
    const equivalent = theirProviders.find(
      (other) =>
        other.urn === urn && !other.delete && (options.force || isDeepStrictEqual(other.inputs, resource.inputs)),
    );
    if (!renames.has(resource.urn) && taken.has(urn) && !equivalent) {
      throw new PurlinError(
        "DUPLICATE_URN",
        `${fullName(name)} already has ${urn}${isProviderType(resource.type) ? ", with another config" : ""}`,
        {
          hint: `Rename one of the two with \`purlin state rename\`${isProviderType(resource.type) ? ", or give --force if both configs reach the same objects" : ""}.`,
        },
      );
    }
    renames.set(resource.urn, urn);
    taken.add(urn);
    if (isProviderType(resource.type)) references.set(referenceOf(resource), referenceOf(equivalent ?? moved));
    if (!equivalent) arrivals.push(moved);
  }
  return arrivals;
}

function referenceOf({ urn, id = "" }: StoredResource): string {
  return formatProviderReference({ urn, id });
}
