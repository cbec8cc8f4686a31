// Bundles the package in the working directory, with one entry point for each of its exports.
import { copyFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { readManifest } from "./workspaces.js";

function expandWildcard(source: string): string[] {
  const [folder = "", suffix] = source.split("*");
  if (suffix === undefined) return [source];
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return files.filter((file) => file.endsWith(suffix)).map((file) => join(folder, file));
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
copyFileSync(new URL("../LICENSE", import.meta.url), "LICENSE");
