// Applies to the state the renames and moves that a program has made. No object is touched.
import { isUrn, parseUrn, PurlinError, type Urn } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import { preview } from "../deploy/operations.js";
import type { Interruption, RunOptions } from "../deploy/options.js";
import { previewAll } from "../sets/operations.js";
import type { Selection } from "../sets/options.js";
import type { Stack } from "../stack.js";
import type { Workspace } from "../workspace.js";
import { applyPlacements, type Placed } from "./apply.js";
import { type Entry, Matcher } from "./match.js";
import { Survey } from "./survey.js";

export interface Move {
  readonly from: Urn;
  readonly to: Urn;
}

export interface Refactoring {
  readonly moves: readonly Move[];
  /** Old resources that could be any of several new ones, or one whose inputs differ. They are left as they are. */
  readonly ambiguous: readonly { readonly from: Urn; readonly candidates: readonly Urn[] }[];
}

export interface RefactorOptions extends OptionsOf<"refactor">, Interruption {
  /** New URNs by old ones, which win over what is detected. Null says that a resource is to be deleted. */
  readonly mapping?: Readonly<Record<string, string | null>> | undefined;
  /** Is asked about each ambiguous resource, and gives one of the candidates, or undefined for none. */
  readonly choose?: ((from: Urn, candidates: readonly Urn[]) => Promise<Urn | undefined>) | undefined;
  /** The state is changed only if this returns. */
  readonly confirm?: ((refactoring: Refactoring) => Promise<void>) | undefined;
}

export async function refactor(stack: Stack, options: RefactorOptions = {}): Promise<Refactoring> {
  const survey = new Survey();
  await preview(stack, previewOptions(survey, options));
  return matchAndApply([stack], survey, options);
}

/** It also finds the resources that have moved from one stack of a set to another. */
export async function refactorAll(workspace: Workspace, options: RefactorOptions & Selection): Promise<Refactoring> {
  const survey = new Survey();
  const { stack, filters, changedSince, parallelStacks } = options;
  const { stacks } = await previewAll(workspace, {
    stack,
    filters,
    changedSince,
    parallelStacks,
    ...previewOptions(survey, options),
  });
  const unseen = stacks.find(({ result }) => result !== "succeeded");
  if (!unseen)
    return matchAndApply(
      stacks.flatMap((each) => each.stack ?? []),
      survey,
      options,
    );
  const { name, because, error } = unseen;
  const cause = error?.cause instanceof Error ? error.cause : error;
  throw new PurlinError("STACKS_FAILED", `${name} has no preview: ${because ?? cause?.message ?? "it was cancelled"}`, {
    hint: "Correct that, or leave it out with --filter.",
  });
}

/** A protected resource would otherwise end the preview. The events stay here, so they can have their secrets. */
function previewOptions(
  survey: Survey,
  { signal, abandonSignal, frozen }: RefactorOptions,
): Interruption & { onEvent: NonNullable<RunOptions["onEvent"]> } & Pick<
    OptionsOf<"preview">,
    "frozen" | "ignoreProtect" | "showSecrets"
  > {
  return {
    signal,
    abandonSignal,
    frozen,
    ignoreProtect: true,
    showSecrets: true,
    onEvent: (event) => survey.follow(event),
  };
}

async function matchAndApply(stacks: readonly Stack[], survey: Survey, options: RefactorOptions): Promise<Refactoring> {
  const { mapping = {}, choose, confirm, previewOnly } = options;
  const deleted = (await Promise.all(stacks.map((stack) => survey.deletedFrom(stack)))).flat();
  const matcher = new Matcher(deleted, survey.created, survey.kept);
  for (const [from, to] of Object.entries(mapping)) matcher.decide(...mapped(matcher, from, to));
  matcher.settle();
  for (let [question] = matcher.open(); choose && question; [question] = matcher.open()) {
    const [old, candidates] = question;
    const answer = await choose(
      old.urn,
      candidates.map(({ urn }) => urn),
    );
    matcher.decide(
      old,
      candidates.find(({ urn }) => urn === answer),
    );
    matcher.settle();
  }
  const moves = deleted.flatMap((old) => {
    const next = matcher.matched.get(old);
    return next ? { from: old.urn, to: next.urn } : [];
  });
  const ambiguous = matcher
    .open()
    .map(([old, candidates]) => ({ from: old.urn, candidates: candidates.map(({ urn }) => urn) }));
  if (previewOnly || moves.length === 0) return { moves, ambiguous };
  await confirm?.({ moves, ambiguous });

  const stackOf = (urn: Urn): Stack | undefined => stacks.find(({ name }) => name.project === parseUrn(urn).project);
  const ancestorsOf = (urn: Urn, parent = survey.parents.get(urn)): Urn[] =>
    parent ? [parent, ...ancestorsOf(parent)] : [];
  const placed = moves.flatMap(({ from, to }): Placed | [] => {
    const [source, destination] = [stackOf(from), stackOf(to)];
    return source && destination ? { from, urn: to, ancestors: ancestorsOf(to), source, destination } : [];
  });
  await applyPlacements(placed, { waitForLockSeconds: options.waitForLockSeconds });
  return { moves, ambiguous };
}

function mapped({ deleted, created, matched }: Matcher, from: string, to: string | null): [Entry, Entry | undefined] {
  const refuse = (problem: string): never => {
    throw new PurlinError("INVALID_URN", `the mapping ${problem}`, {
      hint: "`purlin preview --urns` shows what is deleted and created.",
    });
  };
  const old = deleted.find(({ urn }) => urn === from) ?? refuse(`has ${from}, which the preview does not delete`);
  if (to === null) return [old, undefined];
  const next =
    created.find(({ urn }) => urn === to) ??
    refuse(`has ${isUrn(to) ? to : "a value"}, which the preview does not create`);
  if (next.type !== old.type) refuse(`changes the type of ${from}, which needs an alias`);
  if ([...matched.values()].includes(next)) refuse(`has ${to} twice`);
  return [old, next];
}
