import type { Phase } from "@purlin/automation";
import type { EngineEvent } from "@purlin/model";
import { isEnabled } from "@purlin/plugin-kit";
import type { Basics, DeployFlags } from "../command.js";
import { Digest } from "../events/digest.js";
import { withoutStackOutputs } from "../events/filter.js";
import { Summary } from "../events/summary.js";
import type { Style } from "./wording.js";

export interface Display {
  handle(event: EngineEvent, phase: Phase): void;
  close(): void;
}

export interface Occasion {
  /** As in "Previewing update" and "Updating". */
  readonly words: readonly [noun: string, gerund: string];
  /** The stack, in words. */
  readonly subject: string;
  /** As `project/stack`. */
  readonly stack?: string;
}

export async function openDisplay(
  basics: Basics,
  flags: DeployFlags,
  { words: [noun, gerund], subject, stack = subject }: Occasion,
): Promise<Display> {
  const { terminal, globals } = basics;
  if (flags.json || flags.output === "json") return jsonDisplay(basics, flags);
  if (flags.output === "markdown")
    return markdownDisplay(basics, flags, { subject, stack }, (text) => terminal.print(text));
  const { Report } = await import("./report.js");
  const columns = terminal.isLive ? process.stdout.columns : undefined;
  let report: InstanceType<typeof Report> | undefined;
  return {
    handle(event, phase) {
      if (!report || event.sequence === 0) {
        const preview = phase === "preview";
        const style = { ...flags, paint: terminal.paint, preview, noun, emoji: globals.emoji, columns };
        report?.close();
        report = new Report(terminal, style, `${preview ? `Previewing ${noun} of` : gerund} ${subject}`);
      }
      report.handle(event);
    },
    close: () => report?.close(),
  };
}

/** The style of a preview that is read elsewhere than on this terminal. */
export function plainStyle({ globals }: Basics, flags: DeployFlags): Style {
  return {
    ...flags,
    paint: (_, text) => text,
    preview: true,
    noun: "update",
    emoji: globals.emoji,
    columns: undefined,
  };
}

/** Hands a preview to `take` when it is closed, unless it has had no event. */
export async function markdownDisplay(
  basics: Basics,
  flags: DeployFlags,
  { subject, stack }: Required<Omit<Occasion, "words">>,
  take: (markdown: string) => void,
): Promise<Display> {
  const [{ Recorded }, { toMarkdown }] = await Promise.all([import("./recorded.js"), import("./markdown.js")]);
  const style = plainStyle(basics, flags);
  let recorded: InstanceType<typeof Recorded> | undefined;
  return {
    handle: (event) => (recorded ??= new Recorded(style, `Previewing update of ${subject}`)).handle(event),
    close() {
      recorded?.close();
      if (recorded) take(toMarkdown(stack, recorded.steps, recorded.ending, style));
    },
  };
}

function jsonDisplay(
  { terminal, env }: Basics,
  { json, previewOnly, showSames = false, suppressOutputs }: DeployFlags,
): Display {
  const streamsPreviews = isEnabled(env, "PULUMI_ENABLE_STREAMING_JSON_PREVIEW");
  let document: Digest | Summary | undefined;
  return {
    handle(given, phase) {
      const event = suppressOutputs ? withoutStackOutputs(given) : given;
      if (json && (phase === "update" || streamsPreviews)) return terminal.printJson(event, 0);
      if (!document || event.sequence === 0) document = json ? new Digest(showSames) : new Summary(showSames);
      document.handle(event);
      const { severity, message = "", hint } = event.diagnosticEvent ?? {};
      // A summary has no place for the cause of a failure.
      if (!json && severity === "error") terminal.error(message.trimEnd(), hint);
      // The preview before an update is printed only if it fails.
      const isLast = previewOnly || phase === "update" || event.summaryEvent?.result !== "succeeded";
      if (event.summaryEvent && isLast) terminal.printJson(document);
    },
    close: () => undefined,
  };
}
