import type { Color, Paint } from "../terminal.js";

const STATUS_WIDTH = 13;

export function status(paint: Paint, color: Color, mark: string, word: string): string {
  return paint(color, `${mark} ${word}`.padEnd(STATUS_WIDTH));
}
