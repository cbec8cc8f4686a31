import { quote } from "@purlin/codegen-core";
import { interpolationOf, memberChainOf, splitText } from "@purlin/codegen-core/program";
import { bare, type Expression, type ExpressionOf, hasParts, primitiveOf, type Variable } from "@purlin/pcl";
import { accessorNames } from "../fields.js";
import { layoutOf } from "../layout.js";
import { printIndex, printMember } from "./access.js";
import { printBuiltin } from "./builtins.js";
import { printCall, printExists, printInvoke } from "./calls.js";
import { funcLiteral, atom, parenthesized, convert } from "./convert.js";
import type { ProgramFile } from "./file.js";
import { Inputs } from "./inputs.js";
import { printFor } from "./loops.js";
import type { Printer } from "./printer.js";
import { ATOM, block, callOf, composite, immediateFunc, UNARY } from "./syntax.js";
import { ANY, BOOL, FLOAT, type GoType, INT, listOf, mapOf, partsType, STRING, Types, type Value } from "./types.js";

const LEVELS = {
  "||": 1,
  "&&": 2,
  "==": 3,
  "!=": 3,
  "<": 3,
  "<=": 3,
  ">": 3,
  ">=": 3,
  "+": 4,
  "-": 4,
  "*": 5,
  "/": 5,
  "%": 5,
};

export class ExpressionPrinter implements Printer {
  readonly types: Types;
  readonly inputs: Inputs = new Inputs(this);
  readonly #types = new Map<Variable, GoType>();

  constructor(readonly file: ProgramFile) {
    this.types = new Types(file);
  }

  declare(variable: Variable, type: GoType): void {
    this.#types.set(variable, type);
  }

  string(node: Expression): string {
    return this.to(node, STRING).code;
  }

  to(node: Expression, type: GoType): Value {
    const wanted = type.kind === "pointer" ? type.element : type;
    return convert(this.file, this.value(node, wanted.kind === "any" ? undefined : wanted), type);
  }

