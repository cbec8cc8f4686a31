import { title } from "@purlin/codegen-core";
import { type Expression, type ExpressionOf, hasParts } from "@purlin/pcl";
import { atom, parenthesized, convert } from "./convert.js";
import type { Printer } from "./printer.js";
import { block, callOf } from "./syntax.js";
import { ANY, BOOL, FLOAT, type GoType, INT, listOf, mapOf, STRING, type Value } from "./types.js";

export function printBuiltin(node: ExpressionOf<"builtin">, printer: Printer): Value {
  const { file, types } = printer;
  const { name, args } = node;
  const [first, second] = args as readonly [Expression, Expression];
  const all = (type: GoType): string => args.map((it) => printer.to(it, type).code).join(", ");
  const helper = (called: string, given: GoType, result: GoType): Value =>
    atom(
      callOf(
        file.helper(called),
        args.map((it) => printer.to(it, given).code),
      ),
      result,
    );
  const lazily = (): string => args.map((it) => block("func() any", `return ${printer.value(it).code}`)).join(", ");
  function list(): Value & { type: { kind: "list" } } {
    const value = printer.value(first);
    return (value.type.kind === "list" ? value : convert(file, value, listOf(ANY))) as Value & {
      type: { kind: "list" };
    };
  }
  switch (name) {
    case "element": {
      const { code, type } = list();
      return atom(`${file.helper(name)}(${code}, ${printer.to(second, INT).code})`, type.element);
    }
    case "singleOrNone":
      return atom(`${file.helper(name)}(${list().code})`, ANY);
    case "flatten":
      return helper(name, ANY, listOf(ANY));
    case "entries":
      return helper(name, ANY, listOf(mapOf(ANY)));
    case "concat":
    case "merge": {
      const result = name === "concat" ? listOf(ANY) : mapOf(ANY);
      return node.expandsFinal
        ? atom(`${file.helper(name)}(${all(listOf(ANY))}...)`, result)
        : helper(name, ANY, result);
    }
    case "fromJSON":
      return helper(name, STRING, ANY);
    case "lookup":
    case "notImplemented":
      return helper(name, ANY, ANY);
    case "range":
      return helper("sequence", INT, listOf(INT));
    case "length": {
      const { code, type } = printer.value(first);
      if (type.kind === "list" || type.kind === "map") return atom(`len(${code})`, INT);
      return atom(
        `${file.helper(["list", "map", "tuple", "object"].includes(first.type.kind) ? "count" : "length")}(${code})`,
        INT,
      );
    }
    case "min":
    case "max": {
      const type = node.type.kind === "int" ? INT : FLOAT;
      const given = args.map((it, at) =>
        node.expandsFinal && at === args.length - 1
          ? `${file.helper(name === "min" ? "least" : "most")}(${printer.to(it, listOf(type)).code})`
          : printer.to(it, type).code,
      );
      return atom(`${name}(${given.join(", ")})`, type);
    }
    case "join":
      return atom(
        `${file.standard("strings", "Join")}(${printer.to(second, listOf(STRING)).code}, ${printer.string(first)})`,
        STRING,
      );
    case "split":
      return atom(
        `${file.standard("strings", "Split")}(${printer.string(second)}, ${printer.string(first)})`,
        listOf(STRING),
      );
    case "toJSON":
      return helper(name, ANY, STRING);
    case "sha1":
      return helper("sha1Hex", STRING, STRING);
    case "toBase64":
    case "fromBase64":
    case "readFile":
    case "filebase64":
    case "filebase64sha256":
      return helper(name, STRING, STRING);
    case "fileAsset":
    case "stringAsset":
    case "remoteAsset":
    case "fileArchive":
    case "remoteArchive":
    case "assetArchive":
      return atom(
        `${file.core(`New${title(name)}`)}(${all(name === "assetArchive" ? mapOf(ANY) : STRING)})`,
        types.opaque(name.endsWith("Asset") ? "Asset" : "Archive"),
      );
    case "stack":
    case "project":
    case "organization":
    case "rootDirectory":
      return atom(`ctx.${title(name)}()`, STRING);
    case "cwd":
      return atom(`${file.helper("must")}(${file.standard("os", "Getwd")}())`, STRING);
    case "secret":
    case "unsecret":
      if (hasParts(node.type)) return helper(`${name}WithParts`, ANY, types.defaultType(node.type));
      return withSecrecy(name === "secret" ? "ToSecret" : "Unsecret", printer.value(first), printer);
    case "getOutput":
      return atom(
        `${parenthesized(printer.to(first, types.defaultType(first.type)))}.GetOutput(${printer.inputs.of(second, { type: { kind: "string", plain: false }, required: true })})`,
        types.outputOf(ANY),
      );
    case "pulumiResourceName":
    case "pulumiResourceType":
      return atom(`${parenthesized(printer.to(first, types.anyResource))}.${title(name)}()`, STRING);
    case "try":
      return atom(`${file.helper("attempt")}(${lazily()})`, ANY);
    case "can":
      return atom(`${file.helper(name)}(${lazily()})`, BOOL);
    case "resources":
      return helper(name, ANY, listOf(types.anyResource));
  }
}

export function withSecrecy(how: "ToSecret" | "Unsecret", value: Value, { file, types }: Printer): Value {
  const type =
    value.type.kind === "output" ? value.type : types.outputOf(value.type.kind === "primitive" ? value.type : ANY);
  const isDirect = how === "ToSecret" && value.type.kind === "primitive" && type.element.kind === "primitive";
  const code = `${file.core(how)}(${isDirect ? value.code : convert(file, value, type).code})`;
  // For an untyped output the SDK may return a typed one, so a type assertion could fail. `pulumi.Any` accepts both.
  return atom(type.element.kind === "any" ? `${file.core("Any")}(${code})` : `${code}.(${type.name})`, type);
}
