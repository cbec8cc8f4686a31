import {
  asUrn,
  carrySecrets,
  createUrn,
  isProviderType,
  mapValues,
  packageOf,
  present,
  type PropertyMap,
  PurlinError,
  type ResourceState,
  STACK_TYPE,
  stackUrn,
} from "@purlin/model";
import { fromWireProperties } from "@purlin/protocol";
import type { ImportSpec } from "@purlin/protocol/purlin/v1/deployment";
import type { Goal } from "../decide/goal.js";
import { withSecretOutputs } from "../decide/secret-marks.js";
import { DefaultProviders } from "./default-providers.js";
import { normalizeVersion, type PackageSpec, withPackageSpec } from "../providers/package-spec.js";
import { referenceTo } from "../providers/registry.js";
import type { Outcome } from "../run/declarations.js";
import { persist, type Run } from "../run/run.js";
import { now } from "../steps/observed.js";
import { perform } from "../steps/perform.js";
import { Checker, describeFailures } from "./checker.js";
import { declare } from "./declare.js";
import { readForImport } from "./import.js";
import { register } from "./register.js";

/** `purlin import`: adds entries, and leaves all that the stack has as it is. */
export async function importResources(run: Run, specs: readonly ImportSpec[] = run.settings.imports): Promise<void> {
  const { settings, ledger, declarations } = run;
  for (const { state } of ledger.base) {
    if (!state.delete && !declarations.find(state.urn))
      declarations.open(state, [], undefined)[1]({ result: "done", state });
  }
  const root = stackUrn(settings.stack.project, settings.stack.stack);
  if (!declarations.find(root))
    await register(run, { wanted: { urn: root, type: STACK_TYPE, custom: false, inputs: {} } });

  const defaults = new DefaultProviders(run, (goal) => register(run, goal), new Map());
  const imports: Promise<unknown>[] = [];
  for (const spec of specs) {
    const goal = await goalOf(run, defaults, spec);
    const existing = ledger.live(goal.wanted.urn)?.state;
    if (existing) assertSameObject(existing, spec);
    else if (spec.component || isProviderType(spec.type)) imports.push(register(run, goal));
    else imports.push(declare(run, goal, (claim) => importOne(run, claim.goal, spec)));
  }
  await Promise.all(imports);
}

async function goalOf(
  run: Pick<Run, "declarations" | "settings">,
  defaults: DefaultProviders,
  spec: ImportSpec,
): Promise<Goal> {
  const { type, name, protect } = spec;
  const { stack } = run.settings;
  const parent = spec.parent ? asUrn(spec.parent) : stackUrn(stack.project, stack.stack);
  const wanted = { urn: createUrn({ ...stack, type, name, parent }), type, custom: !spec.component, parent };
  if (isProviderType(type))
    return { wanted: { ...wanted, inputs: withPackageSpec(fromWireProperties(spec.inputs), packageSpecOf(spec)) } };
  const provider = spec.component ? undefined : await providerOf(run, defaults, spec);
  return { wanted: { ...wanted, inputs: {}, ...present({ provider, protect }) } };
}

function packageSpecOf({
  type,
  version: given,
  pluginDownloadUrl: downloadUrl,
  parameterization: base,
}: ImportSpec): PackageSpec {
  const name = packageOf(type);
  const version = given ? normalizeVersion(given) : undefined;
  if (!base) return { name, version, downloadUrl };
  const parameterization = { name, version: version ?? "", value: base.value };
  return { name: base.pluginName, version: base.pluginVersion, downloadUrl, parameterization };
}

async function providerOf(
  { declarations }: Pick<Run, "declarations">,
  defaults: DefaultProviders,
  spec: ImportSpec,
): Promise<string> {
  if (!spec.provider) return defaults.referenceFor(packageSpecOf(spec));
  const provider = declarations.find(asUrn(spec.provider));
  if (provider) return referenceTo((await provider.settled).state);
  throw new PurlinError("PROVIDER_UNKNOWN", `the provider ${spec.provider} is not in the stack`, {
    hint: "Deploy it first.",
  });
}

export function assertSameObject({ urn, id, importID }: ResourceState, spec: ImportSpec): void {
  if (spec.component || isProviderType(spec.type) || spec.id === id || spec.id === importID) return;
  throw new PurlinError("IMPORT_CONFLICT", `${urn} is already in the stack, with the ID "${id}"`, {
    hint: "Import it under another name.",
  });
}

/** The entry for an object, from its provider unless the spec has all of it. */
async function entryFor(
  run: Pick<Run, "control" | "providers" | "reporter" | "settings" | "views">,
  wanted: Goal["wanted"],
  spec: ImportSpec,
): Promise<ResourceState & { inputs: PropertyMap }> {
  const given = spec.inputs && fromWireProperties(spec.inputs);
  const outputs = fromWireProperties(spec.outputs);
  run.reporter.redactor.addResource({ ...wanted, inputs: given ?? {}, outputs });
  if (Object.keys(outputs).length > 0)
    return {
      ...wanted,
      id: spec.id,
      inputs: carrySecrets(given ?? {}, wanted.inputs),
      outputs,
      created: now(),
      modified: now(),
    };
  const found = await readForImport(run, wanted, spec.id, given);
  // What begins with two underscores was meant for the provider alone.
  const unread = mapValues(given ?? {}, (value, key) => (key.startsWith("__") ? undefined : value));
  return {
    ...found,
    inputs: { ...unread, ...found.inputs },
    ...present({ importID: given && found.id !== spec.id ? spec.id : undefined }),
  };
}

export async function importOne(run: Run, { wanted, importId }: Goal, spec: ImportSpec): Promise<Outcome> {
  const found = await entryFor(run, wanted, spec);
  const wantsAll = spec.properties.length === 0;
  const inputs = mapValues(found.inputs, (value, key) =>
    wantsAll || spec.properties.includes(key) ? value : undefined,
  );
  // The inputs that are read are the code that is printed, unless the program has its own.
  const checker = run.settings.options.runProgram ? undefined : await Checker.open(run, { wanted });
  const { failures = [] } = (await checker?.tryCheck(inputs, found.inputs)) ?? {};
  if (failures.length > 0) run.reporter.log("warning", describeFailures(failures), { urn: wanted.urn });
  const outputs = carrySecrets(found.outputs ?? {}, wanted.inputs);
  const state = { ...withSecretOutputs({ ...found, inputs, outputs }), ...present({ importID: importId }) };
  const step = { op: "import", new: state } as const;
  return perform(run, step, async () => {
    run.ledger.add(state);
    await persist(run);
    run.reporter.finish(step);
    return { result: "done", state };
  });
}
