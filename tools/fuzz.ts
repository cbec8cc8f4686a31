// `npm run fuzz -- [cases] [seed]` runs the engine's fuzzer. With `--plant [name]` it checks that planted bugs are caught.
import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { build, type Plugin } from "esbuild";
import { PLANTED_BUGS, type PlantedBug } from "./planted-bugs.js";

const CASES_PER_BUG = "20000";

function planting([file, right, wrong]: PlantedBug): Plugin {
  const path = resolve("packages/engine/src", file);
  const source = readFileSync(path, "utf8");
  if (!source.includes(right)) throw new Error(`${file} no longer has: ${right}`);
  return {
    name: "plant",
    setup: (builder) =>
      builder.onLoad({ filter: /\.ts$/ }, (module) =>
        module.path === path ? { contents: source.replace(right, wrong), loader: "ts" } : undefined,
      ),
  };
}

async function run(args: readonly string[], bug?: PlantedBug): Promise<SpawnSyncReturns<string>> {
  const outfile = `.cache/fuzz-${process.pid}.mjs`;
  const plugins = bug ? [planting(bug)] : [];
  await build({
    entryPoints: ["packages/engine/test/fuzz/main.ts"],
    outfile,
    plugins,
    bundle: true,
    platform: "node",
    format: "esm",
    conditions: ["@purlin/source"],
    external: ["@grpc/grpc-js"],
    // CommonJS libraries in the bundle need these.
    banner: {
      js: 'import{createRequire as __cr}from"node:module";const require=__cr(import.meta.url),__filename=import.meta.filename;',
    },
  });
  const env = { ...process.env, FUZZ_NO_SHRINK: bug ? "1" : "" };
  return spawnSync(process.execPath, [outfile, ...args], { env, encoding: "utf8", stdio: bug ? "pipe" : "inherit" });
}

if (process.argv[2] === "--plant") {
  for (const [name, bug] of Object.entries(PLANTED_BUGS)) {
    if (!name.includes(process.argv[3] ?? "")) continue;
    const { stderr } = await run([CASES_PER_BUG], bug);
    const cases = /Property failed after (\d+) tests/.exec(stderr)?.[1];
    const rule = /Got (?:\w*[eE]rror[^:]*: )+(.*)/.exec(stderr)?.[1]?.replace(/urn:\S+::/g, "");
    console.log(cases ? `caught at case ${cases}: ${name} (${rule})` : `MISSED: ${name}`);
    if (!cases) process.exitCode = 1;
  }
} else {
  process.exitCode = (await run(process.argv.slice(2))).status ?? 1;
}
