import { quote, snake } from "@purlin/codegen-core";
import {
  type Code,
  printList,
  interpolationOf,
  memberChainOf,
  type Fragment,
  toFragment,
  parenthesize,
  splitText,
} from "@purlin/codegen-core/program";
import {
  bare,
  type Expression,
  type ExpressionOf,
  hasParts,
  type Input,
  primitiveOf,
  type Type,
  type Variable,
  variablesIn,
} from "@purlin/pcl";
import type { Property } from "@purlin/schema";
import { literal } from "../file.js";
import { argumentsOf } from "../function.js";
import { attributeNames, enumMembers, layoutOf } from "../layout.js";
import { hasExists, keywordNames, memberNames } from "../resource.js";
import { containsSdkObject, printBuiltin } from "./builtins.js";
import { outputNames, type ProgramFile, STYLE } from "./file.js";
import { ATOM, COMPARISON, LEVELS, LOOSEST, NOT, OR, SUM, UNARY } from "./precedence.js";
import { needsCast, nullTestedVariables } from "./types.js";

/** The members of `Output` itself. A property with one of these names has to be read with `apply`. */
const OUTPUT_MEMBERS =
  /^(_.*|all|apply|concat|format|from_input|future|get|is_known|is_secret|json_dumps|json_loads|recover|resources|secret|unsecret)$/;

const MAX_F_STRING_WIDTH = 90;

function unwrapped(node: Expression): Expression {
  return node.kind === "output" || node.kind === "part" ? node.value : node;
}

function attributeOf(type: Type, name: string): string {
  if (type.kind === "component") return outputNames(type.program)(name);
  if (type.kind === "resource") return type.schema ? memberNames(type.schema)(name) : name;
  const schema = type.kind === "object" ? type.schema : undefined;
  const properties: readonly Property[] = (schema?.kind === "object" ? schema.properties : schema?.outputs) ?? [];
  return attributeNames(properties)(name);
}

export class Printer {
  /**
   * The variables of the enclosing loops. A lambda captures them as default arguments, since Python binds names late.
   */
  #loopVariables: readonly Variable[] = [];

  /** Whether this is inside a cast, where the parts of the value need none. */
  #isCast = false;

  readonly #nullTested: ReadonlySet<Variable>;

  constructor(readonly file: ProgramFile) {
    this.#nullTested = nullTestedVariables(file.program);
  }

