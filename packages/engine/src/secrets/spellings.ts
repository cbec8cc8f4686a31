// Other ways to write a secret. Escaping is not among them: `unescape.ts` undoes that in the text that is searched.

/** A shorter piece of an encoding would turn up by chance. */
const SHORTEST_ENCODING = 6;
/** Encodings multiply the size of the index, so they are kept for secrets up to the size of a bundle of keys. */
const LONGEST_ENCODED = 64 * 1024;
const LONGEST_BYTE_LIST = 256;

/** The text itself, and the forms in which a provider may put it into another value. */
export function spellingsOf(text: string): string[] {
  if (text.length > LONGEST_ENCODED) return [text];
  // A query string has "+" for a space. The rest are a quote inside quotes, in shells, SQL and YAML.
  const quoted = [`'\\''`, `'"'"'`, "''"].map((quote) => text.replaceAll("'", quote));
  return [...new Set([text, text.replaceAll(" ", "+"), ...quoted, ...base64Of(Buffer.from(text))])];
}

/** Also the forms that only turn up where a program or a provider prints a value. */
export function printedSpellingsOf(text: string): string[] {
  return [...new Set([...spellingsOf(text), ...numberSpellings(text), ...byteLists(text), ...fromBase64(text)])];
}

function base64Of(bytes: Buffer): string[] {
  // Inside a longer base64 text, the bytes start at one of three offsets into a group.
  const inside = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString("base64")
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return [bytes.toString("base64"), ...inside]
    .filter(({ length }) => length >= SHORTEST_ENCODING)
    .flatMap((encoded) => [encoded, encoded.replaceAll("+", "-").replaceAll("/", "_")]);
}

/** Every number is a float on the wire. Go prints one as 1.2345678e+07 or 4821.500000, and Python as 1e-05. */
function numberSpellings(text: string): string[] {
  const number = Number(text);
  if (!Number.isFinite(number) || String(number) !== text) return [];
  return [number.toExponential().replace(/e([+-])(\d)$/, "e$10$2"), number.toFixed(6)];
}

/** Hexadecimal, a Buffer as Node prints it, and a []byte as Go prints it. */
function byteLists(text: string): string[] {
  if (text.length < 4 || text.length > LONGEST_BYTE_LIST) return [];
  const bytes = Buffer.from(text);
  const hex = bytes.toString("hex");
  return [hex, hex.replace(/..(?!$)/g, "$& "), bytes.join(" ")];
}

/** What a secret in base64 stands for, as in the `data` of a Kubernetes Secret. */
function fromBase64(text: string): string[] {
  if (text.length > LONGEST_ENCODED || text.length % 4 !== 0) return [];
  const bytes = Buffer.from(text, "base64");
  const decoded = bytes.toString("latin1");
  const isText = decoded.length >= SHORTEST_ENCODING && /^[ -~\t\r\n]+$/.test(decoded);
  return isText && bytes.toString("base64") === text ? [decoded] : [];
}
