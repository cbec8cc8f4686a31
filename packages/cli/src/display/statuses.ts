// Status messages, with which a provider says how a step is going: a line of a command's output, or what a rollout
// waits for.
import type { DiagnosticEvent, EngineEvent, Severity } from "@purlin/model";
import { oneLine, printableOutput } from "./values.js";

export interface Status {
  readonly severity: Severity;
  /** One printable line. */
  readonly text: string;
}

/** For each resource. */
const MOST_WARNINGS = 5;

/** A progress bar redraws its line after a carriage return, so only what follows the last one counts. */
export function statusText(message: string): string {
  const lines = message.split("\n").map((line) => line.split("\r").findLast((part) => part.trim() !== "") ?? "");
  return lines.filter(Boolean).join("\n");
}

/** What a live screen shows of the status messages, and what it keeps of them for the end. */
export class Statuses {
  /** By URN, until the resource's step ends. That of the run itself is under the empty text. */
  readonly latest = new Map<string, Status>();
  readonly #warnings = new Map<string, DiagnosticEvent[]>();
  readonly #ended = new Map<string, "done" | "failed">();

  add(event: DiagnosticEvent): void {
    const { urn = "", severity } = event;
    const message = statusText(event.message);
    if (message === "") return;
    const text = oneLine(
      printableOutput(message.slice(message.lastIndexOf("\n") + 1))
        .replaceAll("\t", " ")
        .trim(),
    );
    if (!this.#ended.has(urn)) this.latest.set(urn, { severity, text });
    if (severity !== "warning") return;
    const others = this.#warnings.get(urn)?.filter((warning) => warning.message !== message) ?? [];
    this.#warnings.set(urn, [...others, { ...event, message }].slice(-MOST_WARNINGS));
  }

  follow({ resourcePreEvent, resOutputsEvent, resOpFailedEvent }: EngineEvent): void {
    if (resourcePreEvent) this.#ended.delete(resourcePreEvent.metadata.urn);
    const urn = (resOutputsEvent ?? resOpFailedEvent)?.metadata.urn;
    if (urn === undefined) return;
    this.#ended.set(urn, resOutputsEvent ? "done" : "failed");
    this.latest.delete(urn);
  }

  /** Returns the warnings once. A step that has succeeded has got past all but its last. */
  takeWarnings(): DiagnosticEvent[] {
    const warnings = [...this.#warnings].flatMap(([urn, all]) =>
      this.#ended.get(urn) === "done" ? all.slice(-1) : all,
    );
    this.#warnings.clear();
    return warnings;
  }
}
