// Generates project and stack files, as text, so that each value has a spelling of its own.
import { unicodeEscape } from "@purlin/model";
import fc from "fast-check";

export interface Options {
  readonly seed: number;
  /** The minor version of the Pulumi to compare with. */
  readonly minor: number;
  readonly format: "yaml" | "json";
  /** Ciphertexts under the stack's key. */
  readonly secrets: readonly string[];
}

export interface Case {
  /** The value of `config` in the project file, and in the stack file. */
  readonly project: string;
  readonly stack: string;
  /** Arguments of `config set-all --path`. */
  readonly assignments: readonly string[];
}

const words = (text: string): string[] => text.trim().split(/\s+/);

const INTEGERS = words(`
  0 -0 +0 7 -7 +7 007 010 -010 +017 0_7 1_000 1__0_ 2020_1 0o17 0O17 -0o17 0o-7 0x1F 0X1f -0x1F +0xff 0x_f 0b101 0B11 -0b11
  0b-1 9007199254740991 9007199254740993 1234567890123456789 -1234567890123456789 9223372036854775807 -9223372036854775808
  0x7fffffffffffffff`);
/** Pulumi 3.125 crashes on these. */
const UNSIGNED = words("9223372036854775809 18446744073709551615 0xffffffffffffffff");
const FLOATS = words(`
  1.10 1.0 -1.50 +1.5 1. .5 -.5 +.5 .5e3 .1_0 0.0 -0.0 08 09.5 0189 1e3 1E3 1e+3 1.5e-3 1_0.2_5 0.1 0.0001 3.141592653589793238`);
/** Go has two ways to print these, with and without an exponent. */
const EXTREME_FLOATS = words(`
  1e6 1234567.5 0.00001 1e-7 1.5e-10 1e18 1234567890123456789.0 1e19 1e20 1e21 1.5e300 5e-324 1e-999 18446744073709551616
  +9223372036854775808 -9223372036854775809 123456789012345678901234567890 0777777777777777777777777`);
const BOOLEANS = words("true True TRUE false False FALSE");
const NULLS = words("~ null Null NULL");
const TIMESTAMPS = [
  ...words(`
    2001-12-14 2001-1-2 2024-02-29 0001-01-01 2001-12-14T21:59:43Z 2001-12-14t21:59:43.10-05:00 2001-12-14T1:2:3+05:30
    2001-12-14T21:59:43.1234567891Z 2001-12-14T21:59:43.000+00:00`),
  "2001-12-14 21:59:43",
  "2001-12-14   21:59:43.50",
];
const TEXTS = [
  ...words(`
    yes no on off y N Yes NO tRUE nULL nan inf Infinity 1.2.3 10.0.0.0/16 1e e3 1e999 0x 0xG 0b2 0o8 _1 ._5 .5_ -_ 12:30 1:2:3
    190:20:30.15 0x1p3 0xfffffffffffffffff 2023-02-29 2001-13-01 2001-12-14T21:59:43 2001-12-14T24:00:00Z 20011-1-1 v1.10 a<b>&c
    = é 長 😀 a#b a"b a\\b a'b $x`),
  "2001-12-14 21:59:43.10 -5",
  "two  words",
  ...words(`"" '' "007" '1.10' "true" 'null' "~" "2001-12-14" 'it''s' "<<" "a\\tb\\nc\\r" "\\u2028\\u2029" "\\x01\\x1b\\x7f\\x85"
    "\\b\\f\\e\\0\\a\\v\\_\\N\\L\\P" "\\U0001F600" "\\ufffd" "{\\"z\\":1,\\"a\\":1.10}" "\\\\u003c"`),
  '" padded "',
  ...["!!str 007", "!!str true", "!!str 2001-12-14", "!!binary aGk=", "!custom 010"],
];
const TAGGED = ['!!int "0x10"', "!!float 5", "!!float '1.10'", '!!bool "True"', "! 010"];
const BLOCKS = [
  "|\n@one\n@  two\n",
  "|-\n@007\n",
  "|+\n@kept\n\n",
  ">\n@folded\n@text\n\n@again\n",
  ">-\n@1.10\n",
  "plain\n@over lines",
];
const TEXT_KEYS = words(`z a B _ aa a.b é Ａ 😀 "10" "9" "" "<&>" "010" secure constructor __proto__ yes`);
const OTHER_KEYS = words("80 443 0644 0x20 1.10 1e-7 1234567.5 True 2001-12-14 1234567890123456789");
const JSON_SCALARS = words(`
  0 -0 7 1.10 1.0 1e3 1E-7 1e21 0.00001 9007199254740993 1234567890123456789 18446744073709551615 true false "007" "" "<&>"
  "2001-12-14" "\\u2028\\/\\u00e9" "\\ud83d\\ude00"`);
