// Prints the nodes of a program, as a module or as a component class.
import { quote } from "@purlin/codegen-core";
import {
  claimHelperVariables,
  withComments,
  configKey,
  printComments,
  printDescription,
  indentCode,
  joinStatements,
} from "@purlin/codegen-core/program";
import { bare, hasParts, type Node, type NodeOf, primitiveOf, resolved, type Variable } from "@purlin/pcl";
import { access, key } from "../file.js";
import { KEYWORDS } from "../layout.js";
import { Printer } from "./expressions.js";
import { outputNames, type ProgramFile, STYLE } from "./file.js";
import { nameOf, printResource } from "./resources.js";
import { annotationOf, inputTypeOf, needsAnnotation, typeOf } from "./types.js";

const indented = (code: string): string => indentCode(code, STYLE.unit);
const braces = (opening: string, body: string): string =>
  body ? `${opening} {\n${indented(body)}\n}` : `${opening} {}`;

class Statements {
  readonly printer: Printer;
  readonly #configs: ReadonlyMap<string | undefined, string>;
  readonly #resolvers: ReadonlyMap<Variable, string>;

  constructor(readonly file: ProgramFile) {
    this.printer = new Printer(file);
    const { names, program } = file;
    for (const node of program.nodes) if ("variable" in node) names.declare(node.variable);
    ({ configs: this.#configs, resolvers: this.#resolvers } = claimHelperVariables(file, "resolve-"));
  }

  all(output: (node: NodeOf<"output">) => string): string {
    const { file } = this;
    const readers = [...this.#configs].map(
      ([namespace, name]) => `const ${name} = new ${file.pulumi}.Config(${namespace ? quote(namespace) : ""});`,
    );
    const statements = file.program.nodes.map((node) => {
      const code = node.kind === "output" ? output(node) : this.#statement(node);
      return file.request.mark(node.range, code && withComments({ ...node, code }, STYLE));
    });
    return joinStatements([...readers, ...statements, printComments(file.program.dangling, STYLE).join("\n")]);
  }

  #statement(node: Exclude<Node, { kind: "output" }>): string {
    const { printer, file } = this;
    if (node.kind === "requireVersion") return `${file.pulumi}.requirePulumiVersion(${printer.text(node.value)});`;
    if (node.kind === "resolve")
      return `${this.#resolvers.get(node.deferred)}(${file.pulumi}.output(${printer.text(node.value)}));`;
    const name = file.names.of(node.variable);
    switch (node.kind) {
      case "config":
        return [...(file.isComponent ? [] : describe(node)), `const ${name} = ${this.#config(node)};`].join("\n");
      case "local":
        return `const ${name}${needsAnnotation(node.value.type) ? `: ${annotationOf(node.value.type, file)}` : ""} = ${printer.text(node.value)};`;
      case "deferred":
        return `const [${name}, ${this.#resolvers.get(node.variable)}] = ${file.pulumi}.deferredOutput<${typeOf(resolved(node.variable.type), file)}>();`;
      case "hook":
        return `const ${name} = ${this.#hook(node)};`;
      default:
        return `const ${name} = ${printResource(node, printer)};`;
    }
  }

  #config(node: NodeOf<"config">): string {
    const { file, printer } = this;
    const { namespace, key: name } = configKey(node);
    const primitive = primitiveOf(node.type);
    const isRead = node.isSecret && !file.isComponent && !node.isOptional;
    const kind = primitive
      ? { string: "", bool: "Boolean", int: "Number", number: "Number" }[primitive]
      : `Object<${typeOf(node.type, file)}>`;
    const given = file.isComponent
      ? access("args", node.logicalName)
      : `${this.#configs.get(namespace)}.${node.isOptional ? "get" : "require"}${node.isSecret ? "Secret" : ""}${kind}(${quote(name)})`;
    const value = node.default ? `${given} ?? ${printer.text(node.default, 4)}` : given;
    if (isRead || node.variable.type.kind !== "output") return value;
    if (hasParts(node.variable.type))
      return `${file.helpers.use("withParts")}(${value}${node.isSecret ? ", true" : ""})`;
    const element = resolved(node.variable.type);
    const output = `${file.helpers.use("toOutput")}<${typeOf(element, file)}>`;
    return `${output}(${node.isSecret ? `${file.pulumi}.secret(${value})` : value})`;
  }

