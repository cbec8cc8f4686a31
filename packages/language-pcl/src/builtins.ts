import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Range } from "@purlin/hcl";
import { Archive, Asset, ByteString, errnoOf, isList, type Json } from "@purlin/model";
import { type BuiltinName, type Expression, type ExpressionOf, hasParts } from "@purlin/pcl";
import { withParts } from "./parts.js";
import type { Session } from "./session.js";
import {
  entriesOf,
  combine,
  ProgramError,
  settle,
  type Settled,
  toList,
  toMap,
  toNumber,
  toResource,
  toText,
  type Value,
} from "./values.js";

const MAX_RANGE_LENGTH = 1_000_000;

class Arguments {
  constructor(
    readonly values: readonly Value[],
    readonly node: ExpressionOf<"builtin">,
    readonly session: Session,
  ) {}

  value(at = 0): Value {
    return this.values[at] ?? null;
  }

  as<T>(convert: (value: Value, range: Range) => T, at = 0): T {
    return convert(this.value(at), (this.node.args[at] ?? this.node).range);
  }

  bytes(): Buffer {
    const value = this.value();
    return value instanceof ByteString ? Buffer.from(value.base64, "base64") : Buffer.from(this.as(toText));
  }

  file(): Buffer {
    try {
      return readFileSync(resolve(this.session.job.programDirectory, this.as(toText)));
    } catch (error) {
      return this.fail(`this file cannot be read (${errnoOf(error)})`);
    }
  }

  /** Returns all arguments, with the items of a final list that is expanded. */
  expanded(): readonly Value[] {
    return this.node.expandsFinal
      ? [...this.values.slice(0, -1), ...this.as(toList, this.values.length - 1)]
      : this.values;
  }

  numbers(): number[] {
    const all = this.expanded();
    return all.length > 0 ? all.map((value) => toNumber(value, this.node.range)) : this.fail("the list is empty");
  }

  fail(message: string): never {
    throw new ProgramError(this.node.range, message);
  }
}

function fromBytes(bytes: Buffer): Value {
  return Buffer.from(bytes.toString()).equals(bytes) ? bytes.toString() : new ByteString(bytes.toString("base64"));
}

export function countTo(from: number, to: number, range: Range): number[] {
  if (to - from > MAX_RANGE_LENGTH) throw new ProgramError(range, `a range has at most ${MAX_RANGE_LENGTH} numbers`);
  return Array.from({ length: Math.max(to - from, 0) }, (_, at) => from + at);
}

function toJson(value: Value, args: Arguments): string {
  if (Array.isArray(value)) return `[${value.map((item) => toJson(item, args)).join(",")}]`;
  if (value instanceof Map)
    return `{${[...value].map(([key, item]) => `${JSON.stringify(key)}:${toJson(item, args)}`).join(",")}}`;
  return typeof value === "object" && value !== null
    ? args.fail("JSON has no form for a resource or an asset")
    : JSON.stringify(value);
}

function fromJson(json: Json): Value {
  if (json === null || typeof json !== "object") return json;
  return isList(json) ? json.map(fromJson) : new Map(Object.entries(json).map(([key, item]) => [key, fromJson(item)]));
}

function flatten(value: Value): Value[] {
  return Array.isArray(value) ? value.flatMap(flatten) : [value];
}

function archived(args: Arguments): Record<string, Asset | Archive> {
  const entries = [...args.as(toMap)].map(([name, item]): [string, Asset | Archive] => [
    name,
    item instanceof Asset || item instanceof Archive ? item : args.fail("only assets and archives can be archived"),
  ]);
  return Object.fromEntries(entries);
}

async function stackOutput(args: Arguments): Promise<Settled> {
  const stack = args.as(toResource);
  const [outputs, secrets, name] = await Promise.all(
    [stack.member("outputs"), stack.member("secretOutputNames"), args.value(1)].map(settle),
  );
  if (!outputs || !name || outputs.value === undefined || name.value === undefined)
    return combine(undefined, outputs ? [outputs] : []);
  const key = toText(name.value, args.node.range);
  const isSecret = Array.isArray(secrets?.value) ? secrets.value.includes(key) : outputs.isSecret;
  return combine(toMap(outputs.value, args.node.range).get(key) ?? null, [{ ...outputs, isSecret }, name]);
}

const setSecrecy =
  (isSecret: boolean) =>
  (args: Arguments): Value =>
    hasParts(args.node.type)
      ? withParts(args.value(), args.session, isSecret)
      : args.session.output(settle(args.value()).then((settled) => ({ ...settled, isSecret })));

