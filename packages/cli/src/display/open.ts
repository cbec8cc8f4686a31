import type { Phase } from "@purlin/automation";
import type { EngineEvent } from "@purlin/model";
import { isEnabled } from "@purlin/plugin-kit";
import type { Basics, DeployFlags } from "../command.js";
import { Digest } from "../events/digest.js";
import { Summary } from "../events/summary.js";
import type { Paint } from "../terminal.js";
import { toMarkdown } from "./markdown.js";

export interface Display {
  handle(event: EngineEvent, phase: Phase): void;
  close(): void;
}

export interface Occasion {
  /** As in "Previewing update" and "Updating". */
  readonly words: readonly [noun: string, gerund: string];
  /** The stack, in words. */
  readonly subject: string;
}

export async function openDisplay(
  basics: Basics,
  flags: DeployFlags,
  { words: [noun, gerund], subject }: Occasion,
): Promise<Display> {
  const { terminal, globals } = basics;
  if (flags.json || flags.output === "json") return jsonDisplay(basics, flags);
  const { Report } = await import("./report.js");
  const isMarkdown = flags.output === "markdown";
  const kept: string[] = [];
  const screen = isMarkdown
    ? { isLive: false, print: (text: string) => void kept.push(text), setLive: () => undefined }
    : terminal;
  const paint: Paint = isMarkdown ? (_, text) => text : terminal.paint;
  let report: InstanceType<typeof Report> | undefined;
  return {
    handle(event, phase) {
      if (!report || event.sequence === 0) {
        const preview = phase === "preview";
        const style = {
          ...flags,
          paint,
          preview,
          refreshing: noun === "refresh",
          emoji: globals.emoji,
          columns: screen.isLive ? process.stdout.columns : undefined,
          suppressProgress: flags.suppressProgress || isMarkdown,
        };
        report?.close();
        report = new Report(screen, style, `${preview ? `Previewing ${noun} of` : gerund} ${subject}`);
      }
      report.handle(event);
    },
    close() {
      report?.close();
      if (kept.length > 0) terminal.print(toMarkdown(kept.join("\n").split("\n")));
    },
  };
}

function jsonDisplay({ terminal, env }: Basics, { json, previewOnly, showSames = false }: DeployFlags): Display {
  const streamsPreviews = isEnabled(env, "PULUMI_ENABLE_STREAMING_JSON_PREVIEW");
  let document: Digest | Summary | undefined;
  return {
    handle(event, phase) {
      if (json && (phase === "update" || streamsPreviews)) return terminal.print(JSON.stringify(event));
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
