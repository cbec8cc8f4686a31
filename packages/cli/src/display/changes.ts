import { formatPropertyPath, type Json, type PropertyPath } from "@purlin/model";
import type { StateChange } from "@purlin/automation";
import type { Paint } from "../terminal.js";
import { oneLine, showValue } from "./values.js";

export interface ShownChange {
  readonly path: PropertyPath | string;
  readonly before?: Json | undefined;
  readonly after?: Json | undefined;
  readonly remark?: string | undefined;
  readonly hidden?: boolean;
}

export function changeLine(
  { path, before, after, remark = "", hidden }: ShownChange,
  paint: Paint,
  whole = false,
): string {
  const mark = paint("alarm", remark);
  const name = oneLine(typeof path === "string" ? path : formatPropertyPath(path));
  const old = showValue(before, whole);
  const next = showValue(after, whole);
  if (hidden || (before === undefined && after === undefined))
    return paint("yellow", `      ~ ${name}${hidden ? " (hidden)" : ""}`) + mark;
  if (before === undefined) return paint("green", `      + ${name}: ${next}`) + mark;
  return after === undefined
    ? paint("red", `      - ${name}: ${old}`) + mark
    : paint("yellow", `      ~ ${name}: ${old} => ${next}`) + mark;
}

export function describeStateChanges(changes: readonly StateChange[], paint: Paint): string {
  const marks = { added: ["green", "+"], removed: ["red", "-"], changed: ["yellow", "~"] } as const;
  const lines = changes.flatMap(({ urn, kind, role, fields }) => {
    const [color, mark] = marks[kind];
    return [
      paint(color, `  ${mark} ${oneLine(urn)}${role ? ` (${role})` : ""}`),
      ...fields.map((field) => changeLine(field, paint)),
    ];
  });
  return lines.join("\n") || "  No resource changes.";
}