const BUILTINS: Readonly<Record<Exclude<BuiltinName, "try" | "can">, (args: Arguments) => Value>> = {
  element(args) {
    const list = args.as(toList);
    return list.length > 0 ? (list.at(args.as(toNumber, 1) % list.length) ?? null) : args.fail("the list is empty");
  },
  entries: (args) =>
    args.as(entriesOf).map(
      ([key, value]) =>
        new Map<string, Value>([
          ["key", key],
          ["value", value],
        ]),
    ),
  length: (args) =>
    (typeof args.value() === "string" ? [...new Intl.Segmenter().segment(args.as(toText))] : args.as(entriesOf)).length,
  lookup: (args) => args.as(toMap).get(args.as(toText, 1)) ?? args.value(2),
  range: (args) => countTo(args.as(toNumber), args.as(toNumber, 1), args.node.range),
  singleOrNone: (args) =>
    args.as(toList).length > 1 ? args.fail("the list has more than one item") : (args.as(toList)[0] ?? null),
  min: (args) => args.numbers().reduce((a, b) => Math.min(a, b)),
  max: (args) => args.numbers().reduce((a, b) => Math.max(a, b)),
  concat: (args) => args.expanded().flatMap((value) => toList(value, args.node.range)),
  flatten: (args) => flatten(args.as(toList)),
  merge: (args) =>
    new Map(args.expanded().flatMap((value) => (value === null ? [] : [...toMap(value, args.node.range)]))),
  fromJSON(args) {
    const text = args.as(toText);
    try {
      return fromJson(JSON.parse(text) as Json);
    } catch {
      return args.fail("this is not JSON");
    }
  },
  join: (args) =>
    args
      .as(toList, 1)
      .map((item) => toText(item, args.node.range))
      .join(args.as(toText)),
  split: (args) => (args.as(toText) === "" ? [...args.as(toText, 1)] : args.as(toText, 1).split(args.as(toText))),
  toJSON: (args) => toJson(args.value(), args),
  toBase64: (args) => args.bytes().toString("base64"),
  fromBase64: (args) =>
    /^[A-Za-z\d+/\s]*={0,2}\s*$/.test(args.as(toText))
      ? fromBytes(Buffer.from(args.as(toText), "base64"))
      : args.fail("this is not base64"),
  sha1: (args) => createHash("sha1").update(args.bytes()).digest("hex"),
  readFile: (args) => fromBytes(args.file()),
  filebase64: (args) => args.file().toString("base64"),
  filebase64sha256: (args) => createHash("sha256").update(args.file()).digest("base64"),
  fileAsset: (args) => new Asset({ path: args.as(toText) }),
  stringAsset: (args) => new Asset({ text: args.as(toText) }),
  remoteAsset: (args) => new Asset({ uri: args.as(toText) }),
  fileArchive: (args) => new Archive({ path: args.as(toText) }),
  remoteArchive: (args) => new Archive({ uri: args.as(toText) }),
  assetArchive: (args) => new Archive({ assets: archived(args) }),
  stack: ({ session }) => session.request.stack,
  project: ({ session }) => session.request.project,
  organization: ({ session }) => session.request.organization,
  cwd: ({ session }) => session.job.programDirectory,
  rootDirectory: ({ session }) => session.job.rootDirectory,
  secret: setSecrecy(true),
  unsecret: setSecrecy(false),
  getOutput: (args) => args.session.output(stackOutput(args)),
  pulumiResourceName: (args) => args.as(toResource).name,
  pulumiResourceType: (args) => args.as(toResource).type,
  resources: ({ values }) => values.flatMap((value) => value ?? []),
  notImplemented: (args) =>
    args.fail(args.node.args[0]?.kind === "literal" ? args.as(toText) : "this is not implemented"),
};

export async function callBuiltin(
  node: ExpressionOf<"builtin">,
  of: (part: Expression) => Promise<Value>,
  session: Session,
): Promise<Value> {
  if (node.name !== "try" && node.name !== "can")
    return BUILTINS[node.name](new Arguments(await Promise.all(node.args.map(of)), node, session));
  for (const argument of node.args) {
    try {
      const value = await of(argument);
      return node.name === "can" || value;
    } catch (error) {
      if (!(error instanceof ProgramError) || (node.name === "try" && argument === node.args.at(-1))) throw error;
    }
  }
  return false;
}
