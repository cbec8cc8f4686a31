import { type Diagnostic, hasErrors } from "@purlin/hcl";
import type { PackageDescriptor, Program, Project } from "../model/program.js";
import type { ProgramSource } from "../source.js";
import { Arguments } from "./arguments.js";
import { bindExpression } from "./expression.js";
import { className, type Folder, readFolders } from "./folders.js";
import { orderOf } from "./order.js";
import { Packages, type SchemaLoader } from "./packages.js";
import { bindNodes } from "./program.js";
import { Reporter } from "./reporter.js";
import { Scope } from "./scope.js";
import { isKnownSecret } from "./secrets.js";
import { referencedPackages } from "./package-references.js";

/** Later passes keep what earlier ones have found, so that they cannot alternate for ever. */
const MAX_FRESH_PASSES = 32;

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
    given: new Arguments(),
  }));
  const argumentsOf = new Map(ordered.map(({ folder, given }) => [folder, given]));
  const markedCount = (): number =>
    ordered.reduce((sum, { given }) => sum + given.deferred.size + given.secret.size, 0);

  // A component's argument is an output only if some caller passes one, which is known only after the callers are
  // bound. So bind everything again until that no longer changes.
  for (let pass = 1; ; pass++) {
    const before = markedCount();
    const reporter = new Reporter(strict);
    const programs = new Map<Folder, Program>();
    const failed: Arguments[] = [];
    for (const { folder, order, given } of ordered) {
      const reported = reporter.diagnostics.length;
      const nodes = bindNodes(order, new Scope(reporter, packages, bindExpression), {
        given: folder.path === "" ? undefined : given,
        isSecret: (key) => folder.path === "" && (request.isSecret?.(key) ?? false),
        calleeOf(block) {
          const callee = folder.callees.get(block);
          const [program, passed] = callee ? [programs.get(callee), argumentsOf.get(callee)] : [];
          return program && passed && { program, given: passed };
        },
      });
      if (hasErrors(reporter.diagnostics.slice(reported))) failed.push(given);
      const outputs = new Map(nodes.flatMap((it) => (it.kind === "output" ? [[it.logicalName, it.value.type]] : [])));
      const plainOutputs = new Set(nodes.flatMap((it) => (it.kind === "output" && it.isPlain ? it.logicalName : [])));
      const secretOutputs = new Set(
        nodes.flatMap((it) => (it.kind === "output" && isKnownSecret(it.value) ? it.logicalName : [])),
      );
      const { path, dangling } = folder;
      programs.set(folder, { path, name: className(path), nodes, outputs, plainOutputs, secretOutputs, dangling });
    }
    const changed = ordered.filter(({ given }) => given.settle(pass > MAX_FRESH_PASSES));
    if (changed.length > 0 || markedCount() !== before) continue;
    // A component that also handles other kinds of value than it is given has to keep the type `any`.
    const inferring = failed.filter((given) => given.infersCollections && given.plain.size > 0);
    for (const given of inferring) given.infersCollections = false;
    if (inferring.length > 0) continue;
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
