import {
  isJsonObject,
  isList,
  isStoredSecret,
  type Json,
  MASKED_SECRET,
  SIGNATURE_KEY,
  SIGNATURES,
  unicodeEscape,
  UNKNOWN_SENTINELS,
} from "@purlin/model";

const LONGEST_VALUE = 200;
/** With the characters that break a line or turn its direction, and without line feeds and tabs. */
const CONTROL = /[^\P{Cc}\n\t]|[\u2028-\u202e\u2066-\u2069]/gu;

/** Escapes control characters. Names and values come from programs and providers, and must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(CONTROL, (character) =>
    character > "\xff" ? unicodeEscape(character) : `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
}

/** The same for JSON text, which keeps its meaning. `JSON.stringify` escapes only the first 32 control characters. */
export function printableJson(json: string): string {
  return json.replace(CONTROL, unicodeEscape);
}

/** Also escapes line breaks and tabs, so that a name cannot imitate a line of the display. */
export function oneLine(text: string): string {
  return printable(text).replaceAll("\n", "\\n").replaceAll("\t", "\\t");
}

export function shortened(text: string, whole: boolean): string {
  return whole || text.length <= LONGEST_VALUE ? text : `${text.slice(0, LONGEST_VALUE)}… (${text.length} characters)`;
}

/** Formats a value in stored form on one line. */
export function showValue(value: Json | undefined, whole = false): string {
  return shortened(oneLine(render(value ?? null)), whole);
}

function render(value: Json): string {
  if (value === UNKNOWN_SENTINELS.string) return "[unknown]";
  if (isList(value)) return `[${value.map(render).join(", ")}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  if (isStoredSecret(value))
    return typeof value.plaintext === "string" ? render(JSON.parse(value.plaintext) as Json) : MASKED_SECRET;
  const field = (name: string): string => (typeof value[name] === "string" ? value[name] : "");
  switch (value[SIGNATURE_KEY]) {
    case SIGNATURES.asset:
    case SIGNATURES.archive:
      return `${value[SIGNATURE_KEY] === SIGNATURES.asset ? "asset" : "archive"}(${[field("path") || field("uri"), field("hash").slice(0, 7)].join(" ").trim()})`;
    case SIGNATURES.reference:
      return `resource(${field("urn")})`;
    case SIGNATURES.float:
      return String(Buffer.from(field("value"), "hex").readDoubleBE());
    case SIGNATURES.bytes:
      return `bytes(${field("value")})`;
    default:
      return `{${Object.keys(value)
        .map((key) => `${key}: ${render(value[key] ?? null)}`)
        .join(", ")}}`;
  }
}

/** Escapes the control characters in a program's output, and drops the codes that colour or clear a line. */
export function printableOutput(text: string): string {
  // eslint-disable-next-line no-control-regex
  return printable(text.replace(/\x1b\[[\d;]*[mK]|\r(?=\n|$)/g, ""));
}
