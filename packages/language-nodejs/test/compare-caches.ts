import { setTimeout as sleep } from "node:timers/promises";
import { Folder } from "../../language-kit/test/harness.js";
import { readCached, writeCached } from "../src/typescript/cache.js";
import { compile } from "../src/typescript/compile.js";
import { Session } from "../src/typescript/session.js";
import type { Compilation, CompileSettings } from "../src/typescript/settings.js";
import { ChangingProject } from "./changing-project.js";
import { settingsFor } from "./settings.js";

/** Longer than a tick of the kernel's clock for files. */
const TICK_MS = 12;

const resultOf = ({ code, errors }: Compilation) => ({ code, errors });

/** After each random change, the cache on disk and a session that stays have to agree with a new compilation. */
export async function compareCaches(seed: number, steps: number, more: Partial<CompileSettings> = {}) {
  const folder = new Folder({ "compiler.cjs": "" });
  const project = new ChangingProject(folder.root, seed);
  const overrides = { module: "commonjs", moduleResolution: "node", target: "es2020", types: ["*"] };
  const settings = settingsFor(folder, { overrides, loadsFiles: seed % 2 === 0, ...more });
  const session = new Session(settings);
  const seen = { hits: 0, hitsAfterReinstall: 0, errors: 0, outputs: new Set<string>() };
  const changes: string[] = [];
  const { now } = Date;
  // Files count as old, so that their times are trusted. That is the harder case.
  Date.now = () => now() + 5000;
  try {
    for (let step = 0; step < steps; step++) {
      await sleep(TICK_MS);
      changes.push(project.change());
      const root = folder.path(project.pick(["src/index.ts", "src/index.ts", "src/index.ts", "src/late.ts"]));
      const expected = resultOf(compile(settings, root));
      const cached = readCached(settings, root);
      const actual = cached ?? compile(settings, root, session);
      if (!cached) writeCached(settings, root, actual);
      expect({ seed, changes, ...resultOf(actual) }).toEqual({ seed, changes, ...expected });
      if (cached) seen.hits++;
      if (cached && changes.at(-1) === "reinstall") seen.hitsAfterReinstall++;
      if (expected.errors) seen.errors++;
      else seen.outputs.add(JSON.stringify(expected.code));
    }
  } finally {
    Date.now = now;
  }
  return seen;
}
