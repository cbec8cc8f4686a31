// Tracks which PCL each line of generated code came from. A mark is a control character, which no string literal or
// comment of generated code contains, so it can travel inside the code until the file is finished.
import type { Range } from "@purlin/hcl";

const MARK = "\u0001";
const INLINE_MARK = new RegExp(`^([ \\t]*)${MARK}(\\d+)${MARK}`, "gm");
const MARK_LINE = new RegExp(`^\\s*\\S+ ${MARK}(\\d+)$`);

export class Origins {
  readonly #ranges: (Range | undefined)[] = [];

  /** Marks `code`, which has to begin a line. The lines up to the next mark come from `range`. */
  readonly mark = (range: Range | undefined, code: string): string =>
    code && `${MARK}${this.#ranges.push(range) - 1}${MARK}${code}`;

  /** Turns each mark into a line comment, which a formatter keeps in place. */
  asComments(text: string, marker: string): string {
    return text.replace(INLINE_MARK, `$1${marker} ${MARK}$2\n$1`);
  }

  /** Removes those comments, and returns the origin of each remaining line. */
  extract(text: string): { text: string; ranges: (Range | undefined)[] } {
    const lines: string[] = [];
    const ranges: (Range | undefined)[] = [];
    let current: Range | undefined;
    for (const line of text.split("\n")) {
      const mark = MARK_LINE.exec(line);
      if (mark) current = this.#ranges[Number(mark[1])];
      else ranges[lines.push(line) - 1] = current;
    }
    return { text: lines.join("\n"), ranges };
  }
}
