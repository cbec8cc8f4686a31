// Seeded sets of documents. Few keys are used, so imports collide often. Most sets are valid, and some are not.
import fc from "fast-check";

type Kind = "string" | "list" | "map" | "other";

const KEYS = ["a", "b", "c", "d.e"];
const NUMBERS = ["0", "7", "-3", "1.5", "0.10", "1e3", "0x1f", "0o17", "1_000", "9007199254740993", "1.0e-7", "1e21"];
const STRINGS = [
  "",
  "x",
  "a,b,,c",
  "two words",
  "true",
  "012",
  "é☃",
  '<&>"\\',
  "line\nbreak",
  " pad ",
  "$$",
  "$$HOME",
  "a: b #c",
];
const SECRETS = ["hush", "s3,cr3t", '{"k":[1]}'];
const JSONS = ['{"b":1,"a":{"c":[true,null]}}', '"text"', "[1.50,2]", "12345678901234567890"];

/** Returns the documents by name. Each may import those before it, and the last is `root`. */
export function generateDocuments(seed: number): Record<string, string> {
  const draws = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 600 });
  let drawn = 0;
  const below = (limit: number) => draws[drawn++ % draws.length]! % limit;
  const pick = <T>(items: readonly T[]) => items[below(items.length)]!;
  const times = <T>(most: number, make: () => T) => Array.from({ length: below(most + 1) }, make);
  const quote = (text: string) => JSON.stringify(text);
  const call = (name: string, argument: string) => `{"fn::${name}": ${argument}}`;
  const step = (key: string) => (key.includes(".") ? `["${key}"]` : `.${key}`);

  // A reference into the override of a final value gives that override in Pulumi, and the final value in Purlin.
  // So where values are final, references go only into imports.
  const hasFinals = below(5) === 0;
  /** What can be referred to at this point. */
  let known = new Map<string, Kind>();
  function reference(kind?: Kind): string | undefined {
    if (!hasFinals && below(150) === 0) return `\${${pick(["a.b.c", "a[0]", "absent"])}}`;
    const paths = [...known]
      .filter(([path, its]) => (!kind || its === kind) && (!hasFinals || path.startsWith(".imports")))
      .map(([path]) => path);
    return paths.length > 0 ? `\${${pick(paths).replace(/^\./, "")}}` : undefined;
  }

  function of(kind: Kind, depth: number): string {
    const referred = below(4) === 0 && reference(kind);
    if (referred) return quote(referred);
    const inner = (its = pick<Kind>(["string", "string", "list", "map", "other"])) => of(its, depth + 1);
    const map = () => `{${KEYS.filter(() => below(3) === 0).map((key) => `${quote(key)}: ${inner()}`)}}`;
    const forms: Record<Kind, (() => string)[]> = {
      string: [
        () => quote(pick(STRINGS)),
        () => call("secret", quote(pick(SECRETS))),
        () => quote(`<${reference() ?? ""}|${reference("string") ?? ""}>`),
        () => call("join", `[${inner("string")}, [${times(3, () => inner("string"))}]]`),
        () => call(pick(["toJSON", "toString", "toYAML"]), inner()),
        () => call("toBase64", inner("string")),
        () => call("fromBase64", call("toBase64", inner("string"))),
      ],
      list: [
        () => "[]",
        () => `[${times(3, () => inner())}]`,
        () => `[${times(3, () => inner())}]`,
        () => call("split", `[${quote(pick([",", " ", "x"]))}, ${inner("string")}]`),
        () => call("concat", `[${times(2, () => inner("list"))}]`),
      ],
      map: [
        () => "{}",
        map,
        map,
        () => call("open::echo", map()),
        () => call("open", `{provider: echo, inputs: ${map()}}`),
      ],
      other: [
        () => pick(NUMBERS),
        () => pick(["true", "false", "null", "~"]),
        () => call("fromJSON", quote(pick(JSONS))),
        () => call("fromJSON", call("toJSON", inner())),
        () => call("validate", `{schema: {type: ${below(20) === 0 ? "array" : "string"}}, value: ${inner("string")}}`),
      ],
    };
    return pick(forms[kind].slice(0, depth > 2 ? 2 : undefined))();
  }

  /** Writes a map in block style. Its members become known one by one. */
  function members(path: string, indent: string): string[] {
    return KEYS.filter((_, index) => index === 0 || below(3) > 0).flatMap((key) => {
      const at = path + step(key);
      const isNested = indent.length < 6 && below(3) === 0;
      for (const other of known.keys()) {
        if (at.startsWith(other) || (!isNested && other.startsWith(at))) known.delete(other);
      }
      const kind = isNested ? "map" : pick<Kind>(["string", "string", "list", "map", "other"]);
      const value = isNested ? "" : of(kind, 0);
      // Pulumi drops the keys that a final map has from an import.
      const isFinal = hasFinals && (kind === "string" || kind === "list") && below(2) === 0;
      const lines = [
        `${indent}${key}: ${isFinal ? call("final", value) : value}`,
        ...(isNested ? members(at, `${indent}  `) : []),
      ];
      known.set(at, kind);
      return lines;
    });
  }

  const documents: Record<string, string> = {};
  const exported = new Map<string, Map<string, Kind>>();
  for (const name of [...["one", "two", "three"].slice(0, below(4)), "root"]) {
    known = new Map();
    const imports = [...exported]
      .filter(() => below(4) > 0)
      .map(([other, paths]) => {
        for (const [path, kind] of paths) known.set(`.imports.${other}${path}`, kind);
        return below(6) === 0 ? `{${other}: {merge: false}}` : other;
      });
    documents[name] = [`imports: [${imports.join(", ")}]`, "values:", ...members("", "  "), ""].join("\n");
    exported.set(name, new Map([...known].filter(([path]) => !path.startsWith(".imports"))));
  }
  return documents;
}
