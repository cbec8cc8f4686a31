// The operations of the engine on every stack of a set.
import { isPurlinError, isUrn, parseUrn, PurlinError } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import type { Graph } from "@purlin/stack-graph";
import { destroy, refresh, up } from "../deploy/operations.js";
import type { AnyOptions } from "../deploy/options.js";
import { detectDrift } from "../drift.js";
import type { Stack } from "../stack.js";
import type { Workspace } from "../workspace.js";
import type { Selection, SetOptions, SetOutcome, SetRunOptions, StackResult } from "./options.js";
import { type PhaseOutcome, type PhasePlan, runPhase } from "./phase.js";
import { formatPlans, parsePlans } from "./plan.js";
import { selectStacks, type StackSet } from "./selection.js";

export interface UpAllOptions extends SetOptions<"up"> {
  /** A plan from `previewAll`. It chooses the stacks, and a step that is not in it is refused. */
  readonly planJson?: string | undefined;
  /** Makes a preview return its plan. */
  readonly generatePlan?: boolean | undefined;
}

export interface StackGraph {
  /** In the order of an update. */
  readonly stacks: readonly {
    readonly name: string;
    readonly directory: string;
    readonly dependsOn: readonly string[];
  }[];
}

/** Previews each stack with the planned outputs of those that it refers to. It changes nothing, and takes no lock. */
export function previewAll(
  workspace: Workspace,
  options: SetOptions<"preview"> & Pick<UpAllOptions, "generatePlan">,
): Promise<SetOutcome> {
  return upAll(workspace, { ...options, previewOnly: true });
}

/** Updates each stack after those that it refers to. An old object is deleted after the stacks that use it have moved. */
export async function upAll(workspace: Workspace, options: UpAllOptions): Promise<SetOutcome> {
  const { planJson, strict, generatePlan, previewOnly, filters, changedSince } = options;
  if (planJson !== undefined && (filters?.length || changedSince !== undefined))
    throw new PurlinError("USAGE", "a plan chooses its stacks itself, so it takes no --filter or --changed-since");
  const saved = planJson === undefined ? undefined : parsePlans(planJson);
  const set = await selectStacks(workspace, options, saved && new Set(saved.keys()));
  const replaces = replacesByStack(set, options.replaces);
  for (const name of set.members.keys()) {
    const others = set.whole.reversed.upstreamsOf(name).filter((other) => !set.members.has(other));
    if (others.length > 0) workspace.notify(`${name} is used by ${others.join(", ")}, which this run leaves out`);
  }
  const made = new Map<string, string | undefined>([...set.members.keys()].map((name) => [name, undefined]));
  const applied = new Set<string>();

  async function work(stack: Stack, given: AnyOptions, name: string): Promise<void> {
    const plans = saved ?? (strict && !given.previewOnly ? made : undefined);
    if (plans && plans.get(name) === undefined) stack.set?.defer("the plan does not have it, so it needs a new one");
    if (applied.has(name)) return;
    const own = {
      ...given,
      strict: false,
      replaces: replaces.get(name),
      generatePlan: given.previewOnly && (generatePlan || strict),
    };
    try {
      const outcome = await up(stack, { ...own, planJson: plans?.get(name) });
      if (outcome.planJson) made.set(name, outcome.planJson);
    } catch (error) {
      const cause = isPurlinError(error) ? error.cause : undefined;
      if (!saved || !isPurlinError(cause, "PLAN_STALE")) throw error;
      // An earlier run may have applied this part of the plan, and then nothing is left to do.
      await up(stack, { ...own, replaces: [], planJson: undefined, previewOnly: true, expectNoChanges: true }).catch(
        () => Promise.reject(error as Error),
      );
      applied.add(name);
    }
  }

  const outcome = await previewThenRun(
    set,
    "linked",
    { ...options, confirm: options.confirm ?? (strict ? () => Promise.resolve() : undefined) },
    work,
  );
  const isWhole = outcome.stacks.every(({ result }) => result === "succeeded" || result === "deferred");
  return { ...outcome, planJson: previewOnly && generatePlan && isWhole ? formatPlans(made) : "" };
}

/** Destroys each stack before those that it refers to. */
export async function destroyAll(workspace: Workspace, options: SetOptions<"destroy">): Promise<SetOutcome> {
  const set = await selectStacks(workspace, options);
  const unread = [...set.members.values()].find(({ references }) => !references);
  if (unread?.problem) {
    const { code, message, hint } = unread.problem;
    throw new PurlinError(code, `nothing is destroyed, because ${unread.name} may use any of the others: ${message}`, {
      hint,
    });
  }
  return previewThenRun(set, "reverse", options, (stack, given) => destroy(stack, given));
}

