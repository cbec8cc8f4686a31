import { literal, quote } from "@purlin/codegen-core";
import {
  type Code,
  printList,
  interpolationOf,
  memberChainOf,
  type Fragment,
  parenthesize,
  splitText,
} from "@purlin/codegen-core/program";
import {
  bare,
  containsOutput,
  elementOf,
  type Expression,
  type ExpressionOf,
  hasParts,
  type Input,
  primitiveOf,
  resolved,
  type Type,
  type Variable,
} from "@purlin/pcl";
import { access, key } from "../file.js";
import { enumMembers } from "../layout.js";
import { methodsOf } from "../resource.js";
import { printBuiltin } from "./builtins.js";
import { outputNames, type ProgramFile, STYLE } from "./file.js";
import { Inference } from "./inference.js";
import { ATOM, CAST, LEVELS, LOOSEST, UNARY } from "./precedence.js";
import { annotationOf, hasMixedElements, isCast, shortTypeOf, typeOf } from "./types.js";

/** The members of `Output` itself. A property with one of these names has to be read with `apply`. */
const OUTPUT_MEMBERS =
  /^(apply|get|isKnown|isSecret|promise|resources|allResources|then|toString|toJSON|length|constructor|__.*)$/;
const MAX_TYPED_ALL_ARGS = 8;
const MAX_TEMPLATE_WIDTH = 100;

/** Whether TypeScript would not infer the type of an output, which is then stated. */
function isLooseOutput(node: Expression): boolean {
  if (node.type.kind !== "output") return false;
  if (node.kind === "part") return true;
  if (node.kind === "builtin") return node.name === "try";
  if (node.kind === "output") return !node.target && !primitiveOf(node.value.type);
  return node.kind === "conditional" && !node.target;
}

export class Printer {
  readonly #inference: Inference;

  constructor(readonly file: ProgramFile) {
    this.#inference = new Inference(file.program);
  }

  text(node: Expression, minLevel = LOOSEST): string {
    const code: Code = isLooseOutput(node) ? [this.output(node, resolved(node.type)), ATOM] : this.#code(node);
    return parenthesize(isCast(node) ? [`${parenthesize(code, CAST + 1)} as any`, 1] : code, minLevel);
  }

  /** Prints a value as an output of `element`, or of the type that the context has. */
  output(node: Expression, element?: Type): string {
    if (hasParts(node.type)) return `${this.file.helpers.use("withParts")}(${this.input(node)})`;
    const type = element ? `<${shortTypeOf(element, this.file)}>` : "";
    return `${this.file.helpers.use("toOutput")}${type}(${this.input(node)})`;
  }

