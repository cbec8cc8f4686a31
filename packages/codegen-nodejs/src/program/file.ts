// One file of a program: its names, its imports and its helpers.
import { camel, Names, quote } from "@purlin/codegen-core";
import { componentNames, Helpers, type ProgramRequest, type Style, VariableNames } from "@purlin/codegen-core/program";
import type { ComponentInterface, Program, Project } from "@purlin/pcl";
import type { Member, Package } from "@purlin/schema";
import { KEYWORDS, layoutOf } from "../layout.js";
import { type HelperName, HELPERS } from "./helpers.js";

export const STYLE: Style = { marker: "//", unit: "    " };

export const HELPERS_MODULE = "_helpers";

const MODULES = { fs: "fs", crypto: "crypto", util: "util", childProcess: "child_process" } as const;
const GLOBALS = "pulumi Array Buffer Error Intl JSON Math Number Record String async module process".split(" ");
const INHERITED = "urn constructor getProvider getData initialize registerOutputs toString valueOf __proto__".split(
  " ",
);

export function toIdentifier(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : camel(name);
}

export class ProgramFile {
  readonly names: VariableNames;
  readonly helpers: Helpers<HelperName> = new Helpers((name) =>
    HELPERS[name](
      (module) => (module === "pulumi" ? this.pulumi : this.standard(module)),
      (other) => this.helpers.use(other),
    ),
  );
  readonly className: (program: Program) => string;
  /** Whether `await` is allowed here. It is only at the top level of the root program. */
  mayAwait: boolean;
  hasAwaited = false;
  readonly #aliases = new Map<string, string>();
  readonly #imports = new Map<string, string>();

  constructor(
    readonly project: Project,
    readonly program: Program,
    readonly request: ProgramRequest,
  ) {
    const reserved = [...KEYWORDS, ...GLOBALS, ...Object.keys(MODULES), ...Object.keys(HELPERS)];
    this.className = componentNames(project, [...reserved, "index"]);
    this.mayAwait = !this.isComponent;
    const classes = project.components.flatMap((each) => [this.className(each), `${this.className(each)}Args`]);
    this.names = new VariableNames(
      [...reserved, ...classes, ...(this.isComponent ? ["name", "args", "opts"] : [])],
      toIdentifier,
    );
    for (const { schema } of project.packages) this.#aliases.set(schema.name, this.names.claim(schema.name, "Sdk"));
  }

  get isComponent(): boolean {
    return this.program !== this.project.root;
  }

  get pulumi(): string {
    return this.#import("@pulumi/pulumi", "pulumi");
  }

  standard(alias: keyof typeof MODULES): string {
    return this.#import(MODULES[alias], alias);
  }

  /** Returns the qualified name of a resource, a function or an enum, and imports its SDK. */
  member(member: Member): string {
    if (member.package.name === "pulumi") return `${this.pulumi}.${member.name}`;
    const layout = layoutOf(member.package);
    return [this.#sdk(member.package), ...layout.modules.of(member).path, layout.nameOf(member)].join(".");
  }

  /** Whether the program depends on a package's SDK. A package may refer to the types of another that it does not. */
  hasSdk({ name }: Package): boolean {
    return this.#aliases.has(name);
  }

  component(program: Program): string {
    const name = this.className(program);
    this.#imports.set(`./${this.fileOf(program)}`, `{ ${name} }`);
    return name;
  }

  fileOf(program: Program): string {
    return program === this.project.root ? "index" : camel(this.className(program));
  }

  /** Runs `work`, which prints the body of a function, with `await` disallowed. */
  inFunction<T>(work: () => T): T {
    const before = this.mayAwait;
    this.mayAwait = false;
    const result = work();
    this.mayAwait = before;
    return result;
  }

  /** Returns the file's text. Its helpers are added to `shared` and imported, or else they follow the body. */
  render(body: string, shared?: ProgramFile): string {
    const { names } = this.helpers;
    if (!shared) return this.#render(body, ...this.helpers.sources);
    for (const name of names) shared.helpers.use(name);
    if (names.length > 0) this.#imports.set(`./${HELPERS_MODULE}`, `{ ${names.join(", ")} }`);
    return this.#render(body);
  }

  /** Returns the text of a module that exports the helpers. */
  renderHelpers(): string {
    return this.#render(...this.helpers.sources.map((source) => source.replace(/^(?=function )/gm, "export ")));
  }

  #render(...parts: readonly string[]): string {
    const rank = (source: string): number => (source === "@pulumi/pulumi" ? 1 : "@.".indexOf(source.charAt(0)) * 2 + 2);
    const imports = [...this.#imports]
      .sort(([a], [b]) => rank(a) - rank(b) || (a < b ? -1 : 1))
      .map(([source, what]) => `import ${what} from ${quote(source)};`);
    return `${[imports.join("\n"), ...parts].filter(Boolean).join("\n\n") || "export {};"}\n`;
  }

  #sdk(bound: Package): string {
    return this.#import(layoutOf(bound).packageName, this.#aliases.get(bound.name) ?? "");
  }

  #import(source: string, alias: string): string {
    this.#imports.set(source, `* as ${alias}`);
    return alias;
  }
}

/** Maps the names of a component's outputs to the properties of its class. */
export function outputNames({ outputs }: ComponentInterface): (name: string) => string {
  const scope = new Names(INHERITED);
  const names = new Map([...outputs.keys()].map((name) => [name, scope.claim(toIdentifier(name))]));
  return (name) => names.get(name) ?? name;
}
