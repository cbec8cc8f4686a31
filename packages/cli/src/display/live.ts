// The part of the screen that is redrawn while a run goes on.
import { countsText, type Style } from "./wording.js";
import { duration, lookOf, nameOf, status } from "./looks.js";
import type { Row, RunState } from "./run-state.js";
import { arrange } from "./tree.js";
import { describeDownload } from "./values.js";

const TALLEST = 20;
const RECENT_SECONDS = 3;

/** Draws only the steps that are running or have just ended, so that its cost does not grow with the stack. */
export function liveLines(state: RunState, finished: readonly Row[], style: Style, screenRows: number): string[] {
  const { paint, urns } = style;
  const height = Math.max(Math.min(screenRows - 2, TALLEST), 1);
  const running = [...state.running.values()].filter(({ step }) => step.logical || step.op === "delete-replaced");
  const recent = finished.slice(-height).filter(({ ended = 0 }) => state.now - ended < RECENT_SECONDS);
  const downloads = [...state.downloads.values()].map((download) => `  ${describeDownload(download)}`);
  const room = height - 1 - downloads.length;
  // Ancestors take lines too, so rows are dropped until the tree fits: those that have ended first.
  let rows = [...recent, ...running.slice(0, Math.max(room, 0))];
  let branches = arrange(rows, (urn) => state.parentOf(urn));
  while (branches.length > Math.max(room, 0)) {
    rows = rows[0]?.state === "running" ? rows.slice(0, -1) : rows.slice(1);
    branches = arrange(rows, (urn) => state.parentOf(urn));
  }
  const tree = branches.map(({ urn, prefix, row }) => {
    const name = `${paint("dim", prefix)}${nameOf(urn, urns)}`;
    if (!row) return `  ${status(paint, "dim", " ", "")} ${name}`;
    const { mark, color, words } = lookOf(row.step.op);
    const word = row.state === "failed" ? "failed" : words[style.preview ? 0 : row.state === "running" ? 1 : 2];
    const time = row.state === "running" && !style.preview ? `\t${paint("dim", duration(state.now - row.began))}` : "";
    return `  ${status(paint, row.state === "failed" ? "alarm" : color, mark, word)} ${name}${time}`;
  });
  const { failed, ...counts } = state.counts;
  const totals = [
    running.length > 0 && `${running.length} running`,
    failed && paint("alarm", `${failed} failed`),
    countsText(counts, style),
  ];
  return [
    ...downloads,
    ...tree,
    `  ${totals.filter(Boolean).join(", ") || "starting"}\t${paint("dim", duration(state.elapsed))}`,
  ].slice(-height);
}
