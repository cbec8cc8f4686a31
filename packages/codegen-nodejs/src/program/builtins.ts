import type { Code } from "@purlin/codegen-core/program";
import { type Expression, type ExpressionOf, hasParts } from "@purlin/pcl";
import type { ProgramFile } from "./file.js";
import type { HelperName } from "./helpers.js";
import { ATOM, CAST } from "./precedence.js";
import { mayHoldUndefined } from "./types.js";

/** What a built-in function needs in order to print its arguments. */
interface Printer {
  readonly file: ProgramFile;
  text(node: Expression, minLevel?: number): string;
  receiver(node: Expression): string;
  iterable(node: Expression, over: "list"): string;
  arrow(parameters: string, body: () => string): string;
}

export function printBuiltin(node: ExpressionOf<"builtin">, printer: Printer): Code {
  return [call(node, printer), ATOM];
}

function call(node: ExpressionOf<"builtin">, printer: Printer): string {
  const { file } = printer;
  const { name, args } = node;
  const [first, second] = args as readonly [Expression, Expression];
  const all = (): string =>
    args.map((it, at) => (node.expandsFinal && at === args.length - 1 ? "..." : "") + printer.text(it)).join(", ");
  const helper = (called: HelperName): string => `${file.helpers.use(called)}(${all()})`;
  const lazily = (called: HelperName): string =>
    `${file.helpers.use(called)}(${args.map((it) => printer.arrow("", () => printer.text(it))).join(", ")})`;
  const bytes = (): string => `${file.standard("fs")}.readFileSync(${all()})`;
  const hash = (kind: string, of: string, form: string): string =>
    `${file.standard("crypto")}.createHash("${kind}").update(${of}).digest("${form}")`;
  if ((name === "secret" || name === "unsecret") && hasParts(node.type))
    return `${file.helpers.use("withParts")}(${all()}, ${name === "secret"})`;
  switch (name) {
    case "concat":
    case "flatten":
    case "merge":
    case "entries":
    case "lookup":
    case "range":
    case "notImplemented":
      return helper(name);
    case "element":
      return `${file.helpers.use(name)}(${printer.iterable(first, "list")}, ${printer.text(second)})`;
    case "singleOrNone":
      return `${file.helpers.use(name)}(${printer.iterable(first, "list")})`;
    case "length":
      if (first.type.kind === "map" || first.type.kind === "object") return `Object.keys(${all()}).length`;
      return first.type.kind === "list" || first.type.kind === "tuple"
        ? `${printer.receiver(first)}.length`
        : helper("lengthOf");
    case "min":
    case "max":
      return `Math.${name}(${all()})`;
    case "join":
      return `${printer.receiver(second)}.join(${printer.text(first)})`;
    case "split":
      return `${["literal", "template", "convert"].includes(second.kind) ? printer.receiver(second) : second.type.kind === "dynamic" ? `String(${printer.text(second)})` : `(${printer.text(second, CAST + 1)} as string)`}.split(${printer.text(first)})`;
    case "toJSON":
      return mayHoldUndefined(first.type) ? helper(name) : `JSON.stringify(${all()})`;
    case "fromJSON":
      return helper(name);
    case "toBase64":
      return `Buffer.from(${all()}).toString("base64")`;
    case "fromBase64":
      return `Buffer.from(${all()}, "base64").toString()`;
    case "sha1":
      return hash("sha1", all(), "hex");
    case "readFile":
      return `${bytes()}.toString()`;
    case "filebase64":
      return `${bytes()}.toString("base64")`;
    case "filebase64sha256":
      return hash("sha256", bytes(), "base64");
    case "fileAsset":
    case "stringAsset":
    case "remoteAsset":
    case "fileArchive":
    case "remoteArchive":
    case "assetArchive":
      return `new ${file.pulumi}.asset.${capital(name)}(${all()})`;
    case "stack":
    case "project":
    case "organization":
    case "rootDirectory":
      return `${file.pulumi}.get${capital(name)}()`;
    case "cwd":
      return "process.cwd()";
    case "secret":
      return `${file.pulumi}.secret(${all()})`;
    case "unsecret":
      return `${file.pulumi}.unsecret(${first.type.kind === "output" ? all() : `${file.pulumi}.output(${all()})`})`;
    case "getOutput":
      return `${printer.receiver(first)}.getOutput(${printer.text(second)})`;
    case "pulumiResourceName":
    case "pulumiResourceType":
      return `${file.pulumi}.${name.replace("pulumiR", "r")}(${all()})`;
    case "try":
      return lazily("attempt");
    case "can":
      return lazily("can");
    case "resources":
      return `[${all()}].flatMap((each): ${file.pulumi}.Resource | ${file.pulumi}.Resource[] => each ?? [])`;
  }
}

function capital(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}
