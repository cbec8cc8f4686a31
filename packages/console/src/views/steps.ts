// The steps of an update, from the notes of its events.
import { causeOf, changesOfStep, lookOf, lookOfStep } from "@purlin/display";
import { type EngineEvent, maskLike, type StepMetadata, stepOf, type StepOp, type StepState } from "@purlin/model";
import type { Step } from "../api.js";
import { type Mask, nameOf, toFieldChange } from "./masking.js";
import type { Note, StepNote } from "./notes.js";

export interface StepRow {
  readonly urn: string;
  readonly op: string;
  readonly status: Step["status"];
  /** That of the event which says most about the step. */
  readonly sequence: number;
  readonly began: number | undefined;
  readonly ended?: number | undefined;
  /** It is what a refresh has found. */
  readonly isFinding: boolean;
}

const ORDER: readonly Step["status"][] = ["failed", "no outcome", "running", "done"];

/** Gives the steps that change something: first those that have not succeeded, then the others as they began. */
export function rowsOf(notes: readonly Note[], isRunning: boolean): StepRow[] {
  const rows = new Map<string, StepRow>();
  for (const note of notes) if ("op" in note) follow(rows, note, isRunning);
  for (const [key, half] of rows) {
    const whole = half.op === "create-replacement" && rows.get(`replace ${half.urn}`);
    if (!whole) continue;
    // The provider's work is in the half, and the reason in the whole.
    rows.set(`replace ${half.urn}`, { ...whole, began: half.began, ended: half.ended, status: half.status });
    rows.delete(key);
  }
  return [...rows.values()]
    .filter(({ op, status }) => status === "failed" || (op !== "same" && (op !== "read" || status !== "done")))
    .sort((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status));
}

function follow(rows: Map<string, StepRow>, note: StepNote, isRunning: boolean): void {
  const { urn, op, status, sequence, time } = note;
  const isFinding = op === "refresh";
  if (status === "running") {
    // A component need not register outputs, which would end its step.
    const state = note.isComponent ? "done" : isRunning ? "running" : "no outcome";
    return void rows.set(`${op} ${urn}`, { urn, op, status: state, sequence, began: time, isFinding });
  }
  // A refresh ends under the name of what it has found.
  const refresh = rows.get(`refresh ${urn}`);
  const key = refresh && refresh.ended === undefined && refresh.status !== "done" ? `refresh ${urn}` : `${op} ${urn}`;
  const row = rows.get(key) ?? { urn, op, sequence, began: undefined, isFinding };
  rows.set(key, {
    ...row,
    op,
    status,
    ended: note.isComponent ? undefined : time,
    sequence: row.isFinding ? sequence : row.sequence,
  });
}

export function secondsOf({ began, ended }: StepRow): number | undefined {
  return began === undefined || ended === undefined ? undefined : Math.max(ended - began, 0);
}

/** As in the CLI, a create shows no values: they are on its resource's page. A preview has no such page. */
export function showsValues({ op }: StepRow, isPreview: boolean): boolean {
  return !op.startsWith("delete") && (isPreview || op !== "create");
}

export function toStep(row: StepRow, event: EngineEvent | undefined, isPreview: boolean, mask: Mask | undefined): Step {
  const { urn, op, status, sequence, isFinding } = row;
  const { mark, color, words } = lookOf(op as StepOp);
  const tense = status !== "done" ? 1 : isPreview ? 0 : 2;
  const found = isFinding && status === "done" && op !== "refresh" && (op === "delete" ? "is gone" : "has changed");
  const seconds = isPreview ? undefined : secondsOf(row);
  const plain = {
    ...nameOf(urn),
    sequence,
    status,
    mark,
    color,
    word: found || words[tense],
    seconds,
    cause: "",
    chain: [],
    fields: [],
  };
  const step = event && stepOf(event);
  if (!step) return plain;
  try {
    const chain = step.why?.chain ?? [];
    return {
      ...plain,
      word: found || lookOfStep(step).words[tense],
      cause: causeOf(step),
      chain: (chain.length > 1 ? chain : []).map((link) => ({
        ...nameOf(String(link.urn)),
        word: lookOf(link.op).words[isPreview ? 0 : 2],
        property: link.property && String(link.property),
      })),
      fields:
        mask && showsValues(row, isPreview) ? changesOfStep(masked(step, mask), isFinding).map(toFieldChange) : [],
    };
  } catch {
    // A server stores events without checking their shape. One that is malformed must not hide the other steps.
    return { ...plain, cause: "its event is malformed" };
  }
}

function masked(step: StepMetadata, mask: Mask): StepMetadata {
  const old = step.old && { ...step.old, ...mask.properties(step.old) };
  const next = step.new && { ...step.new, ...mask.properties(step.new) };
  const like = (state: StepState | null, other: StepState | null): StepState | null =>
    state && {
      ...state,
      inputs: maskLike(state.inputs, other?.inputs),
      outputs: maskLike(state.outputs, other?.outputs),
    };
  return { ...step, old: like(old, next), new: like(next, old) };
}
