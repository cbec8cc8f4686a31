import {
  asUrn,
  createUrn,
  mapValues,
  packageOf,
  present,
  PurlinError,
  type ResourceState,
  STACK_TYPE,
  stackUrn,
  type Urn,
} from "@purlin/model";
import type { ImportSpec } from "@purlin/protocol/purlin/v1/deployment";
import type { Goal } from "../decide/goal.js";
import type { DefaultProviders } from "../providers/defaults.js";
import { normalizeVersion } from "../providers/package-spec.js";
import { referenceTo } from "../providers/registry.js";
import type { Outcome } from "../run/declarations.js";
import { persist, type Run } from "../run/run.js";
import { perform } from "../steps/perform.js";
import { Checker, describeFailures } from "./checker.js";
import { type Claim, declare } from "./declare.js";
import { readForImport } from "./import.js";
import { register } from "./register.js";

/** `purlin import`: adds entries, and leaves all that the stack has as it is. */
export async function importResources(run: Run, defaults: DefaultProviders): Promise<void> {
  const { settings, ledger, declarations } = run;
  for (const { state } of ledger.base) {
    if (!state.delete) declarations.open(state.urn, [], undefined)[1]({ result: "done", state });
  }
  const root = stackUrn(settings.stack.project, settings.stack.stack);
  if (!ledger.live(root)) await register(run, { wanted: { urn: root, type: STACK_TYPE, custom: false, inputs: {} } });

  const imports: Promise<unknown>[] = [];
  for (const spec of settings.imports) {
    const goal = await goalOf(run, defaults, spec, root);
    const existing = ledger.live(goal.wanted.urn)?.state;
    if (existing) assertSameObject(existing, spec);
    else if (spec.component) imports.push(register(run, goal));
    else imports.push(declare(run, goal, (claim) => importOne(run, claim, spec)));
  }
  await Promise.all(imports);
}

async function goalOf(run: Run, defaults: DefaultProviders, spec: ImportSpec, root: Urn): Promise<Goal> {
  const { type, name, protect } = spec;
  const parent = spec.parent ? asUrn(spec.parent) : root;
  const urn = createUrn({ ...run.settings.stack, type, name, parent });
  const provider = spec.component ? undefined : await providerOf(run, defaults, spec);
  return { wanted: { urn, type, custom: !spec.component, inputs: {}, parent, ...present({ provider, protect }) } };
}

async function providerOf({ ledger }: Run, defaults: DefaultProviders, spec: ImportSpec): Promise<string> {
  if (!spec.provider) {
    const version = spec.version ? normalizeVersion(spec.version) : undefined;
    return defaults.referenceFor({ name: packageOf(spec.type), version, downloadUrl: spec.pluginDownloadUrl });
  }
  const provider = ledger.live(asUrn(spec.provider));
  if (provider) return referenceTo(provider.state);
  throw new PurlinError("PROVIDER_UNKNOWN", `the provider ${spec.provider} is not in the stack`, {
    hint: "Deploy it first.",
  });
}

function assertSameObject({ urn, id, importID }: ResourceState, spec: ImportSpec): void {
  if (spec.component || spec.id === id || spec.id === importID) return;
  throw new PurlinError("IMPORT_CONFLICT", `${urn} is already in the stack, with the ID "${id}"`, {
    hint: "Import it under another name.",
  });
}

async function importOne(run: Run, { goal: { wanted } }: Claim, spec: ImportSpec): Promise<Outcome> {
  const found = await readForImport(run, wanted, spec.id);
  const wantsAll = spec.properties.length === 0;
  const inputs = mapValues(found.inputs, (value, key) =>
    wantsAll || spec.properties.includes(key) ? value : undefined,
  );
  const { failures } = await (await Checker.open(run, { wanted })).tryCheck(inputs, found.inputs);
  if (failures.length > 0) run.reporter.log("warning", describeFailures(failures), { urn: wanted.urn });
  const state = { ...found, inputs };
  const step = { op: "import", new: state } as const;
  return perform(run, step, async () => {
    run.ledger.add(state);
    await persist(run);
    run.reporter.finish(step);
    return { result: "done", state };
  });
}
