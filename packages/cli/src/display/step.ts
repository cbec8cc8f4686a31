import { diffValues } from "@purlin/automation";
import {
  getAtPath,
  type Json,
  parsePropertyPath,
  parseUrn,
  pathContains,
  type PropertyPath,
  type StepMetadata,
  type StepOp,
  type StepReason,
  tryParsePropertyPath,
} from "@purlin/model";
import type { Color, Paint } from "../terminal.js";
import { changeLine, type ShownChange } from "./changes.js";
import { printable } from "./values.js";

/** The mark, the colour, and the word before and after the step. */
export const LOOKS: Readonly<Record<StepOp, readonly [string, Color, string, string]>> = {
  same: [" ", "dim", "unchanged", "unchanged"],
  create: ["+", "green", "create", "created"],
  update: ["~", "yellow", "update", "updated"],
  delete: ["-", "red", "delete", "deleted"],
  replace: ["±", "magenta", "replace", "replaced"],
  "create-replacement": ["+", "green", "create new", "created new"],
  "delete-replaced": ["-", "red", "delete old", "deleted old"],
  read: [">", "blue", "read", "read"],
  "read-replacement": [">", "blue", "read new", "read new"],
  refresh: ["~", "blue", "refresh", "refreshed"],
  discard: ["<", "red", "discard", "discarded"],
  "discard-replaced": ["<", "red", "discard old", "discarded old"],
  "remove-pending-replace": ["-", "dim", "forget", "forgot"],
  import: ["=", "blue", "import", "imported"],
  "import-replacement": ["=", "blue", "import new", "imported new"],
};

const REASONS: Readonly<Partial<Record<StepReason["kind"], string>>> = {
  untargeted: "not targeted",
  requested: "asked for with --replace",
  tainted: "it is tainted",
  trigger: "its replacementTrigger changed",
  "provider-changed": "its provider changed",
  "init-errors": "it did not become ready last time",
  "pending-delete": "left over from an earlier replacement",
  "pending-replacement": "an earlier update deleted it",
  ownership: "it now stands for another object",
};

export function nameOf(urn: string): string {
  const { type, name } = parseUrn(urn);
  return printable(`${type} ${name}`);
}

export function stepLine(step: StepMetadata, done: boolean, paint: Paint): string {
  const [mark, color, before, after] = LOOKS[step.op];
  const remark = step.old?.retainOnDelete && !step.new ? "the object is retained" : explain(step.reason, step.op);
  return `  ${paint(color, `${mark} ${(done ? after : before).padEnd(11)}`)} ${nameOf(step.urn)}${remark ? paint("dim", ` (${printable(remark)})`) : ""}`;
}

function explain(reason: StepReason | undefined, op: StepOp): string | undefined {
  if (!reason) return undefined;
  if ("paths" in reason)
    return op !== "update" && reason.paths.length > 0 ? `${reason.paths.join(", ")} cannot change in place` : undefined;
  return "urn" in reason ? `goes with ${parseUrn(reason.urn).name}` : REASONS[reason.kind];
}

/** What changes inside a resource. The provider's word decides which paths count, where it has given one. */
export function propertyLines(step: StepMetadata, paint: Paint, options: { whole: boolean; drift: boolean }): string[] {
  const { old, new: next, detailedDiff, diffs, keys = [] } = step;
  if (!next) return [];
  const hidden = (next.hideDiffs ?? []).map(parsePropertyPath);
  const inputs = diffValues(old?.inputs ?? {}, next.inputs);
  const before = options.drift ? { ...old?.inputs, ...old?.outputs } : { ...old?.outputs, ...old?.inputs };
  const after = options.drift ? { ...next.inputs, ...next.outputs } : next.inputs;
  const named = detailedDiff ? Object.keys(detailedDiff) : (diffs ?? []);
  const changes = named.flatMap((text) => {
    const path = tryParsePropertyPath(text) ?? [text];
    const [from, to] = [before, after].map((values) => getAtPath(values, path) as Json | undefined);
    const remark =
      detailedDiff?.[text]?.diffKind.endsWith("-replace") || keys.includes(text) ? " (forces the replacement)" : "";
    const parts = diffValues(from, to, path);
    return (parts.length > 0 ? parts : [{ path, before: from, after: to }]).map((part) => ({ ...part, remark }));
  });
  const overlaps = (path: PropertyPath): boolean =>
    hidden.some((pattern) => pathContains(pattern, path) || pathContains(path, pattern));
  return (named.length > 0 ? changes : inputs)
    .map((change): ShownChange => ({ ...change, hidden: overlaps(change.path) }))
    .map((change) => changeLine(change, paint, options.whole));
}
