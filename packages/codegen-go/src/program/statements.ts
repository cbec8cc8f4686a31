// Prints the nodes of a program, as `main` or as a component's constructor.
import { quote } from "@purlin/codegen-core";
import {
  withComments,
  configKey,
  printComments,
  printDescription,
  joinStatements,
  usedVariables,
} from "@purlin/codegen-core/program";
import type { Node, NodeOf, Variable } from "@purlin/pcl";
import { aligned } from "../syntax.js";
import { CORE_MODULE } from "../versions.js";
import { argumentType, printConfig } from "./config.js";
import { atom, convert } from "./convert.js";
import { ExpressionPrinter } from "./expressions.js";
import { argumentFieldNames, outputFieldNames, type ProgramFile } from "./file.js";
import { hookType } from "./options.js";
import type { Printer } from "./printer.js";
import { withErrorCheck, nameOf, printResource } from "./resources.js";
import { block, composite, STYLE } from "./syntax.js";
import { ANY, listOf, mapOf, STRING } from "./types.js";

class Statements {
  readonly printer: Printer;
  readonly #used: ReadonlySet<Variable>;
  readonly #readers = new Map<string | undefined, string>();
  readonly #resolvers = new Map<Variable, string>();
  readonly #failure: string;

  constructor(readonly file: ProgramFile) {
    this.printer = new ExpressionPrinter(file);
    this.#used = usedVariables(file.program);
    this.#failure = file.isComponent ? "return nil, err" : "return err";
    // Imports are named first, so that in a clash the variable is renamed.
    for (const node of file.program.nodes) if (node.kind === "resource") file.named(node.schema);
    for (const node of file.program.nodes) if ("variable" in node) file.names.declare(node.variable);
  }