export async function refreshAll(workspace: Workspace, options: SetOptions<"refresh">): Promise<SetOutcome> {
  return previewThenRun(await selectStacks(workspace, options), "forward", options, (stack, given) =>
    refresh(stack, given),
  );
}

/** Each result has the stack's `drift`. */
export async function detectDriftAll(
  workspace: Workspace,
  options: Omit<SetOptions<"drift">, "confirm">,
): Promise<SetOutcome> {
  const work: PhasePlan["work"] = async (stack, { onEvent }) => ({
    drift: await detectDrift(stack, { ...options, onEvent }),
  });
  const { stacks } = await runPhase(
    await selectStacks(workspace, options),
    { phase: "preview", order: "any", work },
    options,
  );
  return { stacks, planJson: "" };
}

/** The references are those in the states. With `runProgram`, they are those that a preview of each stack makes. */
export async function getStackGraph(
  workspace: Workspace,
  options: Selection & OptionsOf<"graph"> & Pick<SetRunOptions, "signal">,
): Promise<StackGraph> {
  const set = await selectStacks(workspace, options);
  let graph: Graph = set.known;
  let problems = [...set.members.values()].map(({ name, problem }) => ({ name, error: problem }));
  if (options.runProgram) {
    const work: PhasePlan["work"] = async (stack, { onEvent }) =>
      void (await up(stack, { previewOnly: true, signal: options.signal, onEvent }));
    const previewed = await runPhase(set, { phase: "preview", order: "linked", work }, options);
    graph = previewed.graph;
    problems = previewed.stacks.map(({ name, error }) => ({
      name,
      error: isPurlinError(error?.cause) ? error.cause : error,
    }));
  }
  for (const { name, error } of problems) if (error) workspace.notify(`${name} may depend on more: ${error.message}`);
  const stacks = graph
    .ordered()
    .map((name) => ({ name, directory: set.members.get(name)?.directory ?? "", dependsOn: graph.upstreamsOf(name) }));
  return { stacks };
}

async function previewThenRun(
  set: StackSet,
  order: PhasePlan["order"],
  options: SetRunOptions & Pick<AnyOptions, "previewOnly" | "expectNoChanges">,
  operate: (stack: Stack, options: AnyOptions, name: string) => Promise<unknown>,
): Promise<SetOutcome> {
  const { confirm, previewOnly, signal } = options;
  let previewed: PhaseOutcome | undefined;
  if (previewOnly || confirm) {
    const work: PhasePlan["work"] = async (stack, { onEvent }, name) =>
      void (await operate(
        stack,
        { ...options, confirm: undefined, previewOnly: true, expectNoChanges: false, onEvent },
        name,
      ));
    const outcome = await runPhase(set, { phase: "preview", order, work }, options);
    // Only now, so that the stacks which depend on one with changes are previewed too.
    previewed = options.expectNoChanges ? { ...outcome, stacks: outcome.stacks.map(withoutChanges) } : outcome;
    const canGoOn = previewed.stacks.some(({ result }) => result === "succeeded");
    if (previewOnly || signal?.aborted || !canGoOn) return { stacks: previewed.stacks, planJson: "" };
    await confirm?.({ stacks: previewed.stacks, planJson: "" });
  }
  const failures = new Map(previewed?.stacks.map(({ name, error }) => [name, error]));
  const work: PhasePlan["work"] = async (stack, { onEvent }, name) => {
    const failure = failures.get(name);
    if (failure) throw failure;
    await operate(stack, { ...options, confirm: undefined, onEvent }, name);
  };
  const { stacks } = await runPhase(set, { phase: "update", order, expected: previewed?.graph, work }, options);
  return { stacks, planJson: "" };
}

function withoutChanges(stack: StackResult): StackResult {
  const changes = Object.keys(stack.resourceChanges).some((op) => op !== "same" && op !== "read");
  if (stack.result !== "deferred" && !(stack.result === "succeeded" && changes)) return stack;
  return {
    ...stack,
    result: "failed",
    error: new PurlinError("UNEXPECTED_CHANGES", "no changes were expected but changes were proposed"),
  };
}

function replacesByStack({ members }: StackSet, urns: readonly string[] = []): Map<string, string[]> {
  const byStack = new Map<string, string[]>();
  for (const urn of urns) {
    const { project, stack } = isUrn(urn) ? parseUrn(urn) : { project: "", stack: "" };
    const name = `${project}/${stack}`;
    if (!members.has(name))
      throw new PurlinError("TARGET_NOT_FOUND", `--replace ${urn} is not a whole URN in a stack of this run`);
    byStack.set(name, [...(byStack.get(name) ?? []), urn]);
  }
  return byStack;
}
