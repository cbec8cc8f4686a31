/** Both count from 1, and columns count characters. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

/** Offsets into the file's `text`. The end is not included. */
export interface Range {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

export class SourceFile {
  /** The text without a byte order mark and with LF for CRLF, unless it is `verbatim`. */
  readonly text: string;
  #lineStarts: readonly number[] | undefined;

  constructor(
    readonly name: string,
    text: string,
    { verbatim = false }: { readonly verbatim?: boolean } = {},
  ) {
    this.text = verbatim ? text : text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  }

  position(offset: number): Position {
    const starts = this.#starts();
    let low = 0;
    let high = starts.length - 1;
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: [...this.text.slice(starts[low], offset)].length + 1 };
  }

  line(line: number): string {
    const starts = this.#starts();
    return this.text.slice(starts[line - 1], starts[line]).replace(/\n$/, "");
  }

  #starts(): readonly number[] {
    return (this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)]);
  }
}

/** The range of a node that was built, and not parsed. */
export const NOWHERE: Range = { file: new SourceFile("", ""), start: 0, end: 0 };
