// How a step and its resource are named.
import { hasObject, isUrn, parseUrn, type StepMetadata, type StepOp } from "@purlin/model";
import { oneLine } from "./values.js";

export interface Look {
  readonly mark: string;
  readonly color: "dim" | "red" | "green" | "yellow" | "blue" | "alarm";
  /** In a preview, while it runs, and when it is done. */
  readonly words: readonly [planned: string, running: string, done: string];
}

const look = (mark: string, color: Look["color"], ...words: Look["words"]): Look => ({ mark, color, words });

const FORGET = look("-", "dim", "forget", "forgetting", "forgot");

export const LOOKS: Readonly<Record<StepOp, Look>> = {
  same: look(" ", "dim", "unchanged", "checking", "unchanged"),
  create: look("+", "green", "create", "creating", "created"),
  update: look("~", "yellow", "update", "updating", "updated"),
  delete: look("-", "alarm", "delete", "deleting", "deleted"),
  replace: look("±", "alarm", "replace", "replacing", "replaced"),
  "create-replacement": look("+", "green", "create new", "creating", "created new"),
  "delete-replaced": look("-", "red", "delete old", "deleting", "deleted old"),
  read: look(">", "blue", "read", "reading", "read"),
  "read-replacement": look(">", "blue", "read new", "reading", "read new"),
  refresh: look("~", "blue", "refresh", "refreshing", "refreshed"),
  discard: look("<", "red", "discard", "discarding", "discarded"),
  "discard-replaced": look("<", "red", "discard old", "discarding", "discarded old"),
  "remove-pending-replace": FORGET,
  import: look("=", "blue", "import", "importing", "imported"),
  "import-replacement": look("=", "blue", "import new", "importing", "imported new"),
};

/** A saved log may come from a tool that has more kinds of steps. */
export function lookOf(op: StepOp): Look {
  return Object.hasOwn(LOOKS, op) ? LOOKS[op] : look("?", "yellow", oneLine(op), oneLine(op), oneLine(op));
}

/** Only the entry goes: the object is retained, or another resource stands for it. */
export function keepsObject({ op, old, reason }: StepMetadata): boolean {
  if (reason?.kind === "shared-object" || reason?.kind === "owner-kept") return true;
  return op.startsWith("delete") && old?.retainOnDelete === true && hasObject(old);
}

export function lookOfStep(step: StepMetadata): Look {
  return keepsObject(step) ? { ...FORGET, color: "red" } : lookOf(step.op);
}

export function nameOf(urn: string, whole = false): string {
  if (whole || !isUrn(urn)) return oneLine(urn);
  const { type, name } = parseUrn(urn);
  return oneLine(`${type} ${name}`);
}

/** Whether the step deletes an object that the stack manages. */
export function isDestructive({ op, old, logical }: StepMetadata): boolean {
  const isOwned = old && hasObject(old) && !old.external && !old.retainOnDelete;
  return Boolean(isOwned && (op === "delete" || op === "replace" || (op === "delete-replaced" && logical)));
}

export function duration(seconds: number): string {
  const whole = Math.max(Math.floor(seconds), 0);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

/** Says why a step exists, as a sentence without a subject. It is empty where the step's diff says it all. */
export function causeOf(step: StepMetadata): string {
  const { op, why, reason } = step;
  const isPlain =
    op === "delete" ||
    keepsObject(step) ||
    (op === "update" && reason?.kind === "properties" && why?.chain.length === 1);
  const source = why?.chain.at(-1)?.source;
  return why && !isPlain ? `${lookOf(op).words[2]} because ${why.text}${source ? ` (${source})` : ""}` : "";
}
