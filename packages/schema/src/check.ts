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

/** Validates a schema and returns all its problems, sorted by line. */
export async function checkPackage(document: SchemaDocument, load: PackageLoader): Promise<LocatedProblem[]> {
  const shapeProblems = await checkShape(document.spec);
  const bound = openPackage(
    shapeProblems.length > 0 ? withoutInvalidParts(document.spec, shapeProblems) : document.spec,
    await loadExternals(document, load),
  );
  // Binding is lazy, so read every part to make it report its problems.
  void [bound.config(), bound.functions(), bound.types().map((type) => type.kind === "object" && type.properties)];
  void bound.resources().map(({ inputs, outputs, state, methods }) => [inputs, outputs, state, methods]);
  // A part that was removed for its shape is then reported as missing. Such follow-up problems are dropped.
  const isFollowUp = ({ pointer }: Problem): boolean =>
    shapeProblems.some(
      (first) =>
        first.pointer === "#" || first.pointer === "#/name" || first.pointer.replace(/\/[^/]*$/, "") === pointer,
    );
  const problems = [...shapeProblems, ...bound.problems.filter((problem) => !isFollowUp(problem))];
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

/**
 * Returns a copy without the parts that have the wrong shape, so that the rest can be bound and checked in the same
 * run.
 */
function withoutInvalidParts(spec: PackageSpec, shapeProblems: readonly Problem[]): PackageSpec {
  const copy = structuredClone(spec) as unknown as Record<string, unknown>;
  for (const { pointer } of shapeProblems) {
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
