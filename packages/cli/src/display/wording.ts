// The lines for steps, messages and the end of a run. Every display is made of these.
import { causeOf, duration, isDestructive, keepsObject, lookOf, lookOfStep, nameOf } from "@purlin/display";
import {
  diffValues,
  type DiagnosticEvent,
  type JsonObject,
  type PolicyEvent,
  type PolicyRemediationEvent,
  isDefaultProviderUrn,
  isUrn,
  parseUrn,
  STACK_TYPE,
  type StepMetadata,
  type StepOp,
  type SummaryEvent,
} from "@purlin/model";
import type { DeployFlags } from "../command.js";
import type { Paint } from "../terminal.js";
import { status } from "./status-column.js";
import { changeLines, propertyLines } from "./properties.js";
import type { Row } from "./run-state.js";
import { oneLine, printableOutput, shortened, showValue } from "./values.js";

export interface Style extends DeployFlags {
  readonly paint: Paint;
  readonly preview: boolean;
  /** The whole run, as in "update" or "refresh". */
  readonly noun: string;
  readonly emoji?: boolean | undefined;
  /** The width of the screen, if it is live. */
  readonly columns: number | undefined;
}

const MOST_REPEATED = 20;
const DETAIL_INDENT = "      ";
const NARROWEST = 20;
const LABELS = { error: "red", warning: "yellow", debug: "dim" } as const;
export const EMOJI: Readonly<Record<SummaryEvent["result"], string>> = {
  succeeded: "✅ ",
  failed: "❌ ",
  canceled: "🛑 ",
};

export function isShown({ step, state }: Row, { showSames, showReads, showReplacementSteps, preview }: Style): boolean {
  // `replace` stands for both halves, but in a real run the old object's end is news of its own.
  if (!step.logical)
    return showReplacementSteps === true || (step.op === "delete-replaced" ? !preview : keepsObject(step));
  if (state === "failed") return true;
  return step.op === "same" ? showSames === true : step.op !== "read" || showReads === true || !step.old;
}

export function rowLine(
  { step, state, isFinding, isAwaiting, began, ended = began }: Row,
  { paint, preview, urns }: Style,
  prefix = "",
): string {
  const { mark, color, words } = isFinding ? lookOf(step.op) : lookOfStep(step);
  const outcome =
    state === "failed"
      ? isAwaiting
        ? status(paint, "yellow", "…", "not ready")
        : status(paint, "alarm", "✗", "failed")
      : isFinding && step.op !== "same"
        ? status(paint, "yellow", "!", step.op === "delete" ? "is gone" : "has changed")
        : status(paint, color === "alarm" && !isDestructive(step) ? "red" : color, mark, words[preview ? 0 : 2]);
  const remarks = [
    state === "failed" && words[1],
    step.old?.retainOnDelete && !step.new && "the object is retained",
    step.reason?.kind === "shared-object" && `the object stays, as that of ${nameOf(step.reason.urn, urns)}`,
    step.reason?.kind === "owner-kept" && `the object stays, with that of ${nameOf(step.reason.urn, urns)}`,
    step.deletesFirst && step.op === "replace" && preview && "deletes first",
    step.reason?.kind === "untargeted" && "not targeted",
    !preview && ended - began > 1 && duration(ended - began),
  ].filter(Boolean);
  return `  ${outcome} ${paint("dim", prefix)}${nameOf(step.urn, urns)}${remarks.length > 0 ? paint("dim", ` (${remarks.join(", ")})`) : ""}`;
}

/** Why the step exists, and what it changes. */
export function detailLines(
  { step, isFinding }: Row,
  { paint, preview, diff, showFullOutput, columns }: Style,
): string[] {
  if (step.op === "same" || !step.logical) return [];
  const sentence = causeOf(step);
  const reason = sentence
    ? wrapped(oneLine(sentence), columns && columns - DETAIL_INDENT.length).map((line) => DETAIL_INDENT + line)
    : [];
  const unready = preview && step.reason?.kind === "init-errors" ? (step.old?.initErrors ?? []) : [];
  const hasDiff = diff || ((preview || isFinding) && step.old);
  const changed = hasDiff ? "" : shortened(oneLine(step.diffs?.join(", ") ?? ""), showFullOutput === true);
  const facts = [diff && identityOf(step), changed && `changes: ${changed}`];
  return [
    ...reason,
    ...facts.flatMap((fact) => (fact ? paint("dim", DETAIL_INDENT + fact) : [])),
    ...unready.map((text) => paint("dim", `${DETAIL_INDENT}  ${shortened(oneLine(text), showFullOutput === true)}`)),
    ...(hasDiff ? propertyLines(step, paint, { whole: showFullOutput === true, isFinding }) : []),
  ];
}

/** The object's ID, and its provider if the program chose one. */
function identityOf({ old, provider }: StepMetadata): string {
  const urn = provider ? provider.slice(0, provider.lastIndexOf("::")) : "";
  const chosen = isUrn(urn) && !isDefaultProviderUrn(urn) && parseUrn(urn).name;
  return oneLine([old?.id && `ID: ${old.id}`, chosen && `provider: ${chosen}`].filter(Boolean).join(", "));
}

/** Breaks between words, where a terminal would break inside one. */
function wrapped(text: string, width: number | undefined): string[] {
  if (!width || width < NARROWEST) return [text];
  return text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, "g")) ?? [];
}

