import { snake } from "@purlin/codegen-core";
import { type Expression, type ExpressionOf, hasParts, type Type } from "@purlin/pcl";
import type { ProgramFile } from "./file.js";
import type { HelperName } from "./helpers.js";
import { ATOM } from "./precedence.js";

/** What a built-in function needs in order to print its arguments. */
interface Printer {
  readonly file: ProgramFile;
  text(node: Expression, minLevel?: number): string;
  receiver(node: Expression): string;
  integer(node: Expression): string;
  operand(node: Expression, minLevel?: number): string;
  call(callee: string, args: readonly string[]): string;
  lambda(parameters: readonly string[], reads: readonly Expression[], body: () => string): string;
}

export function containsSdkObject(type: Type, depth = 8): boolean {
  if (type.kind === "object" && type.schema) return true;
  const parts =
    "element" in type
      ? [type.element]
      : type.kind === "tuple"
        ? type.items
        : type.kind === "union"
          ? type.members
          : type.kind === "object"
            ? [...type.properties.values()]
            : [];
  return depth > 0 && [...new Set(parts)].some((part) => containsSdkObject(part, depth - 1));
}

export function printBuiltin(node: ExpressionOf<"builtin">, printer: Printer): string {
  const { file } = printer;
  const { name, args } = node;
  const [first, second, third] = args as readonly [Expression, Expression, Expression];
  const all = (): string[] => args.map((it) => printer.text(it));
  const helper = (called: HelperName, given = all()): string => printer.call(file.helpers.use(called), given);
  const lazily = (called: HelperName): string =>
    helper(
      called,
      args.map((it) => printer.lambda([], [], () => printer.text(it))),
    );
  const bytes = (): string => `${file.module("pathlib")}.Path(${printer.text(first)}).read_bytes()`;
  const base64 = (of: string): string => `${file.module("base64")}.b64encode(${of}).decode()`;
  if ((name === "secret" || name === "unsecret") && hasParts(node.type))
    return helper("with_parts", [...all(), `is_secret=${name === "secret" ? "True" : "False"}`]);
  switch (name) {
    case "concat":
    case "merge":
      return helper(name, node.expandsFinal ? [`*${printer.text(first, ATOM)}`] : all());
    case "flatten":
    case "entries":
    case "singleOrNone":
    case "notImplemented":
      return helper(snake(name) as HelperName);
    case "element":
      return helper(name, [printer.receiver(first), printer.integer(second)]);
    case "lookup": {
      const found = `${printer.receiver(first)}.get(${printer.text(second)})`;
      return third.type.kind === "null" ? found : helper("first_given", [found, printer.text(third)]);
    }
    case "range":
      return `list(range(${printer.integer(first)}, ${printer.integer(second)}))`;
    case "length":
      return ["list", "tuple", "map", "object"].includes(first.type.kind)
        ? `len(${printer.text(first)})`
        : helper(name);
    case "min":
    case "max":
      if (!node.expandsFinal)
        return args.length > 1
          ? printer.call(
              name,
              args.map((it) => printer.operand(it)),
            )
          : printer.text(first, ATOM);
      return `${name}(${args.length === 1 ? printer.text(first) : `[${args.map((it, at) => (at === args.length - 1 ? `*${printer.text(it, ATOM)}` : printer.text(it))).join(", ")}]`})`;
    case "join":
      return `${printer.operand(first, ATOM)}.join(${printer.operand(second)})`;
    case "split":
      return first.kind === "literal" && first.value === ""
        ? `list(${printer.text(second)})`
        : `${printer.operand(second, ATOM)}.split(${printer.text(first)})`;
    case "toJSON":
      return helper("to_json", containsSdkObject(first.type) ? [helper("by_wire_names")] : all());
    case "fromJSON":
      return printer.call(`${file.module("json")}.loads`, all());
    case "toBase64":
      return base64(`${printer.operand(first, ATOM)}.encode()`);
    case "fromBase64":
      return `${file.module("base64")}.b64decode(${printer.text(first)}).decode()`;
    case "sha1":
      return `${file.module("hashlib")}.sha1(${printer.operand(first, ATOM)}.encode()).hexdigest()`;
    case "readFile":
      return `${bytes()}.decode()`;
    case "filebase64":
      return base64(bytes());
    case "filebase64sha256":
      return base64(`${file.module("hashlib")}.sha256(${bytes()}).digest()`);
    case "fileAsset":
    case "stringAsset":
    case "remoteAsset":
    case "fileArchive":
    case "remoteArchive":
    case "assetArchive":
      return printer.call(`${file.pulumi}.${name.charAt(0).toUpperCase()}${name.slice(1)}`, all());
    case "stack":
    case "project":
    case "organization":
    case "rootDirectory":
      return `${file.pulumi}.get_${snake(name)}()`;
    case "cwd":
      return `${file.module("os")}.getcwd()`;
    case "secret":
      return printer.call(`${file.pulumi}.Output.secret`, all());
    case "unsecret":
      return `${file.pulumi}.Output.unsecret(${first.type.kind === "output" ? printer.text(first) : `${file.pulumi}.Output.from_input(${printer.text(first)})`})`;
    case "getOutput":
      return `${printer.text(first, ATOM)}.get_output(${printer.text(second)})`;
    case "pulumiResourceName":
    case "pulumiResourceType":
      return `${printer.text(first, ATOM)}.${snake(name)}`;
    case "try":
      return lazily("attempt");
    case "can":
      return lazily("can");
    case "resources":
      return helper("flat_resources");
  }
}
