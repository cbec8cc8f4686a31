import { isDeepStrictEqual } from "node:util";
import { type Deployment, type PropertyValue, type SecretsProvider } from "@purlin/model";
import { Scope } from "../decide/scope.js";
import { CycleGuard } from "../ledger/cycle-guard.js";
import { JournalWriter } from "../ledger/journal-writer.js";
import { Ledger } from "../ledger/ledger.js";
import { BUILTIN_PACKAGE, BuiltinProvider } from "../providers/builtin.js";
import { type LaunchContext, launchPlugin } from "../providers/launch.js";
import { ProviderRegistry } from "../providers/registry.js";
import { StackReader } from "../providers/stack-reader.js";
import { UnreadableOutputs } from "../providers/unreadable-outputs.js";
import { EarlyDeletes } from "../run/early-deletes.js";
import { Callbacks } from "../run/callbacks.js";
import { Hooks } from "../run/hooks.js";
import { Declarations } from "../run/declarations.js";
import type { Run } from "../run/run.js";

export function openRun(
  context: LaunchContext,
  base: Deployment<PropertyValue>,
  parts: Pick<Run, "views" | "plan" | "policies">,
): Run {
  const { settings, ports, reporter, control } = context;
  const resources = base.resources ?? [];
  for (const state of [...resources, ...(base.pending_operations ?? []).map(({ resource }) => resource)])
    reporter.redactor.addResource(state);
  const scope = new Scope(settings.options, resources);

  const writer = settings.dryRun
    ? undefined
    : new JournalWriter(ports.journal, (text) => reporter.log("warning", text));
  if (writer) writer.expectsMore = () => control.isSaturated;
  const ledger = new Ledger(base, writer);
  const secretsProvider = settings.secretsProviderJson && (JSON.parse(settings.secretsProviderJson) as SecretsProvider);
  if (secretsProvider && !isDeepStrictEqual(secretsProvider, base.secrets_providers)) ledger.changeKey(secretsProvider);

  const declarations = new Declarations();
  const unreadable = new UnreadableOutputs();
  const stacks = new StackReader(settings.stack, ports, reporter, control, unreadable);
  const builtin = new BuiltinProvider(stacks, (urn) => declarations.stateOf(urn), settings.dryRun);
  const providers = new ProviderRegistry(
    base,
    (spec) => (spec.name === BUILTIN_PACKAGE ? Promise.resolve(builtin) : launchPlugin(spec, context)),
    settings.dryRun,
  );
  const hooks = new Hooks(new Callbacks(ports.network), reporter);
  return {
    settings,
    control,
    reporter,
    ledger,
    cycles: new CycleGuard(ledger),
    scope,
    declarations,
    providers,
    hooks,
    earlyDeletes: new EarlyDeletes(),
    unreadable,
    stacks,
    set: ports.set,
    ...parts,
  };
}