const ASSIGNED = [
  ...words(`
    0 -0 5 +5 -5 -05 007 1.10 1e3 0x1F 0X1F 0B1 1_000 true True false null ~ yes 2001-12-14 2001-1-2 9007199254740993
    1234567890123456789 18446744073709551616 <&> é .5 .inf 12:30 {"b":1,"a":2}`),
  "",
  " a b ",
  "a\u2028 b\x85\x7f",
];

export function generateCase({ seed, minor, format, secrets }: Options): Case {
  const stream = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 20_000 });
  const below = (limit: number): number => (stream.pop() ?? 0) % limit;
  const pick = <T>(items: readonly T[]): T => items[below(items.length)] as T;
  const some = <T>(items: readonly T[], count: number): T[] => [
    ...new Set(Array.from({ length: count }, () => pick(items))),
  ];
  const isCurrent = minor >= 260;
  const isJson = format === "json";
  const digits = (count: number): string => Array.from({ length: count }, () => below(10)).join("");
  const decimal = (): string => `${pick(["", "-"])}${1 + below(9)}${digits(below(18))}`;
  const numberLike = (): string =>
    `${pick(["", "-", "+"])}${pick(["", "0", "0x", "0o", "."])}${below(10)}${some([..."0123456789_.e"], 4).join("")}`;
  const secret = (): string => `{"secure": "${pick(secrets)}"}`;

  const ordinary = [...INTEGERS, ...FLOATS, ...BOOLEANS, ...TEXTS, ...TAGGED];
  const inProject = isJson
    ? JSON_SCALARS
    : [...ordinary, ...EXTREME_FLOATS, ...(isCurrent ? UNSIGNED : []), ...TIMESTAMPS];
  const nested = isJson ? [...JSON_SCALARS, "null"] : [...inProject, ...NULLS];
  const atTop = nested;
  const assigned = [...ASSIGNED, ...(isCurrent ? UNSIGNED : [])];
  const textKeys = isJson ? TEXT_KEYS.map((key) => (key.startsWith('"') ? key : `"${key}"`)) : TEXT_KEYS;

  /** A structure in flow style. Only a stack's may have secrets, anchors and keys that are not text. */
  const anchors: string[] = [];
  function structure(depth: number, isStack: boolean): string {
    const scalars = isStack ? nested : inProject;
    const member = (): string => {
      const kind = below(10);
      if (kind < 2 && depth > 0) return structure(depth - 1, isStack);
      if (kind === 2 && isStack) return secret();
      if (kind === 3 && isStack && anchors.length > 0) return `*${pick(anchors)} `;
      return kind === 4 ? decimal() : kind === 5 && !isJson && isCurrent ? numberLike() : pick(scalars);
    };
    if (below(3) === 0) return `[${Array.from({ length: below(5) }, member).join(", ")}]`;
    const keys = some(isStack && !isJson ? [...textKeys, ...OTHER_KEYS] : textKeys, below(7));
    // A map with only the key `secure` is a secret.
    return `{${[...keys, '"last"'].map((key) => `${key}: ${member()}`).join(", ")}}`;
  }

  const stack: [string, string][] = atTop.map((scalar, index) => [`p:s${index}`, scalar]);
  stack.push(["all", `[${nested.join(", ")}]`], ["p:config:old", decimal()], ["hush", secret()]);
  for (let index = 0; index < 30; index++) {
    const value = structure(2, true);
    const isAnchored = !isJson && index < 4;
    stack.push([`${pick(["", "p:", "test:", "other:"])}t${index}`, isAnchored ? `&a${index} ${value}` : value]);
    if (isAnchored) anchors.push(`a${index}`);
  }
  if (!isJson) {
    stack.push(
      ...BLOCKS.map((block, index): [string, string] => [
        `b${index}`,
        block.replaceAll("@", "    ").replace(/\n$/, ""),
      ]),
      ["empty", ""],
      ["number", `&number ${pick(INTEGERS)}`],
      ["alias", "*number"],
      ["first", `&first {z: 1, shared: first, hush: ${secret()}}`],
      ["second", `&second {shared: second, "y": ${pick(FLOATS)}}`],
      ["merged", "\n    z: own\n    <<: [*first, *second]\n    a: *number"],
      ["<<", `{inherited: ${pick(FLOATS)}, number: overridden}`],
    );
  }
  stack.push(
    ["etcd", `{"version": ${decimal()}, "tls": {"key": ${secret()}}, "none": null}`],
    ["etcd.size", "1"],
    ["plain", "1"],
  );

  // Pulumi takes a bare number only in YAML.
  const number = (text: string): string => (isJson ? `{"default": ${text}}` : text);
  const project: [string, string][] = [
    ...inProject.map((scalar, index): [string, string] => [`d${index}`, `{"default": ${scalar}}`]),
    ...inProject.map((scalar, index): [string, string] => [`dotted.d${index}`, `{"default": ${scalar}}`]),
    ...assigned.map((text, index): [string, string] => [
      `p:typed.t${index}`,
      JSON.stringify(text).replace(/[^ -~]/g, unicodeEscape),
    ]),
    ...Array.from({ length: 10 }, (_, index): [string, string] => [
      `${pick(["", "test:", "test:deep.", "made.a.b."])}v${index}`,
      `{"value": ${structure(2, false)}}`,
    ]),
    ["etcd.replicas", '{"type": "integer", "default": 3}'],
    ["etcd.version", '{"default": 1}'],
    ["etcd.size", number("2")],
    ["etcd.none", number("2")],
    ["etcd.tls.secure", "true"],
    ["etcd.tls.key", '{"type": "string", "secret": true}'],
    ["plain.inside", number("2")],
    ["list[1]", '"b"'],
    ["list[0]", '"a"'],
    ["sparse[2].name", '"c"'],
    ['["with.dot"]', number(decimal())],
    ['labels["app.kubernetes.io/name"]', '"web"'],
    ["both", '{"default": {"a": 1}}'],
    ["both.b", number("2")],
    ["s0", "[1, 2]"],
  ];

  const assignments = [
    ...assigned.flatMap((text, index) => [`set.k${index}=${text}`, `set${index}=${text}`]),
    ...[
      "etcd.tls.secure=false",
      "etcd.added[0]=1",
      "gap[2]=x",
      "plain.a=1",
      'test:["a.b"].c=1',
      ...(isCurrent ? ["set.a:b=1"] : []),
      'set["010"]=1',
    ],
  ].flatMap((assignment) => ["--plaintext", assignment]);
  assignments.push("--secret", "set.hush=007", "--secret", "hush.inside=<true>");

  const print = (entries: [string, string][]): string =>
    isJson
      ? `{\n${entries.map(([key, value]) => `  ${JSON.stringify(key)}: ${value}`).join(",\n")}\n}`
      : entries.map(([key, value]) => `\n  ${key === "<<" ? key : JSON.stringify(key)}: ${value}`).join("");
  return { project: print(project), stack: print(stack), assignments };
}
