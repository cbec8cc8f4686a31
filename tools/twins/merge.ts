// A library of many small files costs more to load than to run. Twins get the part that they use as one file.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { Program } from "acorn";
import { build } from "esbuild";

/** By the package that imports them. Nearly every command loads these, and none of their classes is compared elsewhere. */
const MERGED: Readonly<Record<string, readonly string[]>> = {
  "@purlin/protocol": ["@bufbuild/protobuf/wire"],
  "@purlin/workspace": ["yaml"],
};

/** Gives the file of each library. */
export async function mergeLibraries(packageName: string, bundles: readonly Program[]): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const library of MERGED[packageName] ?? []) {
    const file = `dist/${library.replace(/^@/, "").replaceAll("/", "-")}.cjs`;
    const names = importedNames(library, bundles).join(", ");
    const { outputFiles, metafile } = await build({
      stdin: { contents: `import { ${names} } from "${library}"; module.exports = { ${names} };`, resolveDir: "." },
      bundle: true,
      // Only a library's ES modules can be cut down to what is used.
      platform: "neutral",
      format: "cjs",
      target: "node20",
      minifyWhitespace: true,
      lineLimit: 500,
      metafile: true,
      write: false,
      logOverride: { "commonjs-variable-in-esm": "silent" },
    });
    writeFileSync(file, `"use strict";\n${notices(Object.keys(metafile.inputs))}\n${outputFiles[0]?.text}`);
    files.set(library, file);
  }
  return files;
}

function importedNames(library: string, bundles: readonly Program[]): string[] {
  const names = bundles
    .flatMap(({ body }) => body)
    .flatMap((node) => (node.type === "ImportDeclaration" && node.source.value === library ? node.specifiers : []))
    .map((specifier) => {
      if (specifier.type === "ImportSpecifier" && specifier.imported.type === "Identifier")
        return specifier.imported.name;
      throw new Error(`Import from ${library} by name, so that its twin can be cut down.`);
    });
  return [...new Set(names)];
}

/** The library's licence file, and the copyright notices at the top of its sources. */
function notices(inputs: readonly string[]): string {
  const texts = inputs.flatMap((input) => {
    const [folder] = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input) ?? [];
    if (!folder) return [];
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8")) as Record<
      string,
      string
    >;
    const licence = existsSync(`${folder}/LICENSE`) ? readFileSync(`${folder}/LICENSE`, "utf8") : "";
    const [header = ""] = /^\/\/ Copyright.*\n(\/\/.*\n)*/.exec(readFileSync(input, "utf8")) ?? [];
    return [`Part of ${name} ${version}, under ${license}.\n${licence}`.replace(/^/gm, "// "), header];
  });
  return [...new Set(texts)].join("\n");
}
