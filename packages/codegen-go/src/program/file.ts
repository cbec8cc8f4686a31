// One file of a program: its names, its imports and its helpers.
import { camel, Names, title } from "@purlin/codegen-core";
import { componentNames, type ProgramRequest, VariableNames } from "@purlin/codegen-core/program";
import type { Program, Project } from "@purlin/pcl";
import type { Member } from "@purlin/schema";
import { GoFile, preferredAlias, Spelling } from "../file.js";
import { layoutOf } from "../layout.js";
import { importBlock, KEYWORDS, PREDECLARED } from "../syntax.js";
import { codeOnly, type HelperLibrary } from "./helpers.js";

const LOCALS = "ctx err name args opts component result item v raw init".split(" ");
const INHERITED = "URN ResourceState GetProvider PulumiResourceName PulumiResourceType".split(" ");

export const spell = (name: string): string => (/^[a-z][A-Za-z0-9]*$/.test(name) ? name : camel(name));

/** What the files of one program have in common. */
export interface Shared {
  readonly project: Project;
  readonly request: ProgramRequest;
  readonly library: HelperLibrary;
  readonly usedHelpers: Set<string>;
}

export class ProgramFile extends Spelling {
  readonly names: VariableNames;
  readonly className: (program: Program) => string;
  readonly #aliases = new Map<string, string>();

  constructor(
    readonly shared: Shared,
    readonly program: Program,
  ) {
    super(false);
    const { project, library } = shared;
    this.className = componentNames(project, ["main", "helpers"]);
    this.names = new VariableNames(
      [...KEYWORDS, ...PREDECLARED, ...LOCALS, ...library.helpers.keys(), ...library.imports.values()],
      spell,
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
    return this.beside(member, layoutOf(member.package).nameOf(member) + suffix);
  }

  /** Another name of the Go package that has `member`. */
  beside(member: Member, name: string): string {
    if (member.package.name === "pulumi") return this.core(name);
    const layout = layoutOf(member.package);
    const home = layout.modules.of(member);
    return `${this.use(layout.importPath(home), preferredAlias(member.package, home, member.package))}.${name}`;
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

/** Go refuses an import that is not used, and a type may have been spelled only to be compared. */
export function renderFile(imports: readonly (readonly [path: string, alias: string])[], body: string): string {
  const used = new Set(codeOnly(body).match(/(?<![\w.])\w+(?=\.)|(?<=\.\.\.)\w+(?=\.)/g));
  const kept = imports.filter(([, alias]) => used.has(alias)).sort(([a], [b]) => (a < b ? -1 : 1));
  const lines = ([importBlock(kept)] as unknown[]).flat(Infinity).filter((line) => typeof line === "string");
  return `${["package main", lines.join("\n").trim(), body].filter(Boolean).join("\n\n")}\n`;
}

/** The file of its SDK that declares it, which knows the names of its fields. */
export function homeOf(member: Member): GoFile {
  const sdk = { bound: member.package, isGeneric: false, dependencies: new Set<Member["package"]>() };
  return new GoFile(sdk, layoutOf(member.package).modules.of(member));
}

/** The fields of a component's struct, or of its arguments. */
export function fieldNames({ nodes }: Program, kind: "output" | "config"): (logicalName: string) => string {
  const scope = new Names(kind === "output" ? INHERITED : []);
  const names = new Map(
    nodes.flatMap((it) => (it.kind === kind ? [[it.logicalName, scope.claim(title(it.logicalName))]] : [])),
  );
  return (name) => names.get(name) ?? name;
}