  value(node: Expression, wanted?: GoType): Value {
    const { file, types } = this;
    const defaultType = (): GoType => types.defaultType(node.type);
    switch (node.kind) {
      case "literal":
        return this.#literal(node, wanted);
      case "template":
        return atom(
          this.#format(node.parts, (part) => this.string(part), file.standard("fmt", "Sprintf")),
          STRING,
        );
      case "tuple": {
        const own = wanted?.kind === "list" ? wanted : defaultType();
        const element = own.kind === "list" ? own.element : ANY;
        const items = node.items.map((item) => ({ ...item, code: this.to(item.value, element).code }));
        return { ...atom(composite(listOf(element).name, items, node.dangling), listOf(element)), isNew: true };
      }
      case "object":
        return this.#object(node, wanted?.kind === "map" ? wanted : defaultType());
      case "reference":
        return atom(file.names.of(node.variable), this.#types.get(node.variable) ?? ANY);
      case "member":
        return printMember(node, this);
      case "index":
        return printIndex(node, this);
      case "nonNull": {
        const value = this.value(node.value);
        if (value.type.kind === "map") return atom(`${file.helper("required")}(${value.code})`, value.type);
        return value.type.kind === "pointer" ? convert(file, value, value.type.element) : value;
      }
      case "unary": {
        const operand = this.to(node.operand, defaultType().kind === "primitive" ? defaultType() : FLOAT);
        return { code: node.operator + parenthesized(operand), level: UNARY, type: operand.type };
      }
      case "binary":
        return this.#binary(node);
      case "conditional": {
        const type = defaultType();
        const [yes, no] = [node.whenTrue, node.whenFalse].map((it) => `return ${this.to(it, type).code}`);
        return atom(immediateFunc(type.name, block(`if ${this.condition(node.condition)}`, yes ?? ""), no ?? ""), type);
      }
      case "for":
        return printFor(node, this);
      case "builtin":
        return printBuiltin(node, this);
      case "invoke":
        return printInvoke(node, this);
      case "exists":
        return printExists(node, this);
      case "call":
        return printCall(node, this);
      case "convert":
        return this.to(node.value, defaultType());
      case "output":
      case "part":
        return this.to(node.value, defaultType());
      case "recover":
        file.shared.request.refuse(node.range, "Go's SDK cannot recover from an output that has failed");
        return this.value(node.value);
      case "apply": {
        // An `apply` inside another may have the same parameter, with another Go type.
        const outer = node.inputs.map(({ variable }) => [variable, this.#types.get(variable) ?? ANY] as const);
        const value = this.#apply(node);
        for (const [variable, type] of outer) this.declare(variable, type);
        return value;
      }
    }
  }

  condition(node: Expression): string {
    return this.to(node, BOOL).code;
  }

  #literal({ value, type }: ExpressionOf<"literal">, wanted: GoType | undefined): Value {
    if (value === null) return atom("nil", ANY);
    const enumType = wanted?.kind === "primitive" ? wanted.enumType : undefined;
    const named = enumType?.values.find((each) => each.value === value);
    if (wanted && enumType && named)
      return atom(this.file.qualify(enumType, layoutOf(enumType.package).nameOf(named)), wanted);
    if (typeof value === "string") return atom(this.#text(value), STRING);
    if (typeof value === "boolean") return atom(String(value), BOOL);
    const base = wanted?.kind === "primitive" ? wanted.base : type.kind === "int" ? "int" : "float64";
    const isInteger = base !== "float64" && Number.isSafeInteger(value);
    const code = isInteger || /[.e]/.test(String(value)) ? String(value) : `${value}.0`;
    return { code, level: value < 0 ? UNARY : ATOM, type: isInteger ? INT : FLOAT };
  }

  #object({ entries, dangling }: ExpressionOf<"object">, type: GoType): Value {
    const element = type.kind === "map" ? type.element : ANY;
    const all = entries.map((entry) => ({
      ...entry,
      key: this.string(entry.key),
      code: this.to(entry.value, element).code,
    }));
    // Go rejects duplicate keys in a literal. PCL uses the last one.
    const kept = [...new Map(all.map((entry) => [entry.key, entry])).values()];
    return { ...atom(composite(mapOf(element).name, kept, dangling), mapOf(element)), isNew: true };
  }

  #format(parts: readonly Expression[], print: (part: Expression) => string, called: string): string {
    const format = parts.map((part) => (part.kind === "literal" ? String(part.value).replaceAll("%", "%%") : "%s"));
    const args = parts.filter(({ kind }) => kind !== "literal").map(print);
    return callOf(called, [this.#text(format.join("")), ...args]);
  }

  /** Prints a string. A long one is put together from parts. */
  #text(text: string): string {
    const parts = splitText(text).map(quote);
    if (parts.length < 2) return quote(text);
    const list = composite(
      "[]string",
      parts.map((code) => ({ code })),
    );
    return `${this.file.standard("strings", "Join")}(${list}, "")`;
  }

  #binary(node: ExpressionOf<"binary">): Value {
    const { operator, left, right } = node;
    const level = LEVELS[operator];
    const [a, b] = [left, right].map(({ type }) => (type.kind === "optional" ? undefined : primitiveOf(type)));
    const isNumeric = [a, b].every((it) => it === "int" || it === "number");
    if ((operator === "==" || operator === "!=") && !isNumeric && (!a || a !== b)) {
      const value = this.value(left);
      if (right.type.kind === "null" && value.type.kind === "pointer")
        return { code: `${parenthesized(value, level)} ${operator} nil`, level, type: BOOL };
      const code = `${operator === "!=" ? "!" : ""}${this.file.helper("equal")}(${value.code}, ${this.value(right).code})`;
      return { code, level: UNARY, type: BOOL };
    }
    const number = a === "int" && b === "int" && operator !== "/" && node.type.kind !== "number" ? INT : FLOAT;
    const operands =
      level < 3
        ? BOOL
        : !isNumeric && operator.endsWith("=") && a && a === b
          ? this.types.defaultType(left.type)
          : number;
    const first = this.to(left, operands);
    const second = this.to(right, operands);
    if (operator === "%" && operands === FLOAT)
      return atom(`${this.file.standard("math", "Mod")}(${first.code}, ${second.code})`, FLOAT);
    return {
      code: `${parenthesized(first, level)} ${operator} ${parenthesized(second, level + 1)}`,
      level,
      type: level > 3 ? operands : BOOL,
    };
  }

  output(node: Expression): Value & { type: { kind: "output" } } {
    const value = this.value(node);
    return (value.type.kind === "output" ? value : convert(this.file, value, this.types.outputOf(ANY))) as Value & {
      type: { kind: "output" };
    };
  }

  /** Prints a value for a helper that takes it whether it is an output or not. */
  #unwrapped(node: Expression): string {
    return this.value(node.kind === "output" || node.kind === "part" ? node.value : node).code;
  }

