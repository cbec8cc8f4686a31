// The rules for a state migration: a program's function that rewrites the entries of a resource and its descendants.
// It calls no provider, so it may rename, split and merge entries, but neither lose an object nor invent one.
import {
  carrySecrets,
  containsSecrets,
  containsUnknowns,
  createUrn,
  hasObject,
  hasSecretId,
  isProviderType,
  mapValues,
  packageOf,
  parseUrn,
  present,
  type PropertyMap,
  PurlinError,
  redirectReferences,
  referencedUrns,
  ResourceReference,
  type ResourceState,
  someValue,
  transformProperties,
  type Urn,
  valuesEqual,
  withSecretId,
} from "@purlin/model";
import { Echoes } from "../secrets/echoes.js";
import { type SecretText, secretTextsOf } from "../secrets/texts.js";

/** A subtree after some migrations. */
export interface Migrated {
  /** The root comes first. */
  readonly entries: readonly ResourceState[];
  /** For each URN that the subtree began with, the one that stands for it now. */
  readonly urns: ReadonlyMap<Urn, Urn>;
}

/** What one migration returns. */
export interface MigrationResult {
  readonly entries: readonly ResourceState[];
  /** For each URN that is gone, the one that takes its place. */
  readonly successors: ReadonlyMap<Urn, Urn>;
}

/** What makes two entries stand for one object, in one stage of its life. */
const IDENTITY_FIELDS = ["id", "provider", "extensionRef", "external", "pendingReplacement", "taint"] as const;
const SAFETY_FIELDS = ["protect", "retainOnDelete"] as const;
const NAMES_AND_VALUES: ReadonlySet<string> = new Set([
  ...["urn", "type", "id", "parent", "provider", "dependencies", "propertyDependencies", "deletedWith", "replaceWith"],
  ...["additionalSecretOutputs", "ignoreChanges", "replaceOnChanges", "hideDiff", "resourceHooks", "customTimeouts"],
  ...["created", "modified", "extensionRef", "snippetID", "inputs", "outputs", "replacementTrigger"],
]);

export function migrationError(problem: string, hint?: string): PurlinError {
  return new PurlinError("STATE_MIGRATION_FAILED", `its state migration ${problem}`, { hint });
}

export function unmigrated(entries: readonly ResourceState[]): Migrated {
  return { entries, urns: new Map(entries.map(({ urn }) => [urn, urn])) };
}

/** Checks that a result accounts for each entry, and makes its references follow the successors. */
export function applyResult(before: Migrated, { entries, successors }: MigrationResult): Migrated {
  const returned = new Map<Urn, ResourceState>();
  for (const entry of entries) {
    if (returned.has(entry.urn)) throw migrationError(`returns ${entry.urn} twice`);
    returned.set(entry.urn, entry);
  }
  const given = new Set(before.entries.map(({ urn }) => urn));
  const moves = new Map<Urn, ResourceState>();
  for (const [urn, successorUrn] of successors) {
    const successor = returned.get(successorUrn);
    if (!given.has(urn)) throw migrationError(`names a successor for ${urn}, which it was not given`);
    if (returned.has(urn)) throw migrationError(`both keeps ${urn} and names a successor for it`);
    if (!successor) throw migrationError(`names the successor ${successorUrn}, which it does not return`);
    moves.set(urn, successor);
  }
  for (const urn of given)
    if (!returned.has(urn) && !moves.has(urn))
      throw migrationError(`neither keeps ${urn} nor names a successor for it`);
  const next = (urn: Urn): Urn => successors.get(urn) ?? urn;
  const root = before.entries[0] && next(before.entries[0].urn);
  const followed = entries.map((entry) => followMoves(entry, moves));
  return {
    entries: [...followed.filter(({ urn }) => urn === root), ...followed.filter(({ urn }) => urn !== root)],
    urns: new Map([...before.urns].map(([original, urn]) => [original, next(urn)])),
  };
}

/** For each URN that no longer stands for its entry, the entry that does. */
export function movesOf({ entries, urns }: Migrated): Map<Urn, ResourceState> {
  const byUrn = new Map(entries.map((entry) => [entry.urn, entry]));
  return new Map(
    [...urns].flatMap(([original, urn]) => {
      const successor = byUrn.get(urn);
      return successor && urn !== original ? [[original, successor] as const] : [];
    }),
  );
}

