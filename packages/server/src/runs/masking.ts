// Hides the secrets of a run's settings in its logs and events.
import { isJsonObject, type Json, mapValues } from "@purlin/model";
import { MASK } from "./setting-shapes.js";

export type Mask = (text: string) => string;

/** Masking anything shorter would hide ordinary output, and so show what the secret is. */
const MIN_CHARACTERS = 3;
/** A short line of a longer secret, such as a brace of a JSON key file, is not a secret by itself. */
const MIN_LINE_CHARACTERS = 8;
/** What a program can write to, in an event. Names, operations and results have to stay readable. */
const FREE_FIELDS = new Set(["message", "inputs", "outputs", "config"]);

/** Finds each secret as it is, line by line, and as JSON, a URL or base64 would have it. */
export function maskOf(secrets: readonly string[]): Mask {
  const forms = secrets
    .filter((secret) => secret.trim().length >= MIN_CHARACTERS)
    .flatMap((secret) => [
      secret.trim(),
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(Buffer.from(secret).toString()),
      Buffer.from(secret).toString("base64").replace(/=+$/, ""),
      ...secret
        .split(/[\r\n]+/)
        .map((line) => line.trim())
        .filter(({ length }) => length >= MIN_LINE_CHARACTERS),
    ]);
  const distinct = [...new Set(forms)];
  return (text) =>
    hide(
      text,
      distinct.filter((form) => text.includes(form)),
    );
}

/** Secrets that overlap are hidden as one, so that no end of either stays. */
function hide(text: string, forms: readonly string[]): string {
  const spans: [start: number, end: number][] = [];
  for (const form of forms)
    for (let at = text.indexOf(form); at >= 0; at = text.indexOf(form, at + form.length))
      spans.push([at, at + form.length]);
  let shown = "";
  let hiddenTo = 0;
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (start >= hiddenTo) shown += text.slice(hiddenTo, start) + MASK;
    hiddenTo = Math.max(hiddenTo, end);
  }
  return shown + text.slice(hiddenTo);
}

export function maskEvents<Event extends Json>(events: readonly Event[], mask: Mask): Event[] {
  function visit(value: Json, isFree: boolean): Json {
    if (typeof value === "string") return isFree ? mask(value) : value;
    if (Array.isArray(value)) return value.map((item: Json) => visit(item, isFree));
    return isJsonObject(value) ? mapValues(value, (item, name) => visit(item, isFree || FREE_FIELDS.has(name))) : value;
  }
  return events.map((event) => visit(event, false) as Event);
}
