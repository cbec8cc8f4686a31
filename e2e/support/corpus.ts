// Public test data that is not part of the repository. CONTRIBUTING.md says where each part comes from.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { REPOSITORY } from "./sandbox.js";

export const CORPUS: string = resolve(REPOSITORY, process.env.PURLIN_CORPUS || "../shared/corpus");

/** Defines tests that read these folders of the corpus. If one is absent, it reports `title` as skipped instead. */
export function describeWithCorpus(title: string, folders: readonly string[], define: () => void): void {
  const absent = folders.map((folder) => resolve(CORPUS, folder)).find((path) => !existsSync(path));
  if (absent === undefined) return describe(title, define);
  process.stderr.write(`Skipped "${title}": ${absent} does not exist. See PURLIN_CORPUS in CONTRIBUTING.md.\n`);
  test.skip(title, () => undefined);
}
