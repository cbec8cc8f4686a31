// One file of a program: its names, its imports and its helpers.
import { snake } from "@purlin/codegen-core";
import { componentNames, Helpers, type ProgramRequest, type Style, VariableNames } from "@purlin/codegen-core/program";
import type { Program, Project, Variable } from "@purlin/pcl";
import type { Member, Package } from "@purlin/schema";
import { attributeNames, KEYWORDS, layoutOf } from "../layout.js";
import { type HelperName, HELPERS } from "./helpers.js";

export const STYLE: Style = { marker: "#", unit: "    " };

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
/** Those that the generated code calls. */
const BUILTINS = "bool dict enumerate float getattr int isinstance len list max min range sorted str super type".split(
  " ",
);
const INHERITED =
  "urn id get_provider register_outputs translate_input_property translate_output_property pulumi_resource_name pulumi_resource_type".split(
    " ",
  );

export class ProgramFile {
  readonly names: VariableNames;
  readonly helpers = new Helpers<HelperName>((name) => HELPERS[name]((module) => this.module(module)));
  readonly className: (program: Program) => string;
  /** PCL has them as objects, and the SDK as instances of a class. */
  readonly hookArguments = new Set<Variable>();
  readonly #aliases = new Map<string, string>();
  readonly #imports = new Map<string, number>();

  constructor(
    readonly project: Project,
    readonly program: Program,
    readonly request: ProgramRequest,
  ) {
    const reserved = [...KEYWORDS, ...BUILTINS, ...MODULES, ...Object.keys(HELPERS), "_", "__debug__"];
    this.className = componentNames(project, ["None", "True", "False", "Exception"]);
    this.names = new VariableNames(
      [...reserved, ...(this.isComponent ? ["self", "resource_name", "opts"] : [])],
      (name) => snake(name).replace(/^_+/, "_"),
    );
    for (const { schema } of project.packages) this.#aliases.set(schema.name, this.names.claim(schema.name, "Sdk"));
    // The arguments of a component come first, so that its callers can tell their names.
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

  /** `name` is in the same module as `member`. */
  member(member: Member, name = layoutOf(member.package).nameOf(member)): string {
    if (member.package.name === "pulumi") return `${this.pulumi}.${member.name}`;
    const layout = layoutOf(member.package);
    const alias = this.#aliases.get(member.package.name);
    this.#imports.set(`import ${layout.packageName}${alias === layout.packageName ? "" : ` as ${alias}`}`, 1);
    return [alias, ...layout.modules.of(member).path, name].join(".");
  }

  /** Another package's types may be there without its SDK. */
  hasSdk({ name }: Package): boolean {
    return this.#aliases.has(name);
  }

  component(program: Program): string {
    this.#imports.set(`from ${this.fileOf(program)} import ${this.className(program)}`, 2);
    return this.className(program);
  }

  /** The ending keeps it from hiding a module of Python's. */
  fileOf(program: Program): string {
    return program === this.project.root
      ? "__main__"
      : snake(this.className(program)).replace(/(_component)?$/, "_component");
  }

  render(body: string): string {
    const helpers = this.helpers.sources;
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

/** The attributes of a component's class, by the names of its outputs. */
export function outputNames({ nodes }: Program): (name: string) => string {
  return attributeNames(
    nodes.flatMap((node) => (node.kind === "output" ? { name: node.logicalName } : [])),
    INHERITED,
  );
}
