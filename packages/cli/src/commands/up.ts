import type { AnalyzeOptions, DeployOutcome } from "@purlin/automation";
import type { StepState } from "@purlin/model";
import { type Handlers, stackOf } from "../command.js";
import { markdownDisplay, openDisplay } from "../display/open.js";
import { readUserFile, writeUserFile } from "../files.js";
import { draftImportFile } from "../import-file.js";
import { withInterrupts } from "../interrupts.js";
import { usageError } from "../syntax/usage-error.js";
import { configuredStack, OPERATION_WORDS, subjectOf, withDisplay, withPlanFiles } from "./engine-run.js";

export const UP = {
  async up(session, flags, args) {
    if (isRemote(flags, args)) return (await import("./remote.js")).runRemotely(session, "up", flags, args);
    if (flags.all) return (await import("./sets.js")).upAll(session, flags);
    const stack = await configuredStack(session, flags);
    await withPlanFiles(session, flags, (plan) =>
      withDisplay(session, flags, stack, "update", (run) =>
        session.automation.up(stack, { ...flags, ...run, ...plan }),
      ),
    );
  },

  async preview(session, flags, args) {
    if (isRemote(flags, args)) return (await import("./remote.js")).runRemotely(session, "preview", flags, args);
    if (flags.all) return (await import("./sets.js")).previewAll(session, flags);
    const comment =
      flags.comment === undefined
        ? undefined
        : await (await import("./comment.js")).openComment(session, flags.comment);
    const stack = await configuredStack(session, flags);
    const { savePlan, importFile } = flags;
    const name = `${stack.name.project}/${stack.name.stack}`;
    const created: StepState[] = [];
    async function preview(take?: (markdown: string) => void): Promise<DeployOutcome> {
      const posted = take && (await markdownDisplay(session, flags, { subject: name, stack: name }, take));
      return withDisplay(session, { ...flags, previewOnly: true }, stack, "update", (run) =>
        session.automation.preview(stack, {
          ...flags,
          ...run,
          generatePlan: savePlan !== undefined,
          onEvent(event, phase) {
            const step = event.resourcePreEvent?.metadata;
            if (importFile && step?.op === "create" && step.new) created.push(step.new);
            run.onEvent?.(event, phase);
            posted?.handle(event, phase);
          },
        }),
      ).finally(() => posted?.close());
    }
    const { planJson } = await (comment?.post(name, preview) ?? preview());
    if (savePlan !== undefined) await writeUserFile(session, savePlan, planJson);
    if (importFile !== undefined)
      await writeUserFile(session, importFile, `${JSON.stringify(draftImportFile(created), null, 4)}\n`);
  },

  async destroy(session, flags, args) {
    if (isRemote(flags, args)) return (await import("./remote.js")).runRemotely(session, "destroy", flags, args);
    if (flags.all) return (await import("./sets.js")).destroyAll(session, flags);
    const stack = await configuredStack(session, flags);
    await withPlanFiles(session, flags, (plan) =>
      withDisplay(session, flags, stack, "destroy", (run) =>
        session.automation.destroy(stack, { ...flags, ...run, ...plan }),
      ),
    );
    if (flags.remove) session.terminal.note(`Removed the stack '${stack.name.stack}', with its history.`);
  },

  async watch(session, flags) {
    const { terminal, automation } = session;
    const stack = await configuredStack(session, flags);
    const display = await openDisplay(session, flags, {
      words: OPERATION_WORDS.update,
      subject: subjectOf(stack, flags),
    });
    await withInterrupts(terminal, (interrupts) =>
      automation.watch(stack, {
        execKind: "cli",
        ...flags,
        ...interrupts,
        onEvent: (event, phase) => display.handle(event, phase),
        onSettled(failure) {
          if (failure) terminal.error(failure.message, failure.hint);
          if (!interrupts.signal.aborted) terminal.print("Watching for changes. Press Ctrl-C to stop.");
        },
      }),
    ).finally(() => display.close());
  },

  async "policy analyze"(session, flags) {
    const { automation, terminal, workspace } = session;
    const { file } = flags;
    const stack = file === undefined ? await stackOf(session, flags) : undefined;
    const shown = {
      json: flags.json,
      suppressOutputs: true,
      showPolicyRemediations: flags.diff,
      showPolicyExceptions: true,
    };
    const display = await openDisplay(session, shown, {
      words: ["analysis", "Analyzing"],
      subject: stack ? subjectOf(stack, {}) : (file ?? ""),
    });
    const run = async (options: AnalyzeOptions): Promise<DeployOutcome> =>
      stack
        ? automation.analyze(stack, options)
        : automation.analyzeExport(
            workspace,
            automation.parseExport(await readUserFile(session, file ?? ""), file ?? ""),
            options,
          );
    await withInterrupts(terminal, (interrupts) =>
      run({ ...flags, ...interrupts, onEvent: (event) => display.handle(event, "update") }),
    ).finally(() => display.close());
  },
} satisfies Partial<Handlers>;

function isRemote({ remote = false }: { readonly remote?: boolean | undefined }, args: readonly string[]): boolean {
  if (!remote && args.length > 0) throw usageError("an argument is a git repository's URL, and needs --remote");
  return remote;
}
