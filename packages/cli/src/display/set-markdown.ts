// Formats the preview of a set of stacks as one comment. What is destructive comes first, and is cut last.
import type { Phase, StackResult } from "@purlin/automation";
import type { EngineEvent } from "@purlin/model";
import { fenced, stackCode } from "./markdown.js";
import { outputLines } from "./outputs.js";
import { Recorded } from "./recorded.js";
import type { SetDisplay } from "./set-text.js";
import { verdictText } from "./set-wording.js";
import { oneLine } from "./values.js";
import type { Style } from "./wording.js";

/** What a fence and the markup around it may add to a part. */
const MARKUP = 400;
/** A stack that would get less than this is only listed. */
const LEAST_FOR_A_STACK = 1500;

export class SetMarkdown implements SetDisplay {
  readonly #previews = new Map<string, Recorded>();

  constructor(
    readonly style: Style,
    readonly mostCharacters: number,
    readonly take: (markdown: string) => void,
  ) {}

  handle(event: EngineEvent, _: Phase, stack: string): void {
    if (event.sequence === 0) this.#previews.set(stack, new Recorded(this.style, `Previewing update of ${stack}`));
    this.#previews.get(stack)?.handle(event);
  }

  finish({ name, result }: StackResult): void {
    const preview = this.#previews.get(name);
    preview?.close();
    if (!preview?.hasNews || result === "deferred" || result === "skipped") this.#previews.delete(name);
  }

  conclude(results: readonly StackResult[]): void {
    const { style, mostCharacters } = this;
    const notesOf = ({ name, warnings }: StackResult): string[] =>
      [...(this.#previews.get(name)?.ending.notes ?? []), ...warnings.map(oneLine)].filter(Boolean);
    const rank = (stack: StackResult): number =>
      notesOf(stack).length > 0 ? 0 : stack.result !== "succeeded" ? 1 : this.#previews.has(stack.name) ? 2 : 3;
    const ranked = results.toSorted((a, b) => rank(a) - rank(b));
    const unfinished = results.filter(({ result }) => result !== "succeeded").length;
    const counts = [
      `${this.#previews.size} with changes or messages`,
      ...(unfinished > 0 ? [`${unfinished} not previewed`] : []),
    ];
    const notes = ranked.flatMap((stack) =>
      rank(stack) === 0 ? [`In ${oneLine(stack.name)}:`, ...notesOf(stack), ""] : [],
    );
    const parts = [
      `### Preview of ${results.length} ${results.length === 1 ? "stack" : "stacks"}: ${counts.join(", ")}`,
      fenced(notes, Math.floor(mostCharacters / 2)),
      fenced(
        ranked.map((stack) => oneLine(`${stack.name}: ${verdictText(stack, style)}`)),
        Math.floor(mostCharacters / 5),
      ),
    ];
    const detailed = ranked.map(({ name }) => name).filter((name) => this.#previews.has(name));
    let room = mostCharacters - parts.join("\n\n").length - MARKUP;
    for (const [index, name] of detailed.entries()) {
      const left = detailed.length - index;
      if (room < LEAST_FOR_A_STACK) {
        parts.push(`The steps of ${left} more do not fit. \`purlin preview --all\` shows them.`);
        break;
      }
      const part = this.#detailsOf(name, Math.max(Math.floor(room / left), LEAST_FOR_A_STACK) - MARKUP - name.length);
      parts.push(part);
      room -= part.length + 2;
    }
    this.take(parts.filter(Boolean).join("\n\n"));
  }

  #detailsOf(name: string, mostCharacters: number): string {
    const { steps = [], ending } = this.#previews.get(name) ?? {};
    const outputs = outputLines(ending?.outputs.filter(({ kind }) => kind !== "same") ?? [], this.style.paint, false);
    const lines = [...(ending?.errors ?? []), ...steps.slice(1), "", ...outputs];
    const summary = stackCode(name).replace(/^`(.*)`$/, "<code>$1</code>");
    return `<details>\n<summary>${summary}</summary>\n\n${fenced(lines, mostCharacters)}\n\n</details>`;
  }
}
