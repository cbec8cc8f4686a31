// Prints the nodes of a program, as a module or as a component class.
import { quote, snake } from "@purlin/codegen-core";
import {
  claimHelperVariables,
  withComments,
  configKey,
  printList,
  printComments,
  printDescription,
  indentCode,
  joinStatements,
} from "@purlin/codegen-core/program";
import { descendantsOf, type Expression, hasParts, type Node, type NodeOf, type Variable } from "@purlin/pcl";
import { containsSdkObject } from "./builtins.js";
import { separatedNodes } from "./complexity.js";
import { Printer } from "./expressions.js";
import { outputNames, type ProgramFile, STYLE } from "./file.js";
import { ATOM, OR } from "./precedence.js";
import { nameOf, printResource } from "./resources.js";
import { annotation, capturedVariables, primitiveName } from "./types.js";

class Statements {
  readonly printer: Printer;
  readonly #configs: ReadonlyMap<string | undefined, string>;
  readonly #resolvers: ReadonlyMap<Variable, string>;
  readonly #separated: ReadonlySet<Node>;
  readonly #captured: ReadonlySet<Variable>;

  constructor(readonly file: ProgramFile) {
    this.#separated = separatedNodes(file.program);
    this.#captured = capturedVariables(file.program, this.#separated);
    this.printer = new Printer(file);
    const { names, program } = file;
    for (const node of program.nodes) if ("variable" in node && node.kind !== "config") names.declare(node.variable);
    ({ configs: this.#configs, resolvers: this.#resolvers } = claimHelperVariables(file, "resolve_"));
  }

  all(output: (node: NodeOf<"output">) => string): string {
    const { file } = this;
    const readers = [...this.#configs].map(
      ([namespace, name]) => `${name} = ${file.pulumi}.Config(${namespace ? quote(namespace) : ""})`,
    );
    const statements = file.program.nodes.map((node) => {
      const code = node.kind === "output" ? output(node) : this.#statement(node);
      return code
        ? file.request.mark(node.range, withComments({ ...node, code }, STYLE))
        : printComments([...(node.leading ?? []), ...(node.trailing ?? [])], STYLE).join("\n");
    });
    return joinStatements([...readers, ...statements, printComments(file.program.dangling, STYLE).join("\n")]);
  }

  /** Prints the statement that uses the value `code`, after the function that computes it if it needs one. */
  compute(
    node: NodeOf<"local" | "resource" | "component" | "output">,
    code: string,
    use: (value: string) => string,
  ): string {
    if (!this.#separated.has(node)) return use(code);
    const name = this.file.names.claim(`make_${node.kind === "output" ? node.logicalName : node.variable.name}`);
    return `def ${name}():\n${indentCode(`return ${code}`, STYLE.unit)}\n\n${use(`${name}()`)}`;
  }

  #statement(node: Exclude<Node, { kind: "output" }>): string {
    const { printer, file } = this;
    if (node.kind === "requireVersion") return `${file.pulumi}.require_pulumi_version(${printer.text(node.value)})`;
    if (node.kind === "resolve")
      return `${this.#resolvers.get(node.deferred)}(${file.pulumi}.Output.from_input(${printer.text(node.value)}))`;
    const name = file.names.of(node.variable);
    switch (node.kind) {
      case "config":
        return this.#config(node, name).join("\n");
      case "local":
        return this.compute(node, printer.text(node.value), (value) => `${name} = ${value}`);
      case "deferred":
        return `${name}, ${this.#resolvers.get(node.variable)} = ${file.pulumi}.deferred_output()`;
      case "hook":
        return `${name} = ${this.#hook(node)}`;
      default:
        return this.compute(node, printResource(node, printer), (value) => `${name} = ${value}`);
    }
  }

  #config(node: NodeOf<"config">, name: string): string[] {
    const { file, printer } = this;
    const { namespace, key } = configKey(node);
    const primitive = primitiveName(node.type);
    const kind = primitive === "str" ? "" : `_${primitive ?? "object"}`;
    const read = `${this.#configs.get(namespace)}.${node.isOptional ? "get" : "require"}${node.isSecret ? "_secret" : ""}${kind}(${quote(key)})`;
    const isWrapped = node.variable.type.kind === "output" && (file.isComponent || node.isOptional);
    const lines = file.isComponent ? [] : describe(node);
    const fallback = node.default && printer.text(node.default, OR);
    const keepsName = !fallback || node.type.kind === "dynamic" || !this.#captured.has(node.variable);
    if (file.isComponent && !isWrapped && keepsName)
      return fallback ? [`if ${name} is None:`, indentCode(`${name} = ${fallback}`, STYLE.unit)] : [];
    // Any other variable is assigned once, because inside a lambda a checker would see the types of all assignments.
    const own = file.isComponent
      ? file.names.alias(node.variable, file.names.claim(`${name}_${isWrapped ? "output" : "or_default"}`))
      : name;
    const given = file.isComponent ? name : read;
    const filled = !node.default
      ? given
      : isConstant(node.default)
        ? printer.call(file.helpers.use("first_given"), [given, fallback ?? ""])
        : `${fallback} if ${given} is None else ${printer.untyped(given)}`;
    if (!isWrapped) {
      const isObject = !primitive && !node.default && !node.isSecret && node.isOptional;
      return [...lines, `${own} = ${isObject ? printer.untyped(filled) : filled}`];
    }
    if (hasParts(node.variable.type)) {
      const secrecy = node.isSecret ? ["is_secret=True"] : [];
      return [...lines, `${own} = ${printer.call(file.helpers.use("with_parts"), [filled, ...secrecy])}`];
    }
    const output = printer.call(file.helpers.use("to_output"), [filled]);
    return [...lines, `${own} = ${node.isSecret ? `${file.pulumi}.Output.secret(${output})` : output}`];
  }

  #hook(node: NodeOf<"hook">): string {
    const { file, printer } = this;
    file.hookArguments.add(node.args);
    const run = `${file.module("subprocess")}.run`;
    const callback = file.names.withParameters([node.args], (args) =>
      printer.lambda(
        [args],
        [],
        () =>
          `${run}(${printer.text(node.command)}${node.on === "error" ? ").returncode == 0" : ").check_returncode()"}`,
      ),
    );
    const options = (["onDryRun", "ignoreErrors"] as const).flatMap((name) =>
      node[name] ? `${snake(name)}=${printer.text(node[name], OR)}` : [],
    );
    const opts = options.length > 0 ? [printer.call(`${file.pulumi}.ResourceHookOptions`, options)] : [];
    return printer.call(`${file.pulumi}.${node.on === "error" ? "ErrorHook" : "ResourceHook"}`, [
      nameOf(node.logicalName, printer),
      callback,
      ...opts,
    ]);
  }
}

