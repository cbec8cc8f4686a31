// A golden file holds all the files of one case, each under a line `-- path --`.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { Files } from "./emitter.js";

/** Compares `files` with `golden/<name>.txt` beside the test. With PURLIN_UPDATE_GOLDEN=1 it rewrites that file. */
export function expectGolden(testUrl: string, name: string, files: Files): void {
  const golden = new URL(`golden/${name}.txt`, testUrl);
  const actual = Object.keys(files)
    .sort()
    .map((path) => `-- ${path} --\n${files[path]}`)
    .join("");
  if (process.env.PURLIN_UPDATE_GOLDEN) {
    mkdirSync(new URL(".", golden), { recursive: true });
    writeFileSync(golden, actual);
  }
  expect(actual).toBe(readFileSync(golden, "utf8"));
}
