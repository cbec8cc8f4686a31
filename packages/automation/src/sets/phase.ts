// One pass over the stacks of a set: all their previews, or all their updates.
import { availableParallelism } from "node:os";
import { type EngineEvent, isPurlinError, OUTPUT_NEEDED, type PlannedOutputs, PurlinError } from "@purlin/model";
import { type Ending, Graph, schedule, type Turn } from "@purlin/stack-graph";
import type { Phase, RunOptions } from "../deploy/options.js";
import { fullName, type SetLink, type Stack } from "../stack.js";
import type { Member } from "./members.js";
import type { SetRunOptions, StackResult } from "./options.js";
import { Outages } from "./outages.js";
import type { StackSet } from "./selection.js";

/** Updates mostly wait for a cloud, so even a small machine can run this many. */
const MIN_DEFAULT_AT_ONCE = 4;

export interface PhasePlan {
  readonly phase: Phase;
  /** `linked` follows what the programs refer to, `reverse` has dependents first, and `any` has no order. */
  readonly order: "linked" | "forward" | "reverse" | "any";
  /** The references that an earlier pass has found. */
  readonly expected?: Graph | undefined;
  readonly work: (
    stack: Stack,
    options: Pick<RunOptions, "onEvent">,
    name: string,
  ) => Promise<Partial<Pick<StackResult, "drift">> | void>;
}

export interface PhaseOutcome {
  readonly stacks: readonly StackResult[];
  /** With the references that the programs have made. A stack that has not run keeps those of its state. */
  readonly graph: Graph;
}

/** What one stack's run has shown so far. */
interface Notes {
  resourceChanges: StackResult["resourceChanges"];
  readonly upstreams: Set<string>;
  planned?: PlannedOutputs;
  deferredBecause?: string;
  drift?: StackResult["drift"];
}

export async function runPhase(set: StackSet, plan: PhasePlan, options: SetRunOptions): Promise<PhaseOutcome> {
  const { phase, order } = plan;
  const { members, known, declared } = set;
  const notes = new Map<string, Notes>();
  const outages = new Outages(known);
  const results = new Map<string, StackResult>();

  function linkOf(member: Member, turn: Turn, own: Notes): SetLink {
    return {
      async awaitUpstream(name) {
        const upstream = set.find(member, fullName(name));
        if (!upstream || upstream === member) return undefined;
        own.upstreams.add(upstream.name);
        await turn.awaitUpstream(upstream.name);
        return notes.get(upstream.name)?.planned;
      },
      async awaitDependents(hasFailed) {
        const unfinished = await turn.awaitDependents(hasFailed);
        return unfinished.length > 0 ? `${unfinished.join(", ")} did not finish, and may still use it` : undefined;
      },
      onPlanned: (outputs) => (own.planned = outputs),
      defer(because) {
        own.deferredBecause ??= because;
        throw new PurlinError("OUTPUT_UNKNOWN", because);
      },
    };
  }

  async function run(name: string, turn: Turn): Promise<void> {
    const member = members.get(name);
    if (!member?.stack || member.problem) throw member?.problem ?? new Error(`${name} is not a member`);
    const own: Notes = { resourceChanges: {}, upstreams: new Set() };
    notes.set(name, own);
    const link = order === "linked" ? linkOf(member, turn, own) : undefined;
    for (const [read, place] of member.reads) {
      const upstream = set.find(member, read)?.name ?? "";
      // A server knows only the outputs that are recorded.
      if (place === "server" && Object.keys(notes.get(upstream)?.planned?.causes ?? {}).length > 0)
        link?.defer(`its environment on the server reads the outputs of ${upstream}, which change`);
    }
    function onEvent(event: EngineEvent): void {
      const message = event.diagnosticEvent?.message;
      if (link && phase === "preview" && message?.startsWith(OUTPUT_NEEDED)) own.deferredBecause ??= message.trim();
      if (event.summaryEvent) own.resourceChanges = event.summaryEvent.resourceChanges;
      if (link && phase === "preview") outages.follow(name, event);
      options.onEvent?.(event, phase, name);
    }
    own.drift = (await plan.work({ ...member.stack, set: link }, { onEvent }, name))?.drift;
    // The program may have caught the error, and gone on without the value.
    if (own.deferredBecause) link?.defer(own.deferredBecause);
  }

  const bugs: unknown[] = [];
  function verdictOf(name: string, ending: Ending): Pick<StackResult, "result" | "because" | "error"> {
    if (ending.result === "skipped") {
      const verb = order === "reverse" ? "depends on it" : "comes before it";
      return results.get(ending.because)?.result === "deferred"
        ? { result: "deferred", because: `${ending.because} ${verb}, and is deferred` }
        : { result: "skipped", because: `${ending.because} ${verb}, and has not succeeded` };
    }
    if (ending.result !== "failed") return ending;
    const { error } = ending;
    if (!isPurlinError(error)) return (bugs.push(error), { result: "failed" });
    const because = notes.get(name)?.deferredBecause;
    return because ? { result: "deferred", because } : { result: "failed", error };
  }

  function onEnd(name: string, ending: Ending): void {
    const { directory = "", stack } = members.get(name) ?? {};
    const { resourceChanges = {}, drift } = notes.get(name) ?? {};
    const warnings = outages.warningsOf(name);
    const result = { name, directory, stack, ...verdictOf(name, ending), resourceChanges, warnings, drift };
    results.set(name, result);
    options.onResult?.(result, phase);
  }

  const none = new Graph(members.keys());
  const required = { linked: declared, forward: declared, reverse: known.reversed, any: none }[order];
  const expected = order === "linked" || order === "forward" ? (plan.expected ?? known) : none;
  const limit = options.parallelStacks ?? Math.max(availableParallelism(), MIN_DEFAULT_AT_ONCE);
  await schedule({ required, expected, uses: known, limit, signal: options.signal, run, onEnd });
  if (bugs.length > 0) throw bugs[0];
  const graph = new Graph(members.keys(), (name) => [
    ...(results.get(name)?.result === "succeeded" && order === "linked" ? declared : known).upstreamsOf(name),
    ...(notes.get(name)?.upstreams ?? []),
  ]);
  return { stacks: [...results.values()], graph };
}