  /** Prints a value for a place that accepts it whether it is an output or not, and whatever its type is. */
  input(node: Expression, minLevel = LOOSEST): string {
    if (node.kind === "output" || node.kind === "part") return this.input(node.value, minLevel);
    if (node.kind === "conditional" && node.type.kind === "output") {
      const branches = [node.whenTrue, node.whenFalse].map((branch) => this.input(branch, 1));
      return parenthesize([`${this.text(node.condition, 2)} ? ${branches.join(" : ")}`, 1], minLevel);
    }
    return isLooseOutput(node) ? parenthesize(this.#code(node), minLevel) : this.text(node, minLevel);
  }

  /** Prints a value for a place whose declared type may have outputs inside. An output of `any` would not fit there. */
  declared(node: Expression): string {
    return containsOutput(node.type) && !isCast(node) ? `${this.text(node, CAST + 1)} as any` : this.text(node);
  }

  /** Prints an output that `apply` is called on. */
  awaited(node: Expression): string {
    if (!this.#inference.mayBeAny(node)) return this.text(node, ATOM);
    return `(${this.text(node, CAST + 1)} as ${this.file.pulumi}.Output<any>)`;
  }

  /** Prints an `apply` that waits only for the keys of `source`. `result` is its type, or that of its value as code. */
  applyToParts(source: Expression, variable: Variable, result: Type | string, body: () => string): string {
    const { file } = this;
    const given = this.input(source);
    const held = bare(variable.type);
    const declared = held.kind === "list" || held.kind === "map" ? `: ${annotationOf(held, file)}` : "";
    const type = typeof result === "string" ? result : hasParts(result) ? "any" : shortTypeOf(resolved(result), file);
    const work = file.names.withParameters([variable], (name) => this.arrow(name + declared, body));
    return `${file.helpers.use("applyToParts")}${type === "any" ? "" : `<${type}>`}(${given}, ${work})`;
  }

  /** Prints an expression that a method is called on. */
  receiver(node: Expression): string {
    const { type } = node;
    if (type.kind === "union" || (node.kind === "literal" && typeof node.value === "number"))
      return `(${this.text(node, CAST + 1)} as any)`;
    return node.kind === "tuple" && node.items.length === 0 ? "([] as any[])" : this.text(node, ATOM);
  }

  arrow(parameters: string, body: () => string): string {
    const text = this.file.inFunction(body);
    return `(${parameters}) => ${text.startsWith("{") ? `(${text})` : text}`;
  }

  record(fields: readonly Fragment[], options: Parameters<typeof printList>[3] = {}): string {
    return printList(["{", "}"], fields, STYLE, { padding: " ", ...options });
  }

  field(name: string, code: string): string {
    return key(name) === code && !/^(true|false|null|undefined|this|".*)$/.test(code) ? code : `${key(name)}: ${code}`;
  }

  inputs(inputs: readonly Input[]): Fragment[] {
    return inputs.map((input) => ({ ...input, code: this.field(input.name, this.text(input.value)) }));
  }

  /** Calls `work` with the array to iterate over and the parameter list of the callback. */
  loop(
    over: "list" | "map",
    collection: string,
    [key, value]: readonly [Variable | undefined, Variable],
    work: (source: string, parameters: string) => string,
  ): string {
    return this.file.names.withParameters(key ? [value, key] : [value], (item, position) =>
      over === "list"
        ? work(collection, position ? `${item}, ${position}` : item)
        : work(`${this.file.helpers.use("sortedEntries")}(${collection})`, `[${position ?? ""}, ${item}]`),
    );
  }

  /**
   * Prints a collection to loop over. Mixed elements are cast to `any`, as the union that TypeScript infers is
   * unusable.
   */
  iterable(node: Expression, over?: "list"): string {
    const { type } = node;
    const isList = over === "list" || type.kind === "list" || type.kind === "tuple";
    const isMixed = (type.kind === "tuple" || type.kind === "object") && hasMixedElements(type);
    if (!isMixed && !(isList && (type.kind === "dynamic" || this.#inference.mayBeAny(node))))
      return isList ? this.receiver(node) : this.text(node);
    const code = isCast(node) && !node.target ? parenthesize(this.#code(node), CAST + 1) : this.text(node, CAST + 1);
    return `(${code} as ${isList ? "any[]" : "Record<string, any>"})`;
  }

  /** Prints a value that is indexed by a computed key. An object is cast to a `Record`. */
  asMap(node: Expression): string {
    if (node.type.kind !== "object") return this.text(node, ATOM);
    return `(${this.text(node, CAST + 1)} as Record<string, ${typeOf(elementOf(node.type), this.file)}>)`;
  }

  template(parts: readonly (Expression | string)[]): string {
    return `\`${this.#templateParts(parts).join("")}\``;
  }

  #templateParts(parts: readonly (Expression | string)[]): string[] {
    return parts.flatMap((node) => {
      if (typeof node === "string") return node;
      if (node.kind === "literal")
        return splitText(String(node.value)).map((text) =>
          quote(text)
            .slice(1, -1)
            .replace(/\\.|[`$]/g, (it) => (it === '\\"' ? '"' : it.length === 1 ? `\\${it}` : it)),
        );
      return `\${${this.text(node.kind === "convert" && primitiveOf(node.type) === "string" ? node.value : node)}}`;
    });
  }

  #code(node: Expression): Code {
    const { file } = this;
    switch (node.kind) {
      case "literal":
        return this.#literal(node);
      case "template":
        return this.#text(node.parts);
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
      case "object": {
        const fields = node.entries.map((entry) => {
          const { key: name } = entry;
          const value = this.text(entry.value);
          return {
            ...entry,
            code: name.kind === "literal" ? this.field(String(name.value), value) : `[${this.text(name)}]: ${value}`,
          };
        });
        return [this.record(fields, node), ATOM];
      }
      case "reference":
        return [file.names.of(node.variable), ATOM];
      case "member": {
        const { type } = node.source;
        const name = type.kind === "component" ? outputNames(type.program)(node.name) : node.name;
        return [access(this.text(node.source, ATOM), name, type.kind === "optional"), ATOM];
      }
      case "index":
        return [this.#index(node), ATOM];
      case "nonNull":
        return [`${this.text(node.value, ATOM)}!`, ATOM];
      case "unary":
        return [node.operator + this.text(node.operand, node.operator === "-" ? ATOM : UNARY), UNARY];
      case "binary":
        return this.#binary(node);
      case "conditional":
        return this.#conditional(node);
      case "for":
        return [this.#for(node), ATOM];
      case "builtin":
        return printBuiltin(node, this);
      case "invoke":
        return [this.#invoke(node), ATOM];
      case "exists":
        return [this.#exists(node), ATOM];
      case "call":
        return this.#call(node);
      case "convert": {
        const kind = primitiveOf(node.type);
        return [
          `${kind === "string" ? "String" : file.helpers.use(kind === "bool" ? "toBool" : "toNumber")}(${this.text(node.value)})`,
          ATOM,
        ];
      }
      case "part":
      case "output":
        if (hasParts(node.type)) return [this.output(node), ATOM];
        return [`${file.pulumi}.output(${this.text(node.value)})`, ATOM];
      case "recover": {
        const value = this.text(node.value);
        const recovery = file.names.withParameters([node.error], (error) => {
          file.names.alias(node.error, `String(${error})`);
          return this.arrow(error, () => this.text(node.recovery));
        });
        return [`${file.pulumi}.recover(${value}, ${recovery})`, ATOM];
      }
      case "apply":
        return [this.#apply(node), ATOM];
    }
  }

  #conditional({ condition, whenTrue, whenFalse, type, target }: ExpressionOf<"conditional">): Code {
    const branches = [whenTrue, whenFalse].map((it) => (target && it.type.kind === "null" ? { ...it, target } : it));
    const code = `${this.text(condition, 2)} ? ${branches.map((it) => this.text(it, 1)).join(" : ")}`;
    const hasNull = !target && primitiveOf(bare(type)) && branches.some((it) => it.type.kind === "null");
    return [hasNull ? `(${code}) as ${typeOf(type, this.file)}` : code, 1];
  }

  #literal({ value, target }: ExpressionOf<"literal">): Code {
    if (value === null)
      return [
        target && target.kind !== "dynamic" ? "undefined as any" : "null",
        target && target.kind !== "dynamic" ? 1 : ATOM,
      ];
    const schema = target?.kind === "enum" && this.file.hasSdk(target.schema.package) ? target.schema : undefined;
    const named = schema?.values.find((each) => each.value === value);
    if (schema && named) return [`${this.file.member(schema)}.${enumMembers(schema)(named)}`, ATOM];
    const parts = typeof value === "string" ? splitText(value) : [];
    if (parts.length > 1) return [parts.map(quote).join(" + "), LEVELS["+"]];
    return [literal(value), typeof value === "number" && value < 0 ? UNARY : ATOM];
  }

  /** Prints a template. A formatter cannot break one, so a long one is printed as a sum of its parts. */
  #text(parts: readonly Expression[]): Code {
    const printed = this.#templateParts(parts);
    const whole = `\`${printed.join("")}\``;
    if (whole.length <= MAX_TEMPLATE_WIDTH) return [whole, ATOM];
    const terms: string[] = [];
    let open = "";
    const close = (): void => {
      if (open) terms.push(`\`${open}\``);
      open = "";
    };
    for (const part of printed) {
      if (open.length + part.length > MAX_TEMPLATE_WIDTH || open.endsWith("\\n")) close();
      if (part.length > MAX_TEMPLATE_WIDTH && part.startsWith("${")) terms.push(`String(${part.slice(2, -1)})`);
      else open += part;
    }
    close();
    return [terms.join(" + "), LEVELS["+"]];
  }

  #index({ source, key: position, isChecked }: ExpressionOf<"index">): string {
    if (isChecked) return `${this.file.helpers.use("at")}(${this.text(source)}, ${this.text(position)})`;
    const from = source.type.kind === "object" ? this.asMap(source) : this.receiver(source);
    const isName = position.kind === "literal" && typeof position.value === "string" && source.type.kind === "dynamic";
    return isName ? access(from, String(position.value)) : `${from}[${this.text(position)}]`;
  }

  #binary({ operator, left, right }: ExpressionOf<"binary">): Code {
    const level = LEVELS[operator];
    const a = this.text(left, level);
    const b = this.text(right, level + 1);
    if (operator !== "==" && operator !== "!=") return [`${a} ${operator} ${b}`, level];
    // TypeScript rejects any comparison with a literal of an object or an array.
    const isWritten = left.kind === "tuple" || left.kind === "object";
    if (right.type.kind === "null") return [`${isWritten ? `(${a} as unknown)` : a} ${operator} null`, level];
    const kinds = [left, right].map(({ type }) => primitiveOf(type.kind === "optional" ? type.element : type));
    if (!kinds.some(Boolean))
      return [
        `${operator === "!=" ? "!" : ""}${this.file.standard("util")}.isDeepStrictEqual(${this.text(left)}, ${this.text(right)})`,
        UNARY,
      ];
    // TypeScript rejects a comparison of literal types that cannot be equal, so one side is cast to `unknown`.
    const isNarrow = (node: Expression): boolean =>
      ["literal", "conditional"].includes(node.kind) ||
      node.type.kind === "enum" ||
      (node.kind === "reference" && node.variable.kind === "local");
    const isWidened = !kinds.every(Boolean)
      ? ![left, right].some(({ type }) => type.kind === "dynamic")
      : isNarrow(left) && isNarrow(right);
    return [`${isWidened ? `(${this.text(left, CAST + 1)} as unknown)` : a} ${operator}= ${b}`, level];
  }

  #for(node: ExpressionOf<"for">): string {
    const { key: name, condition, keyVariable, over } = node;
    const items = this.loop(
      over,
      this.iterable(node.collection),
      [keyVariable, node.valueVariable],
      (source, parameters) => {
        const value = (): string => (name ? `[${this.text(name)}, ${this.text(node.value)}]` : this.text(node.value));
        // `filter` followed by `map` would renumber the items.
        if (condition && keyVariable && over === "list")
          return `${source}.flatMap(${this.arrow(parameters, () => `${this.text(condition, 2)} ? [${value()}] : []`)})`;
        const kept = condition ? `${source}.filter(${this.arrow(parameters, () => this.text(condition))})` : source;
        const isSame =
          !name && over === "list" && node.value.kind === "reference" && node.value.variable === node.valueVariable;
        return isSame ? kept : `${kept}.map(${this.arrow(parameters, value)})`;
      },
    );
    return !name ? items : `${node.groups ? this.file.helpers.use("grouped") : "Object.fromEntries"}(${items})`;
  }

  #settings(options: ExpressionOf<"invoke">["options"]): { code: string }[] {
    const settings = Object.entries(options).map(([name, value]) => ({
      code: this.field(name, this.text(value as Expression)),
    }));
    if (this.file.isComponent && !options.parent) settings.unshift({ code: "parent: this" });
    return settings;
  }

  #exists({ resource, id, args, options }: ExpressionOf<"exists">): string {
    const settings = this.#settings(options);
    const given = [
      this.text(id),
      ...(resource.state && args.length + settings.length > 0 ? [this.record(this.inputs(args))] : []),
      ...(settings.length > 0 ? [this.record(settings)] : []),
    ];
    return `${this.file.member(resource)}.exists(${given.join(", ")})`;
  }

  #invoke({ function: called, args, options }: ExpressionOf<"invoke">): string {
    const settings = this.#settings(options);
    const given = called.isPositional
      ? called.inputs
          .map(({ name }) => args.find((it) => it.name === name))
          .map((it) => (it ? this.text(it.value) : "undefined"))
      : called.inputs.slice(0, 1).map(() => this.record(this.inputs(args)));
    if (settings.length > 0) given.push(this.record(settings));
    while (given.at(-1) === "undefined") given.pop();
    return `${this.file.member(called)}Output(${given.join(", ")})`;
  }

  #call({ self, function: called, args, range }: ExpressionOf<"call">): Code {
    const methods = self.type.kind === "resource" && self.type.schema ? methodsOf(self.type.schema) : [];
    const name = methods.find((method) => method.called === called)?.name;
    const code = `${this.text(self, ATOM)}.${name}(${args.length > 0 ? this.record(this.inputs(args)) : ""})`;
    const [only, second] = called.outputs ?? [];
    const isLifted = only && !second && called.package.options("nodejs").liftSingleValueMethodReturns === true;
    if (!called.isPlain) return [isLifted ? `${code}.apply((value) => ({ ${key(only.name)}: value }))` : code, ATOM];
    if (!this.file.mayAwait)
      this.file.request.refuse(range, "TypeScript can call a plain method only at the top of the root program");
    this.file.hasAwaited = true;
    return isLifted ? [`({ ${key(only.name)}: await ${code} })`, ATOM] : [`await ${code}`, UNARY];
  }

  #apply(node: ExpressionOf<"apply">): string {
    const { inputs, body } = node;
    const { file } = this;
    const [first] = inputs;
    if (first?.isShallow) return this.applyToParts(first.value, first.variable, node.type, () => this.input(body));
    const parts = interpolationOf(node);
    const chain = memberChainOf(node);
    if (parts) {
      const template = this.template(parts);
      if (template.length <= MAX_TEMPLATE_WIDTH) return `${file.pulumi}.interpolate${template}`;
    }
    const values = inputs.map(({ value }) => (inputs.length > 1 ? this.text(value) : this.awaited(value)));
    // An output of `any` has no properties of its value.
    const isTyped = inputs.every(({ value }) => !this.#inference.mayBeAny(value, chain?.length));
    if (isTyped && chain?.every(({ name }) => !OUTPUT_MEMBERS.test(name)))
      return chain.reduce((code, { name }) => access(code, name), values[0] ?? "");
    return file.names.withParameters(
      inputs.map(({ variable }) => variable),
      (...names) => {
        const then = (source: string, parameters: string): string =>
          hasParts(node.type)
            ? `${file.helpers.use("applyKeepingParts")}(${source}, ${this.arrow(parameters, () => this.input(body))})`
            : `${source}.apply(${this.arrow(parameters, () => this.text(body))})`;
        if (names.length === 1) return then(values.join(""), names.join(""));
        if (names.length <= MAX_TYPED_ALL_ARGS)
          return then(`${file.pulumi}.all(${printList(["[", "]"], values, STYLE)})`, `[${names.join(", ")}]`);
        const fields = names.map((name, at) => ({ code: this.field(name, values[at] ?? "") }));
        return then(`${file.pulumi}.output(${this.record(fields)})`, `{ ${names.join(", ")} }`);
      },
    );
  }
}
