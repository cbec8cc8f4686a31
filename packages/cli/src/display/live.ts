// The part of the screen that is redrawn while a run goes on.
import { duration, lookOf, nameOf } from "@purlin/display";
import stringWidth from "string-width";
import type { Paint } from "../terminal.js";
import { countsText, type Style } from "./wording.js";
import { status } from "./status-column.js";
import type { Row, RunState } from "./run-state.js";
import type { Status } from "./statuses.js";
import { arrange } from "./tree.js";
import { describeDownload } from "./values.js";

export interface ScreenSize {
  readonly rows: number;
  readonly columns: number;
}

const TALLEST = 20;
const RECENT_SECONDS = 3;
/** Of the resources that have a status and no running step, such as components. */
const MOST_WITHOUT_STEP = 3;
/** What a line has besides its name and its status: the step's word, the gaps and the time. */
const FRAME_WIDTH = 33;

/** Draws only the steps that are running or have just ended, so that its cost does not grow with the stack. */
export function liveLines(state: RunState, finished: readonly Row[], style: Style, screen: ScreenSize): string[] {
  const { paint, urns } = style;
  const { latest } = state.statuses;
  const height = Math.max(Math.min(screen.rows - 2, TALLEST), 1);
  const running = [...state.running.values()].filter(isWatched);
  const recent = finished.slice(-height).filter(({ ended = 0 }) => state.now - ended < RECENT_SECONDS);
  const downloads = [...state.downloads.values()].map((download) => `  ${describeDownload(download)}`);
  const runningUrns = new Set<string>(running.map(({ step }) => step.urn));
  const others = [...latest]
    .filter(([urn]) => !runningUrns.has(urn))
    .slice(-MOST_WITHOUT_STEP)
    .map(([urn, message]) => `  ${urn && `${nameOf(urn, urns)}: `}${painted(message, paint)}`);
  const room = Math.max(height - 1 - downloads.length - others.length, 0);
  // Ancestors take lines too, so rows are dropped until the tree fits: those that have ended first.
  let rows = [...recent, ...running.slice(0, room)];
  let branches = arrange(rows, (urn) => state.parentOf(urn));
  while (branches.length > room) {
    rows = rows[0]?.state === "running" ? rows.slice(0, -1) : rows.slice(1);
    branches = arrange(rows, (urn) => state.parentOf(urn));
  }
  let spare = room - branches.length;
  const tree = branches.flatMap(({ urn, prefix, row }) => {
    const name = `${paint("dim", prefix)}${nameOf(urn, urns)}`;
    if (!row) return `  ${status(paint, "dim", " ", "")} ${name}`;
    const { mark, color, words } = lookOf(row.step.op);
    const word = row.state === "failed" ? "failed" : words[style.preview ? 0 : row.state === "running" ? 1 : 2];
    const time = row.state === "running" && !style.preview ? `\t${paint("dim", duration(state.now - row.began))}` : "";
    const line = `  ${status(paint, row.state === "failed" ? "alarm" : color, mark, word)} ${name}`;
    const message = row.state === "running" ? latest.get(urn) : undefined;
    if (!message) return line + time;
    // A status that would be cut off gets a line of its own, while there is one to spare.
    const fits = FRAME_WIDTH + stringWidth(`${prefix}${nameOf(urn, urns)}${message.text}`) <= screen.columns;
    return fits || spare-- <= 0
      ? `${line}: ${painted(message, paint)}${time}`
      : [line + time, `      ${painted(message, paint)}`];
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
    ...others,
    `  ${totals.filter(Boolean).join(", ") || "starting"}\t${paint("dim", duration(state.elapsed))}`,
  ].slice(-height);
}

/** Whether a running step is one that the user waits for. */
export function isWatched({ step }: Row): boolean {
  return step.logical === true || step.op === "delete-replaced";
}

function painted({ severity, text }: Status, paint: Paint): string {
  return severity === "warning" || severity === "error"
    ? paint(severity === "error" ? "red" : "yellow", `${severity}: ${text}`)
    : paint("dim", text);
}