function message(label: string, subject: string, text: string): string {
  return `  ${label}${subject && `${subject}: `}${printableOutput(text.trimEnd()).replaceAll("\n", "\n    ")}`;
}

export function diagnosticText(
  { severity, urn = "", message: text, hint, code, ephemeral }: DiagnosticEvent,
  { paint, urns }: Style,
): string {
  const label = Object.hasOwn(LABELS, severity) ? paint(LABELS[severity as keyof typeof LABELS], `${severity}: `) : "";
  const subject =
    urn.includes(`::${STACK_TYPE}::`) || text.includes(urn)
      ? ""
      : nameOf(urn, urns || (severity === "error" && !ephemeral));
  return message(label, subject, [text.trimEnd(), [hint, code && `[${code}]`].filter(Boolean).join(" ")].join("\n"));
}

export function violationText(
  { enforcementLevel, severity, policyPackName, policyName, resourceUrn, message: text, exceptions }: PolicyEvent,
  { paint, urns }: Style,
): string {
  const label = oneLine(
    `${[exceptions && "exempted", enforcementLevel, severity].filter(Boolean).join(", ")}: ${policyPackName}/${policyName}: `,
  );
  return message(
    paint(exceptions ? "dim" : enforcementLevel === "mandatory" ? "alarm" : "yellow", label),
    resourceUrn ? nameOf(resourceUrn, urns) : "",
    [text.trimEnd(), ...(exceptions ?? []).map(({ id, reason }) => oneLine(`${id}: ${reason}`))].join("\n"),
  );
}

export function remediationText(
  { policyPackName, policyName, resourceUrn, before, after }: PolicyRemediationEvent,
  style: Style,
): string {
  const { paint, urns, showPolicyRemediations, showFullOutput = false } = style;
  const changes = showPolicyRemediations
    ? diffValues(before, after).flatMap((change) => changeLines(change, paint, showFullOutput))
    : [];
  return [
    `  ${paint("blue", oneLine(`remediated by ${policyPackName}/${policyName}:`))} ${nameOf(resourceUrn ?? "", urns)}`,
    ...changes,
  ].join("\n");
}

export function section(title: string, values: JsonObject, { paint }: Style): string[] {
  const lines = Object.entries(values).map(([name, value]) => `  ${oneLine(name)}: ${showValue(value, true)}`);
  return lines.length > 0 ? [paint("bold", `${title}:`), ...lines, ""] : [];
}

/** `retained` of the deletions leave their objects. */
export function countsText(
  all: SummaryEvent["resourceChanges"],
  { paint, preview, noun }: Style,
  retained = 0,
): string {
  const counts = { ...all, ...(retained > 0 && { delete: (all.delete ?? retained) - retained }) };
  const parts = (Object.keys(counts) as StepOp[])
    .filter((op) => op !== "delete" || counts.delete !== 0)
    .sort()
    .sort((a, b) => Number(a === "same") - Number(b === "same"))
    .map((op) => {
      const { color, words } = lookOf(op);
      const found = noun === "refresh" && op !== "same" ? (op === "delete" ? "gone" : "changed") : undefined;
      return paint(color, `${Number(counts[op])} ${found ?? (preview && op !== "same" ? `to ${words[0]}` : words[2])}`);
    });
  const forgotten = retained > 0 ? [paint("red", `${retained} ${preview ? "to forget" : "forgotten"}`)] : [];
  return [...forgotten, ...parts].join(", ");
}

export function finalCounts({ resourceChanges }: SummaryEvent, style: Style, rows: readonly Row[]): string {
  const retained = rows.filter(
    ({ step, state, isFinding }) => step.op === "delete" && state === "done" && !isFinding && keepsObject(step),
  );
  const failed = new Set(
    rows.filter(({ state, isAwaiting }) => state === "failed" && !isAwaiting).map(({ step }) => step.urn),
  ).size;
  const counts = countsText(resourceChanges ?? {}, style, retained.length);
  return [counts, failed > 0 && style.paint("alarm", `${failed} failed`)].filter(Boolean).join(", ");
}

/** A run that did not succeed says so first, since its counts cover only a part of the stack. */
export function summaryLine(
  { durationSeconds, result = "succeeded", awaited }: SummaryEvent,
  style: Style,
  counts: string,
): string {
  const { paint, preview, emoji } = style;
  const noun = (preview ? "preview" : style.noun).replace(/^./, (letter) => letter.toUpperCase());
  const text =
    result === "succeeded"
      ? `${paint("bold", "Resources:")} ${counts || "no changes"}`
      : paint("alarm", `${noun} ${awaited ? "has to wait" : result === "failed" ? "failed" : "cancelled"}.`) +
        (counts && ` Resources until then: ${counts}`);
  return `${emoji ? EMOJI[result] : ""}${text}${preview ? "" : ` (${duration(durationSeconds)})`}`;
}

/** Said again at the end of a preview, where the question follows. */
export function destructiveLines(rows: readonly Row[], style: Style): string[] {
  const destructive = style.preview ? rows.filter(({ step, isFinding }) => !isFinding && isDestructive(step)) : [];
  if (destructive.length === 0) return [];
  const left = destructive.length - MOST_REPEATED;
  return [
    style.paint("alarm", `This deletes ${destructive.length === 1 ? "1 object" : `${destructive.length} objects`}:`),
    ...destructive.slice(0, MOST_REPEATED).map((row) => rowLine(row, style)),
    ...(left > 0 ? [`  … and ${left} more, listed above`] : []),
    "",
  ];
}
