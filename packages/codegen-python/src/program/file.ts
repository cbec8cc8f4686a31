// One file of a program: its names, its imports and its helpers.
import { snake } from "@purlin/codegen-core";
import { componentNames, Helpers, type ProgramRequest, type Style, VariableNames } from "@purlin/codegen-core/program";
import type { ComponentInterface, Program, Project, Variable } from "@purlin/pcl";
import type { Member, Package } from "@purlin/schema";
import { attributeNames, KEYWORDS, layoutOf } from "../layout.js";
import { type HelperName, HELPERS } from "./helpers.js";

export const STYLE: Style = { marker: "#", unit: "    " };

export const HELPERS_MODULE = "_helpers";

const MODULES = [
  "base64",
  "enum",
  "hashlib",
  "json",
  "math",
  "os",
  "pathlib",
  "subprocess",
  "types",
  "typing",
  "pulumi",
  "regex",
] as const;
export type ModuleName = (typeof MODULES)[number];
/** The built-in names that generated code uses, which no variable may shadow. */
const BUILTINS = "bool dict enumerate float getattr int isinstance len list max min range sorted str super type".split(
  " ",
);
const INHERITED =
  "urn id get_provider register_outputs translate_input_property translate_output_property pulumi_resource_name pulumi_resource_type".split(
    " ",
  );

/** The suffix keeps a component's module from shadowing one of the standard library. */
function moduleName(className: string): string {
  return snake(className).replace(/(_component)?$/, "_component");
}

export class ProgramFile {
  readonly names: VariableNames;
  readonly helpers: Helpers<HelperName> = new Helpers((name) =>
    HELPERS[name](
      (module) => this.module(module),
      (other) => this.helpers.use(other),
    ),
  );
  readonly className: (program: Program) => string;
  /** The `args` variables of hooks. PCL treats them as objects, while the SDK passes class instances. */
  readonly hookArguments = new Set<Variable>();
  readonly #aliases = new Map<string, string>();
  readonly #imports = new Map<string, number>();

  constructor(
    readonly project: Project,
    readonly program: Program,
    readonly request: ProgramRequest,
  ) {
    const reserved = [...KEYWORDS, ...BUILTINS, ...MODULES, ...Object.keys(HELPERS), "_", "__debug__"];
    this.className = componentNames(project, ["None", "True", "False", "Exception"], (name) => [
      `${moduleName(name)}.py`,
    ]);
    this.names = new VariableNames(
      [...reserved, ...(this.isComponent ? ["self", "resource_name", "opts"] : [])],
      (name) => snake(name).replace(/^_+/, "_"),
    );
    for (const { schema } of project.packages) this.#aliases.set(schema.name, this.names.claim(schema.name, "Sdk"));
    // Arguments are named before other variables, so that a caller can compute their names without printing the
    // component.
    for (const node of program.nodes) if (node.kind === "config") this.names.declare(node.variable);
  }

  get isComponent(): boolean {
    return this.program !== this.project.root;
  }

  get pulumi(): string {
    return this.module("pulumi");
  }

  module(name: ModuleName): string {
    this.#imports.set(`import ${name}`, name === "pulumi" || name === "regex" ? 1 : 0);
    return name;
  }

  uses(name: ModuleName): boolean {
    return this.#imports.has(`import ${name}`);
  }

  /** Returns the qualified form of `name`, which is in the same module as `member`, and imports the SDK. */
  member(member: Member, name = layoutOf(member.package).nameOf(member)): string {
    if (member.package.name === "pulumi") return `${this.pulumi}.${member.name}`;
    const layout = layoutOf(member.package);
    const alias = this.#aliases.get(member.package.name);
    this.#imports.set(`import ${layout.packageName}${alias === layout.packageName ? "" : ` as ${alias}`}`, 1);
    return [alias, ...layout.modules.of(member).path, name].join(".");
  }

  /** Whether the program depends on a package's SDK. A package may refer to the types of another that it does not. */
  hasSdk({ name }: Package): boolean {
    return this.#aliases.has(name);
  }

  component(program: Program): string {
    this.#imports.set(`from ${this.fileOf(program)} import ${this.className(program)}`, 2);
    return this.className(program);
  }

  fileOf(program: Program): string {
    return program === this.project.root ? "__main__" : moduleName(this.className(program));
  }

  /** Returns the file's text. Its helpers are added to `shared` and imported, or else they come before the body. */
  render(body: string, shared?: ProgramFile): string {
    const { names } = this.helpers;
    const helpers = shared ? [] : this.helpers.sources;
    for (const name of names) shared?.helpers.use(name);
    if (shared && names.length > 0) this.#imports.set(`from ${HELPERS_MODULE} import ${names.join(", ")}`, 2);
    const groups = [0, 1, 2].map((group) =>
      [...this.#imports]
        .filter(([, own]) => own === group)
        .map(([line]) => line)
        .sort()
        .join("\n"),
    );
    const gap = helpers.length > 0 || this.isComponent ? "\n\n\n" : "\n\n";
    return `${[groups.filter(Boolean).join("\n\n"), ...helpers, body].filter(Boolean).join(gap)}\n`;
  }
}

/** Maps the names of a component's outputs to the attributes of its class. */
export function outputNames({ outputs }: ComponentInterface): (name: string) => string {
  return attributeNames(
    [...outputs.keys()].map((name) => ({ name })),
    INHERITED,
  );
}
