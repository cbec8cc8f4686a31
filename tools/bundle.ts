// Bundles the package in the working directory, with one entry point for each of its exports.
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { readManifest } from "./workspaces.js";

function expandWildcard(source: string): string[] {
  const [folder = "", suffix] = source.split("*");
  if (suffix === undefined) return [source];
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return files.filter((file) => file.endsWith(suffix)).map((file) => join(folder, file));
}

function licencesOf(inputs: readonly string[]): string {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = readManifest(folder);
    const file = readdirSync(folder).find((each) => /^(un)?licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8") : ""}`;
  });
  return notices.join("\n\n");
}

const manifest = readManifest(".");
const sources = Object.values(manifest.exports).flatMap((target) => target["@purlin/source"] ?? []);

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: sources.flatMap(expandWildcard),
  outbase: "src",
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  packages: "external",
  sourcemap: true,
  format: "esm",
  // A dynamic import becomes a file of its own, which is read only when it is needed.
  splitting: true,
});
// Pages for a browser go into one script and one style sheet, with their libraries and those libraries' licences.
if (existsSync("web")) {
  const { metafile } = await build({
    entryPoints: { [basename(manifest.name)]: "web/main.tsx" },
    outdir: "dist/web",
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox128", "safari17.5"],
    loader: { ".woff2": "file" },
    assetNames: basename(manifest.name),
    metafile: true,
  });
  copyFileSync("web/icon.svg", `dist/web/${basename(manifest.name)}.svg`);
  writeFileSync("dist/web/LICENSES.txt", licencesOf(Object.keys(metafile.inputs)));
}
copyFileSync(new URL("../LICENSE", import.meta.url), "LICENSE");
