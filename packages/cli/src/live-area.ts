import stringWidth from "string-width";

/** Gives the lines for a screen of this size. */
export type Draw = (size: { readonly rows: number; readonly columns: number }) => readonly string[];

const FRAME_MS = 100;
const HIDE_CURSOR = "\x1b[?25l";
const SHOW_CURSOR = "\x1b[?25h";
const ERASE_BELOW = "\r\x1b[J";
// eslint-disable-next-line no-control-regex
const COLOR_OR_CHARACTER = /\x1b\[[\d;]*m|./gsu;

/**
 * The last lines of a terminal, redrawn in place. The cursor rests on the first of them, so that they can be erased
 * however a resize has wrapped them. What follows a tab in a line is kept when the rest is cut to fit.
 */
export class LiveArea {
  readonly #stream: NodeJS.WriteStream;
  readonly #draw: Draw;
  readonly #timer: NodeJS.Timeout;
  #shown = "";

  constructor(stream: NodeJS.WriteStream, draw: Draw) {
    this.#stream = stream;
    this.#draw = draw;
    this.#timer = setInterval(() => this.#redraw(), FRAME_MS).unref();
    stream.on("resize", this.erase).write(HIDE_CURSOR);
    process.on("exit", this.close);
  }

  /** The next frame draws it again. */
  readonly erase = (): void => {
    if (this.#shown !== "") this.#stream.write(ERASE_BELOW);
    this.#shown = "";
  };

  readonly close = (): void => {
    clearInterval(this.#timer);
    this.erase();
    this.#stream.off("resize", this.erase).write(SHOW_CURSOR);
    process.off("exit", this.close);
  };

  #redraw(): void {
    const size = { rows: this.#stream.rows || 24, columns: this.#stream.columns || 80 };
    const lines = this.#draw(size).map((line) => fit(line, size.columns - 1));
    const frame = lines.join("\n");
    if (frame === this.#shown) return;
    this.#shown = frame;
    this.#stream.write(`${ERASE_BELOW}${frame}\r${lines.length > 1 ? `\x1b[${lines.length - 1}A` : ""}`);
  }
}

function fit(line: string, width: number): string {
  const [text = "", kept] = line.split("\t");
  const tail = kept === undefined ? "" : `  ${kept}`;
  const room = width - stringWidth(tail);
  if (stringWidth(text) <= room) return text + tail;
  let used = 0;
  const cut = text.replace(COLOR_OR_CHARACTER, (piece) =>
    piece.startsWith("\x1b") || (used < room && (used += stringWidth(piece)) < room) ? piece : "",
  );
  return room > 0 ? `${cut}…${tail}` : "";
}
