// Settles creates that an earlier run left in doubt, where that needs no word from the user.
import { getAtPath, type PropertyMap, type ResourceState, unwrapSecret, withAdoptedObjects } from "@purlin/model";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import { isSettledBy, type PendingCreate, withoutAdded } from "../decide/pending-creates.js";
import { newSeed } from "../plan/plan.js";
import { persist, type Run } from "../run/run.js";
import { now, observed } from "../steps/observed.js";
import { lookUpById, readAgain } from "../steps/read-object.js";

interface Finding {
  readonly create: PendingCreate;
  /** The names that were drawn at random for this create. */
  readonly names: readonly string[];
  readonly object?: ResourceState | undefined;
  /** There is nothing to keep on record. */
  readonly isSettled?: boolean;
}

/** Adopts the objects that can be found, if `adopts` is set, and warns of the creates that stay in doubt. */
export async function recoverPendingCreates(run: Run, adopts: boolean): Promise<void> {
  const { ledger, reporter, scope } = run;
  await dropSettledCreates(run);
  const findings = await Promise.all(
    ledger.pendingCreates.map(async (create): Promise<Finding> => {
      scope.consider(create.resource);
      const nothing = { create, names: [] };
      if (!adopts || !scope.includes(create.resource.urn)) return nothing;
      // A provider that cannot answer leaves the doubt as it was, which is no reason to stop.
      return run.control.limit(create.resource.urn, () => search(run, create).catch(() => nothing));
    }),
  );
  // A create that was cut off twice has one object.
  const adopted = new Map<string, ResourceState>();
  for (const { object, names } of findings) {
    const isNew =
      object && !ledger.entriesWithId(object).some(({ state }) => isOwnedBy(state, object, names.length > 0));
    if (isNew) adopted.set(`${object.urn}::${object.id}`, object);
  }
  const unsettled = findings.filter(({ object, isSettled }) => !object && !isSettled);
  if (unsettled.length < findings.length) {
    ledger.rewrite(
      unsettled.map(({ create }) => create),
      (resources) => withAdoptedObjects(resources, [...adopted.values()]),
    );
    await persist(run);
  }
  for (const state of adopted.values()) reporter.pass({ op: "import", new: state, reason: { kind: "recovered" } });
  for (const finding of unsettled) warn(run, finding);
}

/** Takes a create off the record once the state has the only object that it can have made. */
export async function dropSettledCreates(run: Pick<Run, "control" | "ledger">): Promise<void> {
  const { ledger } = run;
  const unsettled = ledger.pendingCreates.filter(
    (create) => !ledger.entriesOf(create.resource.urn).some(({ state }) => isSettledBy(create, state)),
  );
  if (unsettled.length === ledger.pendingCreates.length) return;
  ledger.rewrite(unsettled);
  await persist(run);
}

/** For an entry with the object's ID. A random name is unique, so then the entry may be under any URN. */
function isOwnedBy(entry: ResourceState, object: ResourceState, isDrawn: boolean): boolean {
  return !entry.external && !entry.pendingReplacement && (isDrawn || entry.urn === object.urn);
}

async function search(run: Run, create: PendingCreate): Promise<Finding> {
  const { resource: intent } = create;
  if (intent.id) {
    // Beside a live object of the resource, only the user can say which of the two to keep.
    const isAlone = run.ledger.live(intent.urn)?.state.pendingReplacement ?? !run.ledger.live(intent.urn);
    return { create, names: [], object: isAlone && intent.outputs ? await readAsEntry(run, intent) : undefined };
  }
  const drawn = await drawnNames(run, create);
  const names = drawn.map(({ name }) => name);
  if (create.purlin?.awaited) {
    if (names.length === 0) return { create, names, isSettled: true };
    // Its object may not be ready, which only the repeated create can tell.
    if (run.settings.operation === Operation.OPERATION_UPDATE) return { create, names };
  }
  for (const { path, name } of drawn) {
    const found = await lookUpById(run, { ...intent, id: name });
    // A provider that cannot read gives back any ID that it is asked for, so the object has to show the name.
    const showsName = (values: PropertyMap = {}): boolean => unwrapSecret(getAtPath(values, path)) === name;
    if (typeof found === "object" && (showsName(found.outputs) || showsName(found.inputs)))
      return { create, names, object: await readAsEntry(run, { ...intent, id: found.id, outputs: found.outputs }) };
  }
  return { create, names };
}

/** A text that differs between two checks of the same inputs is random, so no older object can have had it. */
async function drawnNames(
  { providers, settings }: Pick<Run, "providers" | "settings">,
  { resource: intent, purlin }: PendingCreate,
): Promise<{ path: readonly string[]; name: string }[]> {
  if (!purlin) return [];
  const { urn, inputs = {} } = intent;
  const provider = await providers.get(intent.provider, intent.extensionRef);
  const news = withoutAdded(inputs, purlin.added);
  const draw = async (seed: Uint8Array): Promise<PropertyMap> =>
    (await provider.check({ urn, news, olds: undefined, seed, naming: settings.autonamer(urn, seed) })).inputs;
  const [first, second] = [await draw(newSeed()), await draw(newSeed())];
  return purlin.added.flatMap((path) => {
    const [name, one, other] = [inputs, first, second].map((values) => getAtPath(values, path));
    return typeof name === "string" && typeof one === "string" && one !== other ? { path, name } : [];
  });
}

async function readAsEntry(run: Run, known: ResourceState): Promise<ResourceState | undefined> {
  const seen = await readAgain(run, known);
  const created = now();
  return (
    seen && {
      ...observed(run, { ...known, inputs: seen.inputs ?? known.inputs ?? {} }, seen),
      created,
      modified: created,
    }
  );
}

function warn({ reporter }: Pick<Run, "reporter">, { create: { resource, purlin }, names }: Finding): void {
  const given = resource.inputs?.name;
  const name = names[0] ?? (typeof given === "string" ? given : undefined);
  const fate = resource.id
    ? `and its object with the ID "${resource.id}" is outside the state`
    : `so its object may exist outside the state${name ? `, under the name "${name}"` : ""}`;
  const [what, first] = purlin?.awaited
    ? ["had to wait", "An update that declares the resource repeats the create. Otherwise, if"]
    : ["was cut off", "If"];
  reporter.log("warning", `the create of ${resource.urn} ${what}, ${fate}`, {
    code: "CREATE_IN_DOUBT",
    hint: `${first} it exists, adopt it with \`purlin refresh --import-pending-creates URN ID\`. If not, run \`purlin refresh --clear-pending-creates\`.`,
  });
}
