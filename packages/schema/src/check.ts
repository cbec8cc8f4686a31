import type { SchemaDocument } from "./document.js";
import { loadExternals, type PackageLoader } from "./load.js";
import type { Problem } from "./model.js";
import { openPackage } from "./package.js";
import { SHAPE } from "./shape.js";
import type { PackageSpec } from "./spec.js";

export interface LocatedProblem extends Problem {
  readonly location: string;
  readonly line: number;
}

/** Every problem, in the order of the file. */
export async function checkPackage(document: SchemaDocument, load: PackageLoader): Promise<LocatedProblem[]> {
  const misshapen = await checkShape(document.spec);
  const bound = openPackage(
    misshapen.length > 0 ? without(document.spec, misshapen) : document.spec,
    await loadExternals(document, load),
  );
  // Reading a part is what binds it.
  void [bound.config(), bound.functions(), bound.types().map((type) => type.kind === "object" && type.properties)];
  void bound.resources().map(({ inputs, outputs, state, methods }) => [inputs, outputs, state, methods]);
  // What has been left out for its shape would be reported again, as missing.
  const isEcho = ({ pointer }: Problem): boolean =>
    misshapen.some(
      (first) =>
        first.pointer === "#" || first.pointer === "#/name" || first.pointer.replace(/\/[^/]*$/, "") === pointer,
    );
  const problems = [...misshapen, ...bound.problems.filter((problem) => !isEcho(problem))];
  const lines = problems.length > 0 ? await document.linesOf(problems.map(({ pointer }) => pointer)) : [];
  return problems
    .map((problem, index) => ({ ...problem, location: document.location, line: lines[index] ?? 1 }))
    .sort((a, b) => a.line - b.line);
}

export function describeProblem({ location, line, pointer, message }: LocatedProblem): string {
  return `${location}:${line}: ${pointer}: ${message}`;
}

async function checkShape(spec: PackageSpec): Promise<Problem[]> {
  const { Ajv } = await import("ajv");
  const validate = new Ajv({ allErrors: true, allowUnionTypes: true, validateSchema: false, meta: false }).compile(
    SHAPE,
  );
  validate(spec);
  return (validate.errors ?? []).map(({ instancePath, message }) => ({
    severity: "error",
    pointer: `#${instancePath}`,
    message: `it ${message}`,
  }));
}

/** A copy that can be bound, so that the other problems are found in the same run. */
function without(spec: PackageSpec, misshapen: readonly Problem[]): PackageSpec {
  const copy = structuredClone(spec) as unknown as Record<string, unknown>;
  for (const { pointer } of misshapen) {
    const path = pointer
      .split("/")
      .slice(1)
      .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));
    const parent = path
      .slice(0, -1)
      .reduce<unknown>((node, key) => (node as Record<string, unknown> | undefined)?.[key], copy);
    if (typeof parent === "object" && parent !== null) Reflect.deleteProperty(parent, path.at(-1) ?? "");
  }
  return JSON.parse(
    JSON.stringify({ name: "", ...copy }, (_, value: unknown) =>
      Array.isArray(value) ? value.filter(() => true) : value,
    ),
  ) as PackageSpec;
}
