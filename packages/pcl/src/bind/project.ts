import { type Diagnostic, hasErrors } from "@purlin/hcl";
import type { PackageDescriptor, Program, Project } from "../model/program.js";
import type { ProgramSource } from "../source.js";
import { bindExpression } from "./expression.js";
import { className, type Folder, readFolders } from "./folders.js";
import { orderOf } from "./order.js";
import { Packages, type SchemaLoader } from "./packages.js";
import { bindNodes } from "./program.js";
import type { Arguments } from "./registration.js";
import { Reporter } from "./reporter.js";
import { Scope } from "./scope.js";
import { wantedPackages } from "./wanted.js";

export interface BindRequest {
  readonly source: ProgramSource;
  /** Gives the text of a package's schema. */
  readonly load: SchemaLoader;
  /** With false, a required input that is missing is only a warning. */
  readonly strict?: boolean;
  /** Tells the config keys that are secret, whether the program says so or not. */
  readonly isSecret?: (key: string) => boolean;
}

/** There is no project if there is an error among the diagnostics, which come in the order of the source. */
export async function bindProject(request: BindRequest): Promise<{ project?: Project; diagnostics: Diagnostic[] }> {
  const { source, load, strict = true } = request;
  const reading = new Reporter(strict);
  const folders = await readFolders(source, reading);
  const packages = new Packages();
  await packages.load(wantedPackages(folders, reading), load, reading);
  const ordered = folders.map((folder) => ({
    folder,
    order: orderOf(folder.declarations, reading),
    given: new Map() as Arguments,
  }));
  const argumentsOf = new Map(ordered.map(({ folder, given }) => [folder, given]));
  const snapshot = (): string => JSON.stringify(ordered.map(({ given }) => [...given]));

  // An argument of a component is an output only if some caller gives one, which shows once the callers are bound.
  for (;;) {
    const before = snapshot();
    const reporter = new Reporter(strict);
    const programs = new Map<Folder, Program>();
    for (const { folder, order, given } of ordered) {
      const nodes = bindNodes(order, new Scope(reporter, packages, bindExpression), {
        given: folder.path === "" ? undefined : given,
        isSecret: (key) => folder.path === "" && (request.isSecret?.(key) ?? false),
        calleeOf(block) {
          const callee = folder.callees.get(block);
          const [program, passed] = callee ? [programs.get(callee), argumentsOf.get(callee)] : [];
          return program && passed && { program, given: passed };
        },
      });
      programs.set(folder, { path: folder.path, name: className(folder.path), nodes, dangling: folder.dangling });
    }
    if (snapshot() !== before) continue;
    const diagnostics = [...reading.diagnostics, ...reporter.diagnostics].sort(
      ({ range: a }, { range: b }) => a.file.name.localeCompare(b.file.name) || a.start - b.start,
    );
    const components = [...programs.values()];
    const root = components.pop();
    return !root || hasErrors(diagnostics)
      ? { diagnostics }
      : { project: { root, components, packages: packages.all }, diagnostics };
  }
}

/** What a program's files say, with no schema loaded. Its mistakes are left for `bindProject` to report. */
export async function requiredPackages(source: ProgramSource): Promise<PackageDescriptor[]> {
  const reporter = new Reporter(false);
  return [...wantedPackages(await readFolders(source, reporter), reporter).values()].map(
    ({ descriptor }) => descriptor,
  );
}
