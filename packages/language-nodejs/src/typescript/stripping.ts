// Without ts-node, Pulumi leaves ES modules to Node, which from 22.18 on replaces their types with spaces.
import Module from "node:module";
import type TypeScript from "typescript";
import type { Compiler } from "./compiler-options.js";

/** Returns undefined if this Node does not run TypeScript, or the source has syntax that needs a compiler. */
export function stripTypes(source: string): string | undefined {
  const { stripTypeScriptTypes } = Module as { stripTypeScriptTypes?: (source: string) => string };
  try {
    return Reflect.get(process.features, "typescript") ? stripTypeScriptTypes?.(source) : undefined;
  } catch {
    return undefined;
  }
}

/** Returns the source as Node would run it, unless it would fail there. `emitted` is the compiler's output for it. */
export function strippedOrEmitted(ts: Compiler, source: string, emitted: string): string {
  const stripped = stripTypes(source);
  if (stripped === undefined) return emitted;
  // Node keeps decorators, which it cannot run, and the import of a type that lacks the keyword `type`.
  const compiled = importsAndDecorators(ts, emitted);
  return [...importsAndDecorators(ts, stripped)].every((name) => compiled.has(name)) ? stripped : emitted;
}

function importsAndDecorators(ts: Compiler, code: string): Set<string> {
  const found = new Set<string>();
  function visit(node: TypeScript.Node): void {
    if (ts.isImportSpecifier(node) || ts.isExportSpecifier(node)) found.add(node.name.text);
    else if (ts.isDecorator(node)) found.add("@");
    else ts.forEachChild(node, visit);
  }
  visit(ts.createSourceFile("code.js", code, ts.ScriptTarget.Latest));
  return found;
}