  #hook(node: NodeOf<"hook">): string {
    const { file, printer } = this;
    const callback = file.names.withParameters([node.args], (args) =>
      printer.arrow(
        `${args}: any`,
        () => `${file.helpers.use(node.on === "error" ? "succeeds" : "run")}(${printer.text(node.command)})`,
      ),
    );
    const options = (["onDryRun", "ignoreErrors"] as const).flatMap((name) =>
      node[name] ? { code: printer.field(name, printer.text(node[name])) } : [],
    );
    const given = [
      nameOf(node.logicalName, printer, node.range),
      callback,
      ...(options.length > 0 ? [printer.record(options)] : []),
    ];
    return `new ${file.pulumi}.${node.on === "error" ? "ErrorHook" : "ResourceHook"}(${given.join(", ")})`;
  }
}

function describe({ description }: NodeOf<"config">): string[] {
  return printDescription(description, STYLE);
}

/** Prints the root program. With `isAsync` it is wrapped in an async function that returns the outputs. */
export function printRoot(file: ProgramFile, isAsync: boolean): string {
  const statements = new Statements(file);
  const { printer } = statements;
  const outputs = file.program.nodes.filter((node) => node.kind === "output");
  if (!isAsync && outputs.every(({ logicalName }) => /^(?!default$|__)[A-Za-z_]\w*$/.test(logicalName)))
    return statements.all(({ logicalName, value }) => {
      const code = printer.text(value);
      if (code === logicalName && value.kind === "reference") return `export { ${code} };`;
      const name = file.names.claim(logicalName, "Output");
      if (name === logicalName && !KEYWORDS.includes(name)) return `export const ${name} = ${code};`;
      return `const ${name} = ${code};\nexport { ${name} as ${logicalName} };`;
    });
  const body = statements.all(() => "");
  const result = printer.record(
    outputs.map((node) => ({
      ...node,
      code: file.request.mark(node.range, printer.field(node.logicalName, printer.text(node.value))),
    })),
    { isMultiline: true },
  );
  return isAsync
    ? `${braces("export = async () =>", joinStatements([body, `return ${result};`]))};`
    : joinStatements([body, `export = ${result};`]);
}

export function printComponent(file: ProgramFile): string {
  const statements = new Statements(file);
  const { printer } = statements;
  const { program, pulumi } = file;
  const name = file.className(program);
  const property = outputNames(program);
  const configs = program.nodes.filter((node) => node.kind === "config");
  const outputs = program.nodes.filter((node) => node.kind === "output");
  const fields = configs.flatMap((node) => {
    const isInput = node.variable.type.kind === "output";
    const type = isInput
      ? inputTypeOf(node.isOptional ? { kind: "optional", element: node.type } : node.type, file)
      : typeOf(node.type, file);
    return [...describe(node), `${key(node.logicalName)}${node.isOptional ? "?" : ""}: ${type};`];
  });
  const registered = configs.some(({ isRecorded }) => !isRecorded)
    ? statements.printer.record(
        configs
          .filter((it) => it.isRecorded)
          .map((it) => ({ code: `${key(it.logicalName)}: ${access("args", it.logicalName)}` })),
      )
    : "args";
  const body = statements.all(({ logicalName, value, isPlain }) => {
    const isExact =
      value.kind === "member" &&
      value.source.kind === "reference" &&
      value.source.variable.kind === "resource" &&
      primitiveOf(bare(value.type));
    return `this.${property(logicalName)} = ${isPlain ? printer.declared(value) : isExact ? printer.text(value) : printer.output(value)};`;
  });
  const results = statements.printer.record(
    outputs.map(({ logicalName }) => ({ code: `${key(logicalName)}: this.${property(logicalName)}` })),
  );
  const declared = outputs.map(
    ({ logicalName, value, isPlain }) =>
      `public readonly ${property(logicalName)}: ${isPlain || hasParts(value.type) ? typeOf(value.type, file) : `${pulumi}.Output<${typeOf(resolved(value.type), file)}>`};`,
  );
  const constructor = braces(
    `constructor(name: string, args: ${name}Args, opts?: ${pulumi}.ComponentResourceOptions)`,
    [
      `super(${quote(`components:index:${program.name}`)}, name, ${registered}, opts);`,
      body,
      file.request.mark(undefined, `this.registerOutputs(${results});`),
    ]
      .filter(Boolean)
      .join("\n\n"),
  );
  return [
    braces(`export interface ${name}Args`, fields.join("\n")),
    braces(
      `export class ${name} extends ${pulumi}.ComponentResource`,
      [declared.join("\n"), constructor].filter(Boolean).join("\n\n"),
    ),
  ].join("\n\n");
}