  #apply(node: ExpressionOf<"apply">): Value {
    const { file, types } = this;
    const [first] = node.inputs;
    if (first?.isShallow) {
      const source = this.#unwrapped(first.value);
      const held = partsType(first.variable.type, types);
      this.declare(first.variable, held);
      const work = file.names.withParameters([first.variable], (name) =>
        funcLiteral(name, held, ANY.name, this.#unwrapped(node.body)),
      );
      return atom(callOf(file.helper("applyToParts"), [source, work]), types.outputOf(ANY));
    }
    const text = types.outputOf(STRING);
    const parts = interpolationOf(node);
    if (parts) {
      const print = (part: Expression): string => {
        const value = this.to(part, part.type.kind === "output" ? text : STRING);
        return value.code;
      };
      return atom(this.#format(parts, print, file.core("Sprintf")), text);
    }
    const values = node.inputs.map(({ value }) => this.output(value));
    const [only] = values;
    const lifted = only && this.#lifted(only, memberChainOf(node));
    if (lifted) return lifted;
    const variables = node.inputs.map(({ variable }) => variable);
    return file.names.withParameters(values.length === 1 ? variables : ["values", ...variables], (name) => {
      for (const [at, variable] of variables.entries()) {
        this.declare(variable, values.length === 1 && only ? only.type.element : ANY);
        if (values.length > 1) file.names.alias(variable, `${name}[${at}]`);
      }
      const source =
        values.length === 1 && only
          ? parenthesized(only)
          : callOf(
              file.core("All"),
              values.map(({ code }) => code),
            );
      const from = values.length === 1 && only ? only.type.element : listOf(ANY);
      if (hasParts(node.type)) {
        const work = funcLiteral(name, from, ANY.name, this.#unwrapped(node.body));
        return atom(callOf(file.helper("applyKeepingParts"), [source, work]), types.defaultType(node.type));
      }
      const body = this.value(node.body);
      const isOutput = node.body.type.kind === "output";
      const type =
        isOutput && body.type.kind === "output"
          ? body.type
          : types.outputOf(types.defaultType(isOutput ? bare(node.type) : node.body.type));
      const result = convert(file, body, isOutput ? type : type.element);
      return atom(`${source}.ApplyT(${funcLiteral(name, from, result.type.name, result.code)}).(${type.name})`, type);
    });
  }

  /** Prints a chain of property accesses on an output with the SDK's accessor methods, if they exist. */
  #lifted(source: Value, chain: readonly ExpressionOf<"member">[] | undefined): Value | undefined {
    if (!chain) return undefined;
    let value = source;
    for (const { name } of chain) {
      const struct = value.type.kind === "output" ? value.type.element : undefined;
      if (struct?.kind !== "struct") return undefined;
      const fields = struct.fields();
      const at = fields.findIndex(({ property }) => property.name === name);
      const field = fields[at];
      const methods = accessorNames(
        fields.map((it) => it.name),
        struct.name.replace(/.*\./, ""),
        false,
      );
      if (!field) return undefined;
      value = atom(`${parenthesized(value)}.${methods[at]}()`, this.types.output(field));
    }
    return value;
  }
}
