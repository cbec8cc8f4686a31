import type { Scope } from "../decide/scope.js";
import type { Reporter } from "../events/reporter.js";
import type { CycleGuard } from "../ledger/cycle-guard.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Plan } from "../plan/plan.js";
import type { Policies } from "../policy/policies.js";
import type { ProviderRegistry } from "../providers/registry.js";
import type { Hooks } from "./hooks.js";
import type { ViewInbox } from "./view-inbox.js";
import type { Control } from "../context/control.js";
import type { StackSet } from "../context/ports.js";
import type { StackReader } from "../providers/stack-reader.js";
import type { UnreadableOutputs } from "../providers/unreadable-outputs.js";
import type { EarlyDeletes } from "./early-deletes.js";
import type { Declarations } from "./declarations.js";
import type { Settings } from "../context/settings.js";

/** What the stages of one deployment share. */
export interface Run {
  readonly settings: Settings;
  readonly control: Control;
  readonly reporter: Reporter;
  readonly ledger: Ledger;
  readonly cycles: CycleGuard;
  readonly scope: Scope;
  readonly declarations: Declarations;
  readonly providers: ProviderRegistry;
  readonly hooks: Hooks;
  readonly views: ViewInbox;
  readonly earlyDeletes: EarlyDeletes;
  readonly unreadable: UnreadableOutputs;
  readonly stacks: StackReader;
  readonly set: StackSet | undefined;
  readonly plan: Plan;
  readonly policies: Policies;
}

/** Waits until everything recorded so far is durable. A run that cannot record must not go on. */
export async function persist({ ledger, control }: Pick<Run, "control" | "ledger">): Promise<void> {
  try {
    await control.spans.wait("journal", ledger.flush());
  } catch (error) {
    control.abort(error);
    throw error;
  }
}
