/** A shorter piece of base64 would turn up by chance. */
const SHORTEST_PIECE = 6;

/** The ways in which a program or a provider may print a text. */
export function spellingsOf(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1);
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const bytes = Buffer.from(text);
  const base64 = [
    bytes.toString("base64"),
    ...[0, 1, 2].map((offset) => insideBase64(bytes, offset)).filter(({ length }) => length >= SHORTEST_PIECE),
  ];
  return [
    text,
    json,
    JSON.stringify(json).slice(1, -1),
    encodeURIComponent(bytes.toString()),
    // Go's JSON, and Python's.
    json.replace(/[<>&]/g, escape),
    json.replace(/[\x7f-\uffff]/g, escape),
    ...base64.flatMap((encoded) => [encoded, encoded.replaceAll("+", "-").replaceAll("/", "_")]),
  ];
}

/** The characters that depend on these bytes alone, where they are `offset` bytes into a group of three. */
function insideBase64(bytes: Buffer, offset: number): string {
  const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
  return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
}