/** Makes an entry's references follow, those in its values too. Gives the same object if it has none to follow. */
export function followMoves(state: ResourceState, moves: ReadonlyMap<Urn, ResourceState>): ResourceState {
  const isMoved = (value: unknown): value is ResourceReference =>
    value instanceof ResourceReference && moves.has(value.urn);
  const { inputs, outputs } = state;
  const inValues = someValue([inputs ?? {}, outputs ?? {}], isMoved);
  if (!inValues && ![...referencedUrns(state)].some((urn) => moves.has(urn))) return state;
  const follow = (values: PropertyMap): PropertyMap =>
    transformProperties(values, (value) => (isMoved(value) ? movedReference(value, moves.get(value.urn)) : value));
  return {
    // Entries that were merged may have referred to each other.
    ...redirectReferences(state, (urn, kind) => {
      const target = moves.get(urn)?.urn ?? urn;
      return target === state.urn && kind !== "parent" ? undefined : target;
    }),
    ...(inputs && { inputs: follow(inputs) }),
    ...(outputs && { outputs: follow(outputs) }),
  };
}

function movedReference(reference: ResourceReference, successor: ResourceState | undefined): ResourceReference {
  if (!successor) return reference;
  const isSamePackage = packageOf(successor.type) === packageOf(parseUrn(reference.urn).type);
  return new ResourceReference(successor.urn, successor.id, isSamePackage ? reference.packageVersion : "");
}

export function changesState(original: readonly ResourceState[], { entries }: Migrated): boolean {
  const byUrn = new Map(original.map((entry) => [entry.urn, entry]));
  return entries.length !== original.length || entries.some((entry) => !isSameEntry(entry, byUrn.get(entry.urn)));
}

/** An SDK may write empty fields and times in its own way. */
function isSameEntry(one: ResourceState, other: ResourceState | undefined): boolean {
  const normal = ({ created = "", modified = "", propertyDependencies = {}, ...rest }: ResourceState): PropertyMap =>
    present({
      ...rest,
      created: Date.parse(created),
      modified: Date.parse(modified),
      propertyDependencies: present(propertyDependencies),
    }) as PropertyMap;
  return other !== undefined && valuesEqual(normal(one), normal(other));
}

/** The entries of `original` that an entry continues: those that it succeeds, or else those that it is split from. */
export function sourcesOf(original: readonly ResourceState[], { entries, urns }: Migrated): Map<Urn, ResourceState[]> {
  const sources = new Map<Urn, ResourceState[]>(entries.map(({ urn }) => [urn, []]));
  for (const old of original) sources.get(urns.get(old.urn) ?? old.urn)?.push(old);
  for (const entry of entries) {
    const own = sources.get(entry.urn) ?? [];
    if (hasObject(entry) && !own.some(hasObject))
      own.push(...original.filter((old) => hasObject(old) && !differingField(old, entry)));
  }
  return sources;
}

/** Refuses an outcome that could lose an object, and gives the entries to record. `urn` is the root's in the program. */
export function settleMigration(urn: Urn, original: readonly ResourceState[], migrated: Migrated): ResourceState[] {
  assertShape(urn, original, migrated);
  const sources = sourcesOf(original, migrated);
  const secrets = original.flatMap((old) => Object.values(secretTextsOf(old)).flat());
  return migrated.entries.map((entry) => {
    const own = sources.get(entry.urn) ?? [];
    assertContinues(entry, own);
    if (containsUnknowns([entry.inputs ?? {}, entry.outputs ?? {}, entry.replacementTrigger ?? null]))
      throw migrationError(`returns ${entry.urn} with an unknown value`);
    return withSecretsKept(entry, own, secrets);
  });
}

