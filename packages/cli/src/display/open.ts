import type { Phase } from "@purlin/automation";
import type { EngineEvent } from "@purlin/model";
import { isEnabled } from "@purlin/plugin-kit";
import type { Basics } from "../command.js";
import type { DeployFlags } from "../commands/deploying.js";
import { Summary } from "../events/summary.js";
import { Digest } from "./digest.js";

export interface Display {
  handle(event: EngineEvent, phase: Phase): void;
  close(): void;
}

export interface Occasion {
  /** As in "Previewing update" and "Updating". */
  readonly words: readonly [noun: string, gerund: string];
  /** The stack, in words. */
  readonly subject: string;
  readonly runtime?: string | undefined;
}

export async function openDisplay(
  basics: Basics,
  flags: DeployFlags,
  { words: [noun, gerund], subject }: Occasion,
): Promise<Display> {
  const { terminal } = basics;
  if (flags.json || flags.output === "json") return jsonDisplay(basics, flags);
  const { Progress } = await import("./progress.js");
  let current: InstanceType<typeof Progress> | undefined;
  return {
    handle(event, phase) {
      const preview = phase === "preview";
      if (event.preludeEvent) {
        current = new Progress(terminal, {
          heading: `${preview ? `Previewing ${noun} of` : gerund} ${subject}`,
          ...{
            preview,
            diff: flags.diff === true,
            showSames: flags.showSames === true,
            suppressOutputs: flags.suppressOutputs === true,
          },
          refreshing: noun === "refresh",
        });
      }
      current?.handle(event);
    },
    close: () => terminal.setStatus(""),
  };
}

function jsonDisplay({ terminal, env }: Basics, { json, previewOnly, showSames = false }: DeployFlags): Display {
  const streamsPreviews = isEnabled(env, "PULUMI_ENABLE_STREAMING_JSON_PREVIEW");
  let document: Digest | Summary | undefined;
  return {
    handle(event, phase) {
      if (json && (phase === "update" || streamsPreviews)) return terminal.print(JSON.stringify(event));
      if (event.preludeEvent) document = json ? new Digest(showSames) : new Summary(showSames);
      document?.handle(event);
      const { severity, message = "", hint } = event.diagnosticEvent ?? {};
      // A summary has no place for the cause of a failure.
      if (!json && severity === "error") terminal.error(message.trimEnd(), hint);
      // Before an update, the preview is worth printing only if it is where things end.
      const isLast = previewOnly || phase === "update" || event.summaryEvent?.result !== "succeeded";
      if (event.summaryEvent && isLast) terminal.printJson(document);
    },
    close: () => undefined,
  };
}