  text(node: Expression, minLevel = LOOSEST): string {
    if (this.#isCast || !needsCast(node)) return parenthesize(this.#code(node), minLevel);
    return this.untyped(this.#within(true, () => this.#code(node)[0]));
  }

  #within<T>(isCast: boolean, work: () => T): T {
    const before = this.#isCast;
    this.#isCast = isCast;
    const result = work();
    this.#isCast = before;
    return result;
  }

  untyped(code: string): string {
    const typing = this.file.module("typing");
    return `${typing}.cast(${typing}.Any, ${code})`;
  }

  /** Wraps a plain value in an output. The SDK's annotation does not say that nested outputs are resolved too. */
  output(node: Expression): string {
    const { file } = this;
    const isSimple = primitiveOf(node.type) !== undefined;
    return this.call(isSimple ? `${file.pulumi}.Output.from_input` : file.helpers.use("to_output"), [this.text(node)]);
  }

  call(callee: string, args: readonly (Fragment | string)[], options: Parameters<typeof printList>[3] = {}): string {
    const fragments = args.map(toFragment);
    const [only, second] = fragments;
    if (only && !second && /^[[{]/.test(only.code) && !only.leading && !only.trailing) return `${callee}(${only.code})`;
    return callee + printList(["(", ")"], fragments, STYLE, options);
  }

  keywords(inputs: readonly Input[], keyword: (name: string) => string | undefined): Fragment[] {
    return this.#within(false, () =>
      inputs.map((input) => ({ ...input, code: `${keyword(input.name)}=${this.text(input.value)}` })),
    );
  }

  lambda(parameters: readonly string[], reads: readonly Expression[], body: () => string): string {
    const read = variablesIn(...reads);
    const kept = this.#loopVariables
      .filter((variable) => read.has(variable))
      .map((variable) => this.file.names.of(variable));
    const all = [...parameters, ...[...new Set(kept)].map((name) => `${name}=${name}`)];
    return `lambda${all.length > 0 ? " " : ""}${all.join(", ")}: ${body()}`;
  }

  /** Calls `work` with the `for` clause of a comprehension. */
  loop(
    over: "list" | "map" | "count",
    source: string,
    key: Variable | undefined,
    value: Variable,
    work: (clause: string) => string,
  ): string {
    const variables = key && key !== value ? [value, key] : [value];
    const before = this.#loopVariables;
    this.#loopVariables = [...before, ...variables];
    const code = this.file.names.withParameters(variables, (item, position) => {
      if (over === "map") return work(`for ${position ?? "_"}, ${item} in sorted(${source}.items())`);
      if (over === "count") return work(`for ${item} in range(${source})`);
      return work(position ? `for ${position}, ${item} in enumerate(${source})` : `for ${item} in ${source}`);
    });
    this.#loopVariables = before;
    return code;
  }

  comprehension([open, close]: readonly [string, string], ...clauses: readonly string[]): string {
    const inline = clauses.join(" ");
    return inline.length <= 80 && !inline.includes("\n")
      ? open + inline + close
      : `${open}\n${clauses.join("\n").replace(/^(?=.)/gm, STYLE.unit)}\n${close}`;
  }

  /** Prints a number as an `int`, which Python requires for an index or a count. */
  integer(node: Expression): string {
    return primitiveOf(node.type) === "int" ? this.text(node) : `int(${this.operand(node)})`;
  }

  /** Prints a value that has to be set. It may be a conditional with a null branch, which fails when it is taken. */
  operand(node: Expression, minLevel = LOOSEST): string {
    if (node.type.kind !== "optional") return this.text(node, minLevel);
    return `${this.file.helpers.use("not_none")}(${this.text(node)})`;
  }

  /** Prints a collection that an element is read from. */
  receiver(node: Expression): string {
    const mayBeNone = node.kind === "conditional" || (node.kind === "reference" && this.#nullTested.has(node.variable));
    if (node.type.kind !== "dynamic" || !mayBeNone) return this.text(node, ATOM);
    return `${this.file.helpers.use("not_none")}(${this.text(node)})`;
  }

  /**
   * Prints an f-string, or a concatenation if the code cannot go in one. A string is text, and `[code]` is an
   * expression.
   */
  formatted(parts: readonly (string | readonly [string])[]): Code {
    const codes = parts.flatMap((part) => (typeof part === "string" ? [] : part));
    // A formatter cannot break an f-string.
    const isLong = parts.flat().join("").length > MAX_F_STRING_WIDTH;
    if (isLong || codes.some((code) => /['\\\n#{}]|lambda/.test(code))) {
      const terms = parts
        .filter((part) => part !== "")
        .flatMap((part) => (typeof part === "string" ? splitText(part).map(quote) : `str(${part[0]})`));
      return isLong ? [`(${terms.join(" + ")})`, ATOM] : [terms.join(" + "), SUM];
    }
    const inside = parts.map((part) =>
      typeof part === "string"
        ? quote(part).slice(1, -1).replace(/[{}]/g, "$&$&")
        : `{${part[0].replaceAll('"', "'")}}`,
    );
    return [`f"${inside.join("")}"`, ATOM];
  }

  #code(node: Expression): Code {
    const { file } = this;
    switch (node.kind) {
      case "literal":
        return this.#literal(node);
      case "template":
        return this.formatted(
          node.parts.map((part) => (part.kind === "literal" ? String(part.value) : [this.#part(part)])),
        );
      case "tuple":
        return [
          printList(
            ["[", "]"],
            node.items.map((item) => ({ ...item, code: this.text(item.value) })),
            STYLE,
            node,
          ),
          ATOM,
        ];
      case "object":
        return [this.#object(node), ATOM];
      case "reference":
        return [file.names.of(node.variable), ATOM];
      case "member":
        return [this.#member(node), ATOM];
      case "index": {
        const { source, key } = node;
        const isOpen = source.type.kind === "dynamic" || source.type.kind === "union";
        const isList = source.type.kind === "list" || source.type.kind === "tuple";
        if ((isOpen || (isList && node.isChecked)) && (node.isChecked || key.kind !== "literal"))
          return [`${file.helpers.use("at")}(${this.text(source)}, ${this.text(key)})`, ATOM];
        return [`${this.receiver(source)}[${isList ? this.integer(key) : this.text(key)}]`, ATOM];
      }
      case "nonNull":
        return [`${file.helpers.use("not_none")}(${this.text(node.value)})`, ATOM];
      case "unary":
        return node.operator === "!"
          ? [`not ${this.text(node.operand, NOT)}`, NOT]
          : [`-${this.operand(node.operand, ATOM)}`, UNARY];
      case "binary":
        return this.#binary(node);
      case "conditional":
        return [
          `${this.text(node.whenTrue, OR)} if ${this.text(node.condition, OR)} else ${this.text(node.whenFalse, 1)}`,
          1,
        ];
      case "for":
        return [this.#for(node), ATOM];
      case "builtin":
        return [printBuiltin(node, this), ATOM];
      case "invoke":
        return [this.#invoke(node), ATOM];
      case "exists":
        return [this.#exists(node), ATOM];
      case "call":
        return [this.#call(node), ATOM];
      case "convert": {
        const kind = primitiveOf(node.type);
        const value = this.text(node.value);
        if (kind === "string")
          return [`${node.value.type.kind === "int" ? "str" : file.helpers.use("to_string")}(${value})`, ATOM];
        const converted = `${file.helpers.use(kind === "bool" ? "to_bool" : "to_number")}(${value})`;
        return [kind === "int" ? `int(${converted})` : converted, ATOM];
      }
      case "output":
      case "part":
        if (node.kind === "output" && !hasParts(node.type)) return [this.output(node.value), ATOM];
        return [this.call(file.helpers.use("with_parts"), [this.text(node.value)]), ATOM];
      case "recover": {
        const value = this.text(node.value, ATOM);
        const recovery = file.names.withParameters([node.error], (error) => {
          file.names.alias(node.error, `str(${error})`);
          return this.lambda([error], [node.recovery], () => this.text(node.recovery));
        });
        return [`${value}.recover(${recovery})`, ATOM];
      }
      case "apply":
        return [this.#apply(node), ATOM];
    }
  }

  #part(node: Expression): string {
    if (node.kind === "convert" && node.value.type.kind === "int") return this.text(node.value, OR);
    return node.type.kind === "enum"
      ? `${this.file.helpers.use("to_string")}(${this.text(node)})`
      : this.text(node, OR);
  }

  #literal({ value, target }: ExpressionOf<"literal">): Code {
    if (value === null) return ["None", ATOM];
    const schema = target?.kind === "enum" && this.file.hasSdk(target.schema.package) ? target.schema : undefined;
    const named = schema?.values.find((each) => each.value === value);
    if (schema && named) return [`${this.file.member(schema)}.${enumMembers(schema)(named)}`, ATOM];
    const parts = typeof value === "string" ? splitText(value) : [];
    if (parts.length > 1) return [`(\n${parts.map(quote).join("\n")}\n)`, ATOM];
    return [literal(value), typeof value === "number" && value < 0 ? UNARY : ATOM];
  }

  #object(node: ExpressionOf<"object">): string {
    const schema =
      node.target?.kind === "object" && node.target.schema?.kind === "object" ? node.target.schema : undefined;
    const attribute = schema ? attributeNames(schema.properties) : (name: string): string => name;
    const layout = schema && this.file.hasSdk(schema.package) ? layoutOf(schema.package) : undefined;
    const isClass = layout && !layout.hasDicts;
    const fields = node.entries.map((entry) => {
      const { key } = entry;
      const value = this.text(entry.value);
      if (key.kind !== "literal") return { ...entry, code: `${this.text(key, OR)}: ${value}` };
      const name = attribute(String(key.value));
      return { ...entry, code: isClass ? `${name}=${value}` : `${quote(name)}: ${value}` };
    });
    return schema && isClass
      ? this.call(this.file.member(schema, layout.objectName(schema, "args")), fields, node)
      : printList(["{", "}"], fields, STYLE, node);
  }

  #member({ source, name }: ExpressionOf<"member">): string {
    const type = bare(source.type);
    const isOptional = source.type.kind === "optional";
    if (source.kind === "reference" && this.file.hookArguments.has(source.variable))
      return /^(new|old)/.test(name)
        ? `(getattr(${this.text(source)}, ${quote(snake(name))}, None) or {})`
        : `${this.text(source)}.${name}`;
    if (type.kind !== "object" || type.schema) {
      const attribute = attributeOf(type, name);
      return isOptional
        ? `getattr(${this.text(source)}, ${quote(attribute)}, None)`
        : `${this.text(source, ATOM)}.${attribute}`;
    }
    if (isOptional) return `(${this.text(source, OR + 1)} or {}).get(${quote(name)})`;
    return (
      this.text(source, ATOM) +
      (type.properties.get(name)?.kind === "optional" ? `.get(${quote(name)})` : `[${quote(name)}]`)
    );
  }

  #binary({ operator, left, right, type }: ExpressionOf<"binary">): Code {
    const level = LEVELS[operator];
    if (operator === "%") {
      // Python's `%` takes the sign of the right operand, and PCL's that of the left.
      const remainder = `${this.file.module("math")}.fmod(${this.operand(left)}, ${this.operand(right)})`;
      return [type.kind === "int" ? `int(${remainder})` : remainder, ATOM];
    }
    const spelled = right.type.kind === "null" ? { "==": "is", "!=": "is not" } : { "&&": "and", "||": "or" };
    const word = (spelled as Readonly<Record<string, string | undefined>>)[operator] ?? operator;
    const operand = (node: Expression, minLevel: number): string =>
      ["==", "!=", "&&", "||"].includes(operator) ? this.text(node, minLevel) : this.operand(node, minLevel);
    return [`${operand(left, level === COMPARISON ? level + 1 : level)} ${word} ${operand(right, level + 1)}`, level];
  }

  #for(node: ExpressionOf<"for">): string {
    const { key, condition, over } = node;
    return this.loop(
      over,
      this.text(node.collection, over === "map" ? ATOM : OR),
      node.keyVariable,
      node.valueVariable,
      (clause) => {
        const value = this.text(node.value);
        const filter = condition ? [`if ${this.text(condition, OR)}`] : [];
        if (!key) return this.comprehension(["[", "]"], value, clause, ...filter);
        if (!node.groups) return this.comprehension(["{", "}"], `${this.text(key, OR)}: ${value}`, clause, ...filter);
        return (
          this.file.helpers.use("grouped") +
          this.comprehension(["(", ")"], `(${this.text(key)}, ${value})`, clause, ...filter)
        );
      },
    );
  }

  #opts(className: string, options: ExpressionOf<"invoke">["options"]): string[] {
    const { file } = this;
    const settings = Object.entries(options).map(([name, value]) => `${snake(name)}=${this.text(value as Expression)}`);
    if (file.isComponent && !options.parent) settings.unshift("parent=self");
    return settings.length > 0 ? [`opts=${this.call(`${file.pulumi}.${className}`, settings)}`] : [];
  }

  #exists({ resource, id, args, options, range }: ExpressionOf<"exists">): string {
    if (!hasExists(resource))
      this.file.request.refuse(range, `in Python, ${resource.token} has an \`exists\` of its own`);
    const keywords = keywordNames(resource.state ?? [], memberNames(resource), ["resource_name", "id", "opts"]);
    return this.call(`${this.file.member(resource)}.exists`, [
      this.text(id),
      ...this.keywords(args, (name) => keywords.get(name)),
      ...this.#opts("ResourceOptions", options),
    ]);
  }

  #invoke({ function: called, args, options }: ExpressionOf<"invoke">): string {
    return this.call(`${this.file.member(called)}_output`, [
      ...this.keywords(args, argumentsOf(called, "").attribute),
      ...this.#opts("InvokeOutputOptions", options),
    ]);
  }

  #call({ self, method, function: called, args }: ExpressionOf<"call">): string {
    const code = this.call(
      `${this.text(self, ATOM)}.${attributeOf(self.type, `${method}()`)}`,
      this.keywords(args, argumentsOf(called, "").attribute),
    );
    const [only, second] = called.outputs ?? [];
    if (!only || second || called.package.options("python").liftSingleValueMethodReturns !== true) return code;
    // The SDK returns the single property itself, while PCL expects the object that contains it.
    const whole = (value: string): string =>
      `${this.file.module("types")}.SimpleNamespace(${attributeNames([only])(only.name)}=${value})`;
    return called.isPlain ? whole(code) : `${code}.apply(lambda value: ${whole("value")})`;
  }

  #apply(node: ExpressionOf<"apply">): string {
    const { inputs, body } = node;
    const { file } = this;
    const [first] = inputs;
    // The helpers for parts take a value whether it is an output or not.
    const result = (): string => this.text(hasParts(node.type) || first?.isShallow ? unwrapped(body) : body);
    if (first?.isShallow) {
      const source = this.text(unwrapped(first.value));
      const work = file.names.withParameters([first.variable], (name) => this.lambda([name], [body], result));
      return this.call(file.helpers.use("apply_to_parts"), [source, work]);
    }
    const parts = interpolationOf(node);
    if (parts?.every(({ type }) => bare(type).kind === "string"))
      return this.call(
        `${file.pulumi}.Output.concat`,
        parts.map((part) => this.text(part)),
      );
    const values = inputs.map(({ value }) => this.text(value, inputs.length > 1 ? LOOSEST : ATOM));
    const chain = memberChainOf(node)?.map(({ source, name }) => attributeOf(source.type, name));
    if (chain?.every((name) => !OUTPUT_MEMBERS.test(name))) return [values[0], ...chain].join(".");
    const variables = inputs.map(({ variable }) => variable);
    return file.names.withParameters(variables, (...names) => {
      const then = (source: string, parameter: string): string => {
        const work = this.lambda([parameter], [body], result);
        return hasParts(node.type)
          ? this.call(file.helpers.use("apply_keeping_parts"), [source, work])
          : `${source}.apply(${work})`;
      };
      if (names.length === 1) return then(values.join(""), names.join(""));
      return file.names.withParameters(["values"], (all) => {
        variables.forEach((variable, at) => file.names.alias(variable, `${all}[${quote(names[at] ?? "")}]`));
        if (inputs.some(({ value }) => containsSdkObject(value.type))) {
          const fields = names.map((name, at) => `${quote(name)}: ${values[at]}`);
          return then(`${file.helpers.use("to_output")}(${printList(["{", "}"], fields, STYLE)})`, all);
        }
        const keywords = names.map((name, at) => `${name}=${values[at]}`);
        return then(this.call(`${file.pulumi}.Output.all`, keywords), all);
      });
    });
  }
}