/** A migration sees secrets in plain, and may have dropped the mark of one, or copied one without it. */
function withSecretsKept(
  entry: ResourceState,
  sources: readonly ResourceState[],
  secrets: readonly SecretText[],
): ResourceState {
  const main = sources.find(({ custom }) => custom) ?? sources[0];
  const echoes = (before: PropertyMap = {}): Echoes => new Echoes(secrets, before, parseUrn(entry.urn).name);
  const notes = notesOf(entry);
  const [leak] =
    Object.entries(echoes(main && notesOf(main)).mark(notes)).find(([, note]) => containsSecrets(note)) ?? [];
  if (leak) throw migrationError(`puts a secret into \`${leak}\` of ${entry.urn}, which cannot be encrypted`);
  // Its values are those on record, marks included.
  if (isProviderType(entry.type)) return entry;
  const mark = (values: PropertyMap, before?: PropertyMap): PropertyMap =>
    echoes(before).mark(carrySecrets(values, before));
  const { inputs, outputs, replacementTrigger: trigger } = entry;
  const marked = {
    ...entry,
    ...(inputs && { inputs: mark(inputs, main?.inputs) }),
    ...(outputs && { outputs: mark(outputs, main?.outputs) }),
    ...(trigger !== undefined &&
      mark({ replacementTrigger: trigger }, { replacementTrigger: main?.replacementTrigger ?? null })),
  };
  return sources.some(hasSecretId) ? withSecretId(marked) : marked;
}

/** The fields that hold free text, unknown ones included. The others hold names, which are the program's to choose. */
function notesOf(entry: ResourceState): PropertyMap {
  return mapValues(entry as unknown as PropertyMap, (value, field) =>
    NAMES_AND_VALUES.has(field) || typeof value === "boolean" ? undefined : value,
  );
}

function assertShape(urn: Urn, original: readonly ResourceState[], { entries }: Migrated): void {
  const [oldRoot] = original;
  const [root, ...descendants] = entries;
  if (!root || (root.urn !== urn && root.urn !== oldRoot?.urn))
    throw migrationError("has to return the resource itself, under its old URN or its new one");
  if (root.parent !== oldRoot?.parent) throw migrationError("changes the parent of the resource itself");
  const returned = new Set(entries.map((entry) => entry.urn));
  const parents = new Map(original.map((old) => [old.urn, old.parent]));
  for (const { urn: own, type } of entries)
    if (parseUrn(own).type !== type) throw migrationError(`gives ${own} the type ${type}, which its URN does not have`);
  for (const { urn: own, type, parent } of descendants) {
    if (!parent || !returned.has(parent) || own === urn)
      throw migrationError(`returns ${own}, which is not a descendant of the resource`);
    const expected = createUrn({ ...parseUrn(urn), type, name: parseUrn(own).name, parent });
    if (own !== expected && parents.get(own) !== parent)
      throw migrationError(`returns ${own}, whose URN under its parent would be ${expected}`);
  }
}

function assertContinues(entry: ResourceState, sources: readonly ResourceState[]): void {
  const { urn } = entry;
  const [provider, ...others] = [...sources, entry].filter(({ type }) => isProviderType(type));
  // A provider that is running would not learn of a change.
  if (provider && (others.length !== 1 || sources.length !== 1 || !isSameProvider(provider, entry)))
    throw migrationError(`adds, removes or changes the provider ${provider.urn}`);
  if (entry.delete || entry.viewOf) throw migrationError(`returns ${urn} as a replaced entry or as a view`);
  if (entry.custom && !sources.some(({ custom }) => custom))
    throw migrationError(
      `returns ${urn} for an object that none of its entries had`,
      "Use the `import` option for that.",
    );
  // A delete-before-replace may have taken a component along.
  const isGone = entry.pendingReplacement && !sources.some(({ pendingReplacement }) => pendingReplacement);
  if (!entry.custom && !sources.some(hasObject) && (entry.id || entry.external || isGone))
    throw migrationError(`gives the component ${urn} a field that only a resource with an object has`);
  for (const old of sources) {
    if (old.custom && !entry.custom) throw migrationError(`turns ${old.urn}, which has an object, into a component`);
    const field = old.custom ? differingField(old, entry) : undefined;
    if (field) throw migrationError(`changes \`${field}\` of ${old.urn}`);
    const dropped = SAFETY_FIELDS.find((flag) => old[flag] && !entry[flag]);
    if (dropped) throw migrationError(`drops \`${dropped}\` of ${old.urn} from ${urn}`);
  }
}

/** What it refers to may have moved. */
function isSameProvider(old: ResourceState, entry: ResourceState): boolean {
  const essence = ({ urn, type, custom, id, inputs, outputs }: ResourceState): ResourceState => ({
    urn,
    type,
    custom,
    id,
    inputs,
    outputs,
  });
  return isSameEntry(essence(old), essence(entry));
}

function differingField(old: ResourceState, entry: ResourceState): string | undefined {
  return IDENTITY_FIELDS.find((field) => (old[field] || undefined) !== (entry[field] || undefined));
}
