// Beside each bundle goes its twin: the same code as CommonJS, which Node loads sooner and whose compiled form can be
// kept. The CLI and the launcher of Node programs run on twins. All other users get the ES modules.
import { readFileSync, writeFileSync } from "node:fs";
import { transform, type TransformFailure } from "esbuild";

const PRELUDE = readFileSync(new URL("twin-prelude.cjs", import.meta.url), "utf8");
const IMPORT = /^var (import_\w+) = ((?:__toESM\()?require\("[^"]+"\).*);$/gm;

export async function writeTwins(bundles: readonly string[]): Promise<void> {
  const prelude = (await transform(PRELUDE, { minifyWhitespace: true })).code;
  for (const path of bundles) {
    const twin = await toCommonJs(readFileSync(path, "utf8"));
    if (twin !== undefined) writeFileSync(path.replace(/\.js$/, ".cjs"), `"use strict";\n${prelude}${twin}`);
  }
}

/** Undefined for a script that awaits at its top level. Those are started as processes, and never imported. */
async function toCommonJs(source: string): Promise<string | undefined> {
  try {
    const { code } = await transform(source, {
      format: "cjs",
      target: "node20",
      supported: { "dynamic-import": false },
      define: { "import.meta": "__twinMeta" },
    });
    return deferImports(code);
  } catch (error) {
    if ((error as TransformFailure).errors.every(({ text }) => text.startsWith("Top-level await"))) return undefined;
    throw error;
  }
}

/** So that a command loads only what it calls. A module with side effects must export nothing, and is loaded at once. */
function deferImports(code: string): string {
  return code.replace(IMPORT, (line, name: string, loading: string) =>
    code.includes(`${name}.`) ? `var ${name} = __twinImport(() => (${name} = ${loading}));` : line,
  );
}
