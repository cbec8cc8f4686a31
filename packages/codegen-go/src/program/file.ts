// One file of a program: its names, its imports and its helpers.
import { camel, Names, title } from "@purlin/codegen-core";
import { componentNames, type ProgramRequest, VariableNames } from "@purlin/codegen-core/program";
import type { ComponentInterface, Program, Project } from "@purlin/pcl";
import type { Member } from "@purlin/schema";
import { GoFile, preferredAlias, TypeNamer } from "../file.js";
import { layoutOf } from "../layout.js";
import { importBlock, KEYWORDS, PREDECLARED } from "../syntax.js";
import { codeOnly, type HelperLibrary } from "./helpers.js";

const LOCALS = "ctx err name args opts component result item v raw init".split(" ");
const INHERITED = "URN ResourceState GetProvider PulumiResourceName PulumiResourceType".split(" ");

export const toIdentifier = (name: string): string => (/^[a-z][A-Za-z0-9]*$/.test(name) ? name : camel(name));

/** The state that all files of one program share. */
export interface ProgramContext {
  readonly project: Project;
  readonly request: ProgramRequest;
  readonly library: HelperLibrary;
  readonly usedHelpers: Set<string>;
}

export class ProgramFile extends TypeNamer {
  readonly names: VariableNames;
  readonly className: (component: ComponentInterface) => string;
  readonly #aliases = new Map<string, string>();

  constructor(
    readonly shared: ProgramContext,
    readonly program: Program,
  ) {
    super(false);
    const { project, library } = shared;
    this.className = componentNames(project, ["main", "helpers"], (name) => [`New${name}`]);
    this.names = new VariableNames(
      [...KEYWORDS, ...PREDECLARED, ...LOCALS, ...library.helpers.keys(), ...library.imports.values()],
      toIdentifier,
    );
  }

  get isComponent(): boolean {
    return this.program !== this.shared.project.root;
  }

  use(path: string, preferred: string): string {
    const alias =
      this.#aliases.get(path) ?? this.shared.library.imports.get(path) ?? this.names.claim(preferred, "Sdk");
    this.#aliases.set(path, alias);
    return alias;
  }

  named(member: Member, suffix = ""): string {
    if (member.package.name === "pulumi") return this.core(member.name + suffix);
    return this.qualify(member, layoutOf(member.package).nameOf(member) + suffix);
  }

  /** Qualifies `name` with the Go package that declares `member`. */
  qualify(member: Member, name: string): string {
    if (member.package.name === "pulumi") return this.core(name);
    const layout = layoutOf(member.package);
    const declaredIn = layout.modules.of(member);
    return `${this.use(layout.importPath(declaredIn), preferredAlias(member.package, declaredIn, member.package))}.${name}`;
  }

  helper(name: string): string {
    const { usedHelpers, library } = this.shared;
    if (!usedHelpers.has(name)) {
      usedHelpers.add(name);
      for (const other of library.helpers.get(name)?.needs ?? []) this.helper(other);
    }
    return name;
  }

  render(body: string, hasHelpers = false): string {
    return renderFile([...new Map([...this.#aliases, ...(hasHelpers ? this.shared.library.imports : [])])], body);
  }
}

/**
 * Renders a file with only the imports that its code uses. Go rejects unused ones, which arise when a type's name was
 * computed only for a comparison.
 */
export function renderFile(imports: readonly (readonly [path: string, alias: string])[], body: string): string {
  const used = new Set(codeOnly(body).match(/(?<![\w.])\w+(?=\.)|(?<=\.\.\.)\w+(?=\.)/g));
  const kept = imports.filter(([, alias]) => used.has(alias)).sort(([a], [b]) => (a < b ? -1 : 1));
  const lines = ([importBlock(kept)] as unknown[]).flat(Infinity).filter((line) => typeof line === "string");
  return `${["package main", lines.join("\n").trim(), body].filter(Boolean).join("\n\n")}\n`;
}

/** Returns a stand-in for the SDK file that declares `member`, from which the names of its fields are computed. */
export function declaringFile(member: Member): GoFile {
  const sdk = { bound: member.package, isGeneric: false, dependencies: new Set<Member["package"]>() };
  return new GoFile(sdk, layoutOf(member.package).modules.of(member));
}

/** Maps the names of a component's outputs to the fields of its struct. */
export function outputFieldNames({ outputs }: ComponentInterface): (logicalName: string) => string {
  return fieldNames([...outputs.keys()], INHERITED);
}

/** Maps the names of a component's arguments to the fields of its argument struct. */
export function argumentFieldNames({ nodes }: Program): (logicalName: string) => string {
  return fieldNames(
    nodes.flatMap((node) => (node.kind === "config" ? node.logicalName : [])),
    [],
  );
}

function fieldNames(logicalNames: readonly string[], reserved: readonly string[]): (logicalName: string) => string {
  const scope = new Names(reserved);
  const names = new Map(logicalNames.map((name) => [name, scope.claim(title(name))]));
  return (name) => names.get(name) ?? name;
}