/** Whether a value can be computed although it is not needed. */
function isConstant(value: Expression): boolean {
  return descendantsOf(value).every(({ kind }) => ["literal", "tuple", "object", "reference"].includes(kind));
}

function describe({ description }: NodeOf<"config">): string[] {
  return printDescription(description, STYLE);
}

export function printRoot(file: ProgramFile): string {
  const statements = new Statements(file);
  const { printer } = statements;
  return statements.all((node) => {
    const { logicalName, value } = node;
    const code = printer.text(value);
    const whole =
      value.type.kind === "output" ? printer.text(value, ATOM) : `${file.pulumi}.Output.from_input(${code})`;
    const exported = containsSdkObject(value.type) ? `${whole}.apply(${file.helpers.use("by_wire_names")})` : code;
    return statements.compute(node, exported, (it) => `${file.pulumi}.export(${quote(logicalName)}, ${it})`);
  });
}

export function printComponent(file: ProgramFile): string {
  const statements = new Statements(file);
  const { program, pulumi, names } = file;
  const { printer } = statements;
  const attribute = outputNames(program);
  const configs = program.nodes.filter((node) => node.kind === "config");
  const optional = (type: string): string => `${file.module("typing")}.Optional[${type}] = None`;
  const parameters = configs.map((node) => {
    const isInput = node.variable.type.kind === "output";
    const plain = annotation(node.type, file, isInput);
    const isAny = plain === "typing.Any";
    // An optional argument also takes an output whose value is None.
    const type = isInput && node.isOptional && !isAny ? plain.replace(/\[(.*)\]$/, "[typing.Optional[$1]]") : plain;
    const declared = !node.isOptional ? type : isAny || isInput ? `${type} = None` : optional(type);
    return {
      code: [...describe(node), `${names.of(node.variable)}: ${declared}`].join("\n"),
    };
  });
  const record = (fields: readonly (readonly [string, string])[]): string =>
    printList(
      ["{", "}"],
      fields.map(([name, code]) => `${quote(name)}: ${code}`),
      STYLE,
    );
  const registered = record(configs.filter((it) => it.isRecorded).map((it) => [it.logicalName, names.of(it.variable)]));
  const body = statements.all((node) => {
    const { logicalName, value, isPlain } = node;
    const code = isPlain || value.type.kind === "output" ? printer.text(value) : printer.output(value);
    return statements.compute(node, code, (it) => `self.${attribute(logicalName)} = ${it}`);
  });
  const results = record(
    program.nodes.flatMap((it) =>
      it.kind === "output" ? [[it.logicalName, `self.${attribute(it.logicalName)}`] as const] : [],
    ),
  );
  const head = printer.call("def __init__", [
    "self",
    "resource_name: str",
    "*",
    ...parameters,
    `opts: ${optional(`${pulumi}.ResourceOptions`)}`,
  ]);
  const start = printer.call("super().__init__", [
    quote(`components:index:${program.name}`),
    "resource_name",
    registered,
    "opts",
  ]);
  const inside = [start, body, file.request.mark(undefined, `self.register_outputs(${results})`)]
    .filter(Boolean)
    .join("\n\n");
  return `class ${file.className(program)}(${pulumi}.ComponentResource):\n${indentCode(`${head} -> None:\n${indentCode(inside, STYLE.unit)}`, STYLE.unit)}`;
}