  all(output: (node: NodeOf<"output">) => string): string {
    const { file } = this;
    const statements = file.program.nodes.map((node) =>
      file.shared.request.mark(
        node.range,
        withComments({ ...node, code: node.kind === "output" ? output(node) : this.#statement(node) }, STYLE),
      ),
    );
    const create = (): string => `${file.use(`${CORE_MODULE}/go/pulumi/config`, "config")}.New`;
    const readers = [...this.#readers].map(
      ([namespace = "", name]) => `${name} := ${create()}(ctx, ${quote(namespace)})`,
    );
    return joinStatements([...readers, ...statements, printComments(file.program.dangling, STYLE).join("\n")]);
  }

  #statement(node: Exclude<Node, { kind: "output" }>): string {
    const { printer, file } = this;
    if (node.kind === "requireVersion")
      return block(`if err := ctx.RequirePulumiVersion(${printer.string(node.value)}); err != nil`, this.#failure);
    if (node.kind === "resolve")
      return `${this.#resolvers.get(node.deferred)}(${printer.to(node.value, printer.types.outputOf(ANY)).code})`;
    const name = file.names.of(node.variable);
    const isUsed = this.#used.has(node.variable);
    const unread = isUsed ? "" : `\n_ = ${name}`;
    switch (node.kind) {
      case "config":
        return [
          ...(file.isComponent ? [] : describe(node)),
          printConfig(node, printer, name, file.isComponent ? "" : this.#reader(node)) + unread,
        ].join("\n");
      case "local": {
        const { code, type } = printer.value(node.value);
        printer.declare(node.variable, type);
        return `${type.kind === "any" ? `var ${name} any =` : `${name} :=`} ${code}${unread}`;
      }
      case "deferred": {
        const resolver = file.names.claim(`resolve-${node.variable.name}`);
        const type = printer.types.outputOf(ANY);
        this.#resolvers.set(node.variable, resolver);
        printer.declare(node.variable, type);
        file.names.alias(node.variable, `${type.name}(${name})`);
        return `${name}, ${resolver} := ${file.core("DeferredOutput")}[any](ctx.Context())`;
      }
      case "hook":
        return withErrorCheck(isUsed ? name : undefined, this.#hook(node), this.#failure);
      default:
        return printResource(node, printer, isUsed ? name : undefined, this.#failure);
    }
  }

  #reader(node: NodeOf<"config">): string {
    const { namespace } = configKey(node);
    const name = this.#readers.get(namespace) ?? this.file.names.claim(namespace ? `${namespace}Cfg` : "cfg");
    this.#readers.set(namespace, name);
    return name;
  }

  #hook(node: NodeOf<"hook">): string {
    const { file, printer } = this;
    const isError = node.on === "error";
    printer.declare(node.variable, hookType(isError, printer));
    printer.declare(node.args, mapOf(ANY));
    file.names.alias(node.args, `${file.helper("hookArguments")}(raw)`);
    const run = `${file.helper("run")}(${printer.to(node.command, listOf(STRING)).code})`;
    const name = nameOf(node.logicalName, printer);
    if (isError)
      return `ctx.RegisterErrorHook(${name}, ${block(`func(raw *${file.core("ErrorHookArgs")}) (bool, error)`, `return ${run} == nil, nil`)})`;
    const given = [
      ["OnDryRun", node.onDryRun],
      ["IgnoreErrors", node.ignoreErrors],
    ] as const;
    const options = given.flatMap(([key, value]) => (value ? { key, code: printer.condition(value) } : []));
    const last = options.length > 0 ? `&${composite(file.core("ResourceHookOptions"), options)}` : "nil";
    return `ctx.RegisterResourceHook(${name}, ${block(`func(raw *${file.core("ResourceHookArgs")}) error`, `return ${run}`)}, ${last})`;
  }
}

function describe({ description }: NodeOf<"config">): string[] {
  return printDescription(description, STYLE);
}

export function printRoot(file: ProgramFile): string {
  const statements = new Statements(file);
  const body = statements.all(
    ({ logicalName, value }) => `ctx.Export(${quote(logicalName)}, ${statements.printer.inputs.untyped(value)})`,
  );
  return block(
    "func main()",
    `${file.core("Run")}(${block(`func(ctx *${file.core("Context")}) error`, body, "return nil")})`,
  );
}

export function printComponent(file: ProgramFile): string {
  const statements = new Statements(file);
  const { printer } = statements;
  const { program } = file;
  const { types, inputs } = printer;
  const name = file.className(program);
  const argument = argumentFieldNames(program);
  const field = outputFieldNames(program);
  const configs = program.nodes.filter((node) => node.kind === "config");
  const outputs = program.nodes.filter((node) => node.kind === "output");
  const registered = configs
    .filter(({ isRecorded }) => isRecorded)
    .map((node) => {
      const given = atom(`args.${argument(node.logicalName)}`, argumentType(node, printer));
      return {
        key: quote(node.logicalName),
        code: given.type.kind === "opaque" ? given.code : inputs.fromValue(given),
      };
    });
  const body = statements.all(
    ({ logicalName, value, isPlain }) =>
      `component.${field(logicalName)} = ${convert(file, printer.value(value), types.exported(value.type, isPlain)).code}`,
  );
  const results = outputs.map(({ logicalName, value, isPlain }) => {
    const held = atom(`component.${field(logicalName)}`, types.exported(value.type, isPlain));
    return { key: quote(logicalName), code: isPlain ? inputs.fromValue(held) : held.code };
  });
  const checkedCall = (call: string): string => block(`if err := ${call}; err != nil`, "return nil, err");
  return [
    block(
      `type ${name}Args struct`,
      ...aligned(
        configs.map((node) => ({
          comment: describe(node),
          cells: [argument(node.logicalName), argumentType(node, printer).name],
        })),
      ),
    ),
    block(
      `type ${name} struct`,
      file.core("ResourceState"),
      ...aligned(
        outputs.map(({ logicalName, value, isPlain }) => ({
          comment: [],
          cells: [field(logicalName), types.exported(value.type, isPlain).name],
        })),
      ),
    ),
    block(
      `func New${name}(ctx *${file.core("Context")}, name string, args *${name}Args, opts ...${file.core("ResourceOption")}) (*${name}, error)`,
      joinStatements([
        `component := &${name}{}`,
        checkedCall(
          `ctx.RegisterComponentResourceV2(${quote(`components:index:${program.name}`)}, name, ${composite(file.core("Map"), registered)}, component, opts...)`,
        ),
        body,
        file.shared.request.mark(
          undefined,
          checkedCall(`ctx.RegisterResourceOutputs(component, ${composite(file.core("Map"), results)})`),
        ),
        "return component, nil",
      ]),
    ),
  ].join("\n\n");
}
