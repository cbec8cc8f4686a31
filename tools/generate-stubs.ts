// Generates the stubs from proto/. With --check it fails when the committed ones differ, and changes nothing.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";

const GENERATED = "packages/protocol/src/generated";
const STRUCT_CODEC = "packages/protocol/src/struct-codec.js";

/** ts-proto fills maps by assignment, which loses the key `__proto__` unless the map has no prototype. */
function withoutMapPrototypes(source: string): string {
  return source
    .replace(/^function createBase.*?^}/gms, (factory) => factory.replaceAll(": {}", ": Object.create(null)"))
    .replace(/(return acc;\s*},\s*)\{\}/g, "$1Object.create(null)");
}

function generate(root: string): void {
  execFileSync("buf", ["generate", "--output", root], { stdio: "inherit" });
  for (const file of readdirSync(join(root, GENERATED), { recursive: true, encoding: "utf8" })) {
    if (!file.endsWith(".ts")) continue;
    const path = join(root, GENERATED, file);
    const codec = relative(dirname(join(GENERATED, file)), STRUCT_CODEC);
    writeFileSync(path, withoutMapPrototypes(readFileSync(path, "utf8")).replaceAll('"struct-codec"', `"${codec}"`));
  }
}

if (process.argv.includes("--check")) {
  const scratch = mkdtempSync(join(tmpdir(), "purlin-stubs-"));
  generate(scratch);
  process.exitCode = spawnSync("diff", ["-rq", GENERATED, join(scratch, GENERATED)], { stdio: "inherit" }).status ?? 1;
  if (process.exitCode !== 0) console.error("The stubs are out of date. Run `npm run generate`.");
  rmSync(scratch, { recursive: true });
} else {
  generate(".");
}
