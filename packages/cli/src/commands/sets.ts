// `--all`: the commands of the engine on a set of stacks.
import { basename } from "node:path";
import type { Phase, SetOutcome, SetRunOptions, Stack, StackResult } from "@purlin/automation";
import { PurlinError } from "@purlin/model";
import type { FlagsOf } from "@purlin/spec";
import { type DeployFlags, type Session, wantsJson } from "../command.js";
import { printDrift } from "../display/drift.js";
import { plainStyle } from "../display/open.js";
import { SetJson } from "../display/set-json.js";
import { SetMarkdown } from "../display/set-markdown.js";
import { type SetDisplay, SetText } from "../display/set-text.js";
import { hasChanges } from "../display/set-wording.js";
import { readUserFile, writeUserFile } from "../files.js";
import { withInterrupts } from "../interrupts.js";
import { usageError } from "../syntax/usage-error.js";
import { openComment } from "./comment.js";
import { OPERATION_WORDS } from "./engine-run.js";
import { describeReferrers, losesOutputs, removedOutputsIn, warnOfReferrers } from "./guards.js";

type Operation = keyof typeof OPERATION_WORDS;

/** What GitHub takes, which is the least of the hosts. */
const MARKDOWN_CHARACTERS = 65_000;

export async function upAll(session: Session, flags: FlagsOf<"up">): Promise<void> {
  const planJson = flags.plan === undefined ? undefined : await readUserFile(session, flags.plan);
  assertSucceeded(
    await runSet(session, flags, "update", (run) =>
      session.automation.upAll(session.workspace, { ...flags, ...run, planJson }),
    ),
    flags,
  );
}

export async function previewAll(session: Session, given: FlagsOf<"preview">): Promise<void> {
  const { automation, workspace } = session;
  const flags = { ...given, previewOnly: true };
  const { savePlan } = flags;
  const comment = flags.comment === undefined ? undefined : await openComment(session, flags.comment);
  const run = (...more: SetDisplay[]): Promise<SetOutcome> =>
    runSet(
      session,
      flags,
      "update",
      (options) => automation.previewAll(workspace, { ...flags, ...options, generatePlan: savePlan !== undefined }),
      more,
    );
  const key = JSON.stringify([basename(session.cwd), flags.stack ?? session.env.PULUMI_STACK, flags.filters]);
  const outcome = await (comment?.post(key, (take) =>
    run(new SetMarkdown(plainStyle(session, flags), comment.room, take)),
  ) ?? run());
  assertSucceeded(outcome, flags);
  if (savePlan !== undefined) await writeUserFile(session, savePlan, outcome.planJson);
}

export async function destroyAll(session: Session, flags: FlagsOf<"destroy">): Promise<void> {
  assertSucceeded(
    await runSet(session, flags, "destroy", (run) =>
      session.automation.destroyAll(session.workspace, { ...flags, ...run }),
    ),
    flags,
  );
}

export async function refreshAll(session: Session, flags: FlagsOf<"refresh">, args: readonly string[]): Promise<void> {
  if (args.length > 0) throw usageError("--all takes no argument");
  assertSucceeded(
    await runSet(session, flags, "refresh", (run) =>
      session.automation.refreshAll(session.workspace, { ...flags, ...run }),
    ),
    flags,
  );
}

/** Returns whether anything has drifted. */
export async function driftAll(session: Session, flags: FlagsOf<"drift">): Promise<boolean> {
  const { automation, workspace, terminal } = session;
  const outcome = await runSet(session, { ...flags, previewOnly: true }, "refresh", (run) =>
    automation.detectDriftAll(workspace, {
      ...flags,
      ...run,
      // The steps would show what `--ignore` leaves out.
      onEvent: (event, ...rest) =>
        (event.resourcePreEvent ?? event.resOutputsEvent) ? undefined : run.onEvent?.(event, ...rest),
      onResult(result, phase) {
        run.onResult?.(result, phase);
        if (flags.json || !result.drift?.length) return;
        terminal.print(terminal.paint("bold", `In ${result.name}:`));
        printDrift(terminal, result.drift);
        terminal.print();
      },
    }),
  );
  assertSucceeded(outcome, { previewOnly: true });
  return outcome.stacks.some(({ drift }) => drift?.length);
}

