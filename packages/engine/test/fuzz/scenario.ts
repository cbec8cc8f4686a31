import assert from "node:assert/strict";
import { integrityProblems, type StepOp, type StoredDeployment, type StoredResource } from "@purlin/model";
import { DeployStatus } from "@purlin/protocol/purlin/v1/deployment";
import fc from "fast-check";
import { anyCase, type Case, type Operation } from "./case.js";
import { Cloud, isManaged } from "./cloud.js";
import { type History, layOut, type Placed } from "./layout.js";
import { shapesOf } from "./shapes.js";
import { generateSnapshot } from "./snapshot.js";
import { type Attempt, attempt, type Result } from "./world.js";

export type Tally = Record<"steps" | "shapes" | "outcomes" | "checks", Record<string, number>>;

export const STEP_KINDS: StepOp[] = [
  ...[
    "same",
    "create",
    "update",
    "delete",
    "replace",
    "create-replacement",
    "delete-replaced",
    "read",
    "read-replacement",
  ],
  ...["refresh", "discard", "discard-replaced", "remove-pending-replace", "import", "import-replacement"],
] as StepOp[];

const SAFEGUARDS = {
  "shared-object": "an entry is forgotten, since another has its object",
  recovered: "the object of a create that was cut off is adopted",
  gone: "the summary lists an object that is gone",
  withheld: "the summary lists a deletion that is withheld",
  awaited: "a provider has to wait",
  "its state migration has changed": "a state migration changes entries",
  " becomes ": "a state migration renames an entry",
};

function reasonsOf({ events }: Result): string[] {
  const met = events.flatMap(({ resourcePreEvent, diagnosticEvent, summaryEvent = {} }) => [
    ...(diagnosticEvent?.message.match(/its state migration has changed| becomes /g) ?? []),
    resourcePreEvent?.metadata.reason?.kind,
    ...Object.keys(summaryEvent),
  ]);
  return Object.entries(SAFEGUARDS).flatMap(([kind, name]) => (met.includes(kind) ? name : []));
}

export async function fuzz(seed: number, numRuns: number, options: fc.Parameters<unknown> = {}): Promise<Tally> {
  const tally: Tally = {
    steps: Object.fromEntries(STEP_KINDS.map((op) => [op, 0])),
    shapes: Object.fromEntries(Object.values(SAFEGUARDS).map((name) => [name, 0])),
    outcomes: {},
    checks: {},
  };
  await fc.assert(
    fc.asyncProperty(anyCase, (drawn) => play(drawn, tally)),
    { seed, numRuns, unbiased: true, includeErrorInReport: true, ...options } as fc.Parameters<[Case]>,
  );
  return tally;
}

export async function play(
  drawn: Case,
  tally: Tally,
  trace?: (given: Attempt, result?: Result) => void,
): Promise<void> {
  const count = (group: keyof Tally, name: string, by = 1) => (tally[group][name] = (tally[group][name] ?? 0) + by);
  const cloud = new Cloud();
  const history: History = new Map();
  const declarations = drawn.program.map((declaration) => ({ ...declaration }));
  let state: StoredDeployment = drawn.snapshot
    ? generateSnapshot(layOut(declarations, history), drawn.snapshot, cloud)
    : {};
  assert.deepEqual(integrityProblems(state), [], "the generated snapshot is valid");
  const run = async (given: Attempt) => {
    trace?.(given);
    const result = await attempt(given);
    trace?.(given, result);
    return result;
  };

  for (const operation of drawn.operations) {
    for (const [key, patch] of operation.edits) declarations[key] = { ...declarations[key]!, ...patch };
    for (const [key, is] of declarations.entries()) {
      if (operation.migrations.includes(key) || operation.migrations.includes(is.parent))
        declarations[key] = { ...is, name: 1 - is.name, aliased: true };
    }
    const program = layOut(declarations, history, operation.nameShift);
    drift(cloud, operation);
    const given = {
      cloud,
      state,
      program,
      operation,
      selection: select(state, program, operation),
      dryRun: false,
      outsideId: outsideIds(cloud, state, program),
    };
    for (const [shape, met] of Object.entries(shapesOf(given))) count("shapes", shape, Number(met));

    // Only a serial program meets the same order of events twice.
    const preview = operation.previewFirst && operation.serial ? await run({ ...given, dryRun: true }) : undefined;
    const result = await run(given);
    state = result.state;
    for (const { resourcePreEvent } of result.events)
      if (resourcePreEvent) count("steps", resourcePreEvent.metadata.op);
    count("outcomes", result.disturbed ? "met a fault" : (result.error?.code ?? "succeeded"));
    for (const reason of reasonsOf(result)) count("shapes", reason);
    if (result.disturbed || result.status !== DeployStatus.DEPLOY_STATUS_SUCCEEDED) continue;
    if (preview && isCertain(preview) && !preview.skipped) {
      assertPredicted(preview, result, operation);
      count("checks", "preview predicts the update");
    }
    if (operation.kind === "up" && given.selection.targets.length + given.selection.excludes.length === 0) {
      const again = await run({
        ...given,
        state,
        selection: { targets: [], excludes: [], replaces: [] },
        operation: { ...operation, faults: [], migrations: [], refresh: false },
      });
      // The first run may have changed or replaced what the program only reads.
      if (again.error?.code !== "RESOURCE_NOT_FOUND")
        assert.deepEqual(
          [again.error, Object.keys(again.resourceChanges).filter((op) => op !== "read")],
          [undefined, ["same"]],
          "a second up changes nothing",
        );
      state = again.state;
      count("checks", "a second up changes nothing");
    }
  }
}

