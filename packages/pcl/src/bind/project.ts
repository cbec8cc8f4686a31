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
import { referencedPackages } from "./package-references.js";

export interface BindRequest {
  readonly source: ProgramSource;
  /** Returns the text of a package's schema. */
  readonly load: SchemaLoader;
  /** If false, a missing required input is only a warning. */
  readonly strict?: boolean;
  /** Tells which config keys are stored as secrets. Those are secret even if the program does not declare them so. */
  readonly isSecret?: (key: string) => boolean;
}

/** Binds a program and its components. The diagnostics are in source order. If one is an error, there is no project. */
export async function bindProject(request: BindRequest): Promise<{ project?: Project; diagnostics: Diagnostic[] }> {
  const { source, load, strict = true } = request;
  const reading = new Reporter(strict);
  const folders = await readFolders(source, reading);
  const packages = new Packages();
  await packages.load(referencedPackages(folders, reading), load, reading);
  const ordered = folders.map((folder) => ({
    folder,
    order: orderOf(folder.declarations, reading),
    given: new Map() as Arguments,
  }));
  const argumentsOf = new Map(ordered.map(({ folder, given }) => [folder, given]));
  const snapshot = (): string => JSON.stringify(ordered.map(({ given }) => [...given]));

  // A component's argument is an output only if some caller passes one, which is known only after the callers are
  // bound. So bind everything again until that no longer changes.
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
      const outputs = new Map(nodes.flatMap((it) => (it.kind === "output" ? [[it.logicalName, it.value.type]] : [])));
      const { path, dangling } = folder;
      programs.set(folder, { path, name: className(path), nodes, outputs, dangling });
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

/** Lists the packages that a program uses, without loading schemas. Errors are ignored: `bindProject` reports them. */
export async function requiredPackages(source: ProgramSource): Promise<PackageDescriptor[]> {
  const reporter = new Reporter(false);
  return [...referencedPackages(await readFolders(source, reporter), reporter).values()].map(
    ({ descriptor }) => descriptor,
  );
}