async function runSet(
  session: Session,
  flags: DeployFlags,
  operation: Operation,
  start: (options: SetRunOptions & { execKind: string }) => Promise<SetOutcome>,
  more: readonly SetDisplay[] = [],
): Promise<SetOutcome> {
  const { terminal } = session;
  const ask = !flags.previewOnly && terminal.needsConfirmation(flags.yes || flags.skipPreview);
  if (ask && wantsJson(flags)) throw usageError("JSON output needs --yes or --preview-only");
  const displays = [displayOf(session, flags, operation), ...more];
  const removed = new Map<string, readonly string[]>();
  let latest: Phase = "preview";

  /** The previews of the stacks in the set show what a removed output does to them, but not those of others. */
  async function conclude(results: readonly StackResult[]): Promise<void> {
    const stacks = results.flatMap(({ stack }) => stack ?? []);
    const removedFrom = ({ name }: Stack): readonly string[] => removed.get(`${name.project}/${name.stack}`) ?? [];
    const losing = latest === "preview" ? stacks.filter((stack) => removedFrom(stack).length > 0) : [];
    const sentences = await describeReferrers(session, losing, (stack) => losesOutputs(removedFrom(stack)));
    const warned = results.map((result) => ({
      ...result,
      warnings: [...result.warnings, ...[result.stack && sentences.get(result.stack)].flatMap((each) => each ?? [])],
    }));
    for (const display of displays) display.conclude(warned, latest);
    if (operation === "destroy" && (latest === "preview" || flags.skipPreview))
      await warnOfReferrers(session, stacks, "and is not destroyed with it");
  }

  async function confirm({ stacks }: SetOutcome): Promise<void> {
    if (!wantsJson(flags)) await conclude(stacks);
    const [noun] = OPERATION_WORDS[operation];
    const count = stacks.filter(({ result }) => result === "succeeded" || result === "deferred").length;
    const subject = `this ${noun} of ${count} ${count === 1 ? "stack" : "stacks"}`;
    const changes = stacks.some((stack) => hasChanges(stack) || stack.result === "deferred");
    if (ask) await terminal.confirm(changes ? `Perform ${subject}?` : `No resource changes. Record ${subject}?`);
  }

  const outcome = await withInterrupts(terminal, (interrupts) =>
    start({
      ...interrupts,
      execKind: flags.execKind ?? "cli",
      confirm: flags.skipPreview ? undefined : confirm,
      onEvent(event, phase, stack) {
        removed.set(stack, removedOutputsIn(event) ?? removed.get(stack) ?? []);
        for (const display of displays) display.handle(event, phase, stack);
      },
      onResult(result, phase) {
        latest = phase;
        for (const display of displays) display.finish(result, phase);
      },
    }),
  );
  await conclude(outcome.stacks);
  return outcome;
}

function displayOf(session: Session, flags: DeployFlags, operation: Operation): SetDisplay {
  const { terminal } = session;
  const [noun, gerund] = OPERATION_WORDS[operation];
  const plain = plainStyle(session, flags);
  if (wantsJson(flags)) return new SetJson(terminal, flags);
  if (flags.output === "markdown") return new SetMarkdown(plain, MARKDOWN_CHARACTERS, (text) => terminal.print(text));
  return new SetText(
    terminal,
    (phase) => ({ ...plain, paint: terminal.paint, noun, preview: phase === "preview" }),
    gerund,
  );
}

/** A preview may leave a stack open. The exit code is that of the failures if they all have one. */
function assertSucceeded({ stacks }: SetOutcome, { previewOnly }: Pick<DeployFlags, "previewOnly">): void {
  const unfinished = stacks.filter(({ result }) => result !== "succeeded" && !(previewOnly && result === "deferred"));
  if (unfinished.length === 0) return;
  const message = `${unfinished.length} of ${stacks.length} stacks did not succeed`;
  if (unfinished.some(({ result }) => result === "cancelled")) throw new PurlinError("CANCELLED", message);
  const codes = new Set(unfinished.flatMap(({ error }) => error?.code ?? []));
  if (codes.size === 0) throw new PurlinError("OUTPUT_UNKNOWN", message, { hint: "Preview and update the rest now." });
  const [only] = codes;
  const isShared = codes.size === 1 && (only === "UNEXPECTED_CHANGES" || only === "RESOURCE_AWAITING");
  throw new PurlinError(isShared ? only : "STACKS_FAILED", message);
}