function drift(cloud: Cloud, operation: Operation): void {
  for (const [which, gone] of operation.drift) {
    const object = [...cloud.objects.values()][which % cloud.objects.size];
    if (object && gone) for (const ended of cloud.end(object)) ended.endedUnseen = true;
    else if (object)
      Object.assign(object, { values: { ...object.values, b: "drifted" }, revision: object.revision + 1 });
  }
}

function select({ resources = [] }: StoredDeployment, program: Placed[], operation: Operation) {
  const existing = resources.filter(({ viewOf }) => !viewOf).map(({ urn }) => urn as string);
  const known = operation.kind === "up" ? [...new Set([...existing, ...program.map(({ urn }) => urn)])] : existing;
  const pick = (numbers: number[], from: string[]) =>
    from.length > 0 ? numbers.map((number) => from[from.length - 1 - (number % from.length)]!) : [];
  return {
    targets: pick(operation.targets, known),
    excludes: pick(operation.excludes, known),
    replaces: operation.kind === "up" ? pick(operation.replaces, existing) : [],
  };
}

/** The objects to read and to import, fixed for one operation and its preview. */
function outsideIds(cloud: Cloud, { resources = [] }: StoredDeployment, program: Placed[]): Attempt["outsideId"] {
  // Only these can be found by their ID alone, in any region.
  const idOf = (test: (resource: StoredResource) => boolean) =>
    resources.find((resource) => test(resource) && !resource.delete && cloud.objectOf(resource)?.ids === "fresh")?.id;
  const ids = new Map(
    program.map((placed) => {
      const { urn, key, is } = placed;
      if (is.kind !== "read" && (is.outside === 0 || is.ids === "named" || is.ids === "drawn"))
        return [placed, undefined];
      if (is.kind === "read") {
        const own =
          is.outside === 0 ? idOf((resource) => resource.urn === urn && !resource.pendingReplacement) : undefined;
        const found =
          own ?? idOf((resource) => isManaged(resource) && new RegExp(`::r${is.objectOf}x?$`).test(resource.urn));
        if (found) return [placed, found];
      }
      const id = `${is.kind}-${key}-${is.outside}`;
      if (!cloud.objects.has(id)) cloud.add({ a: `${is.a}:`, b: "found", ...placed.identity }, undefined, "", id);
      return [placed, id];
    }),
  );
  return (placed) => ids.get(placed);
}

/** A preview that could not ask a provider says so. */
function isCertain({ status, events }: Result): boolean {
  return (
    status === DeployStatus.DEPLOY_STATUS_SUCCEEDED &&
    !events.some(({ diagnosticEvent }) => diagnosticEvent?.message.includes("not known yet"))
  );
}

/** Unknown values may make a preview expect more than the update needs, but never less. */
function assertPredicted(preview: Result, actual: Result, { refresh, runProgram }: Operation): void {
  // An old object that is read at the end of the run may be one that the run has deleted or overwritten.
  const isLateRead = (op: string) => refresh && runProgram && (op === "delete-replaced" || op === "discard");
  const stepsOf = ({ events }: Result) =>
    new Set(
      events.flatMap(({ resourcePreEvent: step }) =>
        step?.metadata.logical && !isLateRead(step.metadata.op) && step.metadata.type !== "sim:index:Part"
          ? `${step.metadata.op} ${step.metadata.urn}`
          : [],
      ),
    );
  const [expected, done] = [stepsOf(preview), stepsOf(actual)];
  for (const step of done) {
    const covers = [
      step,
      step.replace(/^(same|update|refresh)/, "replace"),
      step.replace(/^same/, "update"),
      step.replace(/^discard/, "delete"),
    ];
    assert(
      covers.some((other) => expected.has(other)),
      `the preview did not have: ${step}`,
    );
  }
  // Only a real create shows that it has overwritten an old object, which is then forgotten and not deleted.
  for (const { resourcePreEvent: step } of actual.events)
    if (step?.metadata.op.startsWith("discard"))
      done.add(`delete ${step.metadata.urn}`).add(`delete-replaced ${step.metadata.urn}`);
  for (const step of expected)
    assert(!/^(create|delete|import)/.test(step) || done.has(step), `only the preview had: ${step}`);
}
