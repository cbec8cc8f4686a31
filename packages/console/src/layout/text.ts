import type { StackFacts, UpdateBrief, Value } from "../api.js";

/** Pulumi's colour directives, and a terminal's. */
// eslint-disable-next-line no-control-regex
const COLOUR = /<\{%[^%]{0,40}%\}>|\x1b\[[\d;]*[mK]/g;

export function withoutColours(text: string): string {
  return text.replace(COLOUR, "");
}

/** Splits two texts into what both start with, what differs in each, and what both end with. */
export function splitDifference(
  before: string,
  after: string,
): [start: string, before: string, after: string, end: string] {
  const [a, b] = [[...before], [...after]];
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && a[start] === b[start]) start++;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  const middle = (text: string[]): string => text.slice(start, text.length - end).join("");
  return [a.slice(0, start).join(""), middle(a), middle(b), a.slice(a.length - end).join("")];
}

/** Leaves out the middle, since long names mostly differ at their ends. */
export function shorten(text: string, length: number): string {
  const characters = [...text];
  if (characters.length <= length) return text;
  const head = Math.floor((length - 1) * 0.4);
  return `${characters.slice(0, head).join("")}…${characters.slice(head + 1 - length).join("")}`;
}

/** Lays out a text that is compact JSON, such as a policy. Any other stays as it is, and so does one that would change. */
export function readable(text: string): string {
  try {
    const value: unknown = /^[[{]/.test(text) && JSON.parse(text);
    return value && JSON.stringify(value) === text ? JSON.stringify(value, null, 2) : text;
  } catch {
    return text;
  }
}

export function durationText(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return whole < 1 ? "< 1 s" : `${whole} s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes} min ${whole % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** What a copy button copies: a text as it is, and anything else as JSON. */
export function copiedText(value: Value): string {
  const plain = toPlain(value);
  return typeof plain === "string" ? plain : JSON.stringify(plain, null, 2);
}

function toPlain(value: Value): unknown {
  if (typeof value !== "object" || value === null) return value;
  if ("special" in value) return value.special;
  return "items" in value
    ? value.items.map(toPlain)
    : Object.fromEntries(value.entries.map(([name, inner]) => [name, toPlain(inner)]));
}

/** A rename, an edit of the state or a refresh that succeeds does not mend a deployment that has failed. */
export function lastResult({ updates }: Pick<StackFacts, "updates">): UpdateBrief | undefined {
  const ended = updates.filter(({ result }) => result !== "running");
  return (
    ended.find(({ kind, result }) => result !== "succeeded" || kind === "update" || kind === "destroy") ?? ended[0]
  );
}
