// A large property passes from the program to the provider, the journal and the events, and each decodes a copy of it.
import type { Json } from "./json.js";

/** V8 hashes a long string by its length alone. With this bound, few enough can collide even in the largest state. */
export const LARGE_TEXT_CHARACTERS: number = 256 * 1024;

/** Returns an equal string. Large strings that have passed through here share their memory. */
export function shareText(text: string): string {
  if (text.length < LARGE_TEXT_CHARACTERS) return text;
  // V8 keeps one copy of each property name, for as long as anything refers to it.
  const holder = Object.create(null) as Record<string, true>;
  holder[text] = true;
  return Object.keys(holder)[0] ?? text;
}

/** `JSON.parse`, with `shareText` applied to the strings. */
export function parseSharedJson(json: string): unknown {
  const value = JSON.parse(json) as Json;
  if (json.length < LARGE_TEXT_CHARACTERS) return value;
  const containers = [value];
  for (let next; (next = containers.pop()) !== undefined;) {
    if (typeof next !== "object" || next === null) continue;
    const members = next as Record<string, Json>;
    for (const key of Object.keys(members)) {
      const member = members[key];
      if (typeof member === "object") containers.push(member);
      else if (typeof member === "string" && member.length >= LARGE_TEXT_CHARACTERS) members[key] = shareText(member);
    }
  }
  return value;
}
