import {
  applyIgnoreChanges,
  hasObject,
  present,
  type PropertyMap,
  PurlinError,
  type ResourceState,
} from "@purlin/model";
import { decideChange } from "../decide/change.js";
import { withSecretsFrom } from "../decide/secret-marks.js";
import type { Step } from "../events/step.js";
import type { Outcome } from "../run/declarations.js";
import { persist, type Run } from "../run/run.js";
import { wasDeletedMeanwhile } from "../steps/delete.js";
import { now, observed } from "../steps/observed.js";
import { perform } from "../steps/perform.js";
import { standsFor } from "../steps/shared-objects.js";
import { succeed } from "../steps/succession.js";
import { update } from "../steps/update.js";
import type { Checker } from "./checker.js";
import type { Claim } from "./declare.js";
import { assertReplaceable, retainOldObjects } from "./protection.js";

/** Reads an object that is to be adopted, as the entry that it would have. `known` are inputs to read it by. */
export async function readForImport(
  run: Pick<Run, "control" | "providers" | "reporter" | "settings" | "views">,
  wanted: ResourceState,
  id: string,
  known?: PropertyMap,
): Promise<ResourceState & { inputs: PropertyMap }> {
  if (!hasObject(wanted))
    throw new PurlinError("IMPORT_UNSUPPORTED", "a component or a provider has no object to import");
  const provider = await run.providers.get(wanted.provider, wanted.extensionRef);
  const { inputs, ...bare } = wanted;
  const seen = await run.control.limit(wanted.urn, () =>
    run.views.during([], [], (views) => provider.read({ ...bare, id, ...(known && { inputs: known }) }, views)),
  );
  if (seen.id === "") {
    throw (
      seen.failure?.error ??
      new PurlinError("IMPORT_NOT_FOUND", `there is no ${wanted.type} with the ID "${id}" to import`, {
        hint: "Check the ID's format in the provider's docs, and the account and region that the provider uses.",
      })
    );
  }
  if (!seen.inputs && !run.settings.dryRun) {
    throw new PurlinError("IMPORT_UNSUPPORTED", `the provider cannot import a ${wanted.type}`, {
      hint: "Try a newer version of the provider.",
    });
  }
  const read = withSecretsFrom(wanted, seen.inputs ?? inputs ?? {});
  const outputs = withSecretsFrom(wanted, seen.outputs);
  const hasSecretId = seen.hasSecretId || run.reporter.redactor.holdsSecret(id);
  const created = now();
  return {
    ...observed(run, { ...wanted, inputs: read }, { ...seen, outputs, hasSecretId }),
    inputs: read,
    created,
    modified: created,
  };
}

/** The `import` option: adopts an object, and then updates it if its inputs differ from the program's. */
export async function adopt(run: Run, { goal, old, declaration }: Claim, checker: Checker): Promise<Outcome> {
  const { wanted, importId = "" } = goal;
  const since = run.earlyDeletes.clock;
  const found = { ...(await readForImport(run, wanted, importId)), importID: importId };
  const replaces = old !== undefined && !(await run.control.limit(wanted.urn, () => standsFor(run, old, found)));
  if (replaces) assertReplaceable(run, old, wanted);
  const inputs = await checker.check(
    applyIgnoreChanges(wanted.inputs, found.inputs, wanted.ignoreChanges ?? []),
    found.inputs,
    found.outputs,
  );
  const next = { ...found, inputs };
  const change = decideChange(found, next, await checker.diff(found, next));
  if (change.op === "replace") {
    const paths = change.reason.kind === "properties" ? change.reason.paths.join(", ") : "its state";
    throw new PurlinError(
      "IMPORT_WOULD_REPLACE",
      `${wanted.urn} would be replaced as soon as it is imported, because of ${paths}`,
      {
        hint: "Make those inputs match the existing object, or list them in ignoreChanges.",
      },
    );
  }

  const state = change.op === "same" ? next : found;
  const step: Step = { op: old ? "import-replacement" : "import", new: state, ...present({ old: old?.state }) };
  const slot = await perform(run, step, async () => {
    if (replaces) retainOldObjects(run, wanted, [old]);
    const added = replaces ? succeed(run, state, old) : run.ledger.add(state, { superseding: old });
    await persist(run);
    if (await wasDeletedMeanwhile(run, added, since))
      throw new PurlinError("IMPORT_NOT_FOUND", `the replacement of another resource has just deleted "${importId}"`);
    run.reporter.finish(step);
    return added;
  });
  if (old) run.reporter.pass({ ...step, op: "replace", reason: { kind: "ownership" } });
  declaration.replaced = replaces;
  if (change.op === "same") return { result: "done", state, slot };
  return update(run, checker.lifecycle, { ...change, old: found, new: next }, slot);
}
