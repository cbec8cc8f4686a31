import {
  chownSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cacheFolder, ensurePrivateFolder, trimCache, trimNodeCache } from "../src/cache-folder.js";

const root = mkdtempSync(join(tmpdir(), "purlin-caches-"));
afterAll(() => rmSync(root, { recursive: true }));

const HOUR = 3600 * 1000;
const start = Date.now();

/** Each file has `size` bytes, and was last used that many hours from now. */
function cacheWith(folder: string, size: number, hours: Record<string, number>): string {
  mkdirSync(folder, { recursive: true });
  for (const [name, hour] of Object.entries(hours)) {
    writeFileSync(join(folder, name), "");
    truncateSync(join(folder, name), size);
    utimesSync(join(folder, name), new Date(start + hour * HOUR), new Date(start));
  }
  return folder;
}

test.each([
  ["the size", { bytes: 25, days: 30 }, ["b", "c"]],
  ["the age", { bytes: 1000, days: 1 }, ["b", "c", "d"]],
  ["neither, for a file that is in use", { bytes: 0, days: 0 }, ["b"]],
])("what was used longest ago is dropped, by %s", (name, bounds, kept) => {
  const folder = cacheWith(join(root, name), 10, { a: 1, b: 40, c: 30, d: 20 });
  trimCache(folder, bounds, start + 40 * HOUR);
  expect(readdirSync(folder)).toEqual(kept);
});

test("Node's cache is trimmed through its subfolders, once an hour", () => {
  const env = { PULUMI_HOME: root };
  trimNodeCache(env);
  const folder = join(cacheFolder(env, "node"), "v24");
  mkdirSync(folder, { recursive: true });
  trimNodeCache(env);
  cacheWith(folder, 200 * 2 ** 20, { old: 0.1, new: 0.2 });
  trimNodeCache(env, start + HOUR / 2);
  expect(readdirSync(folder)).toEqual(["new", "old"]);
  trimNodeCache(env, start + 2 * HOUR);
  expect(readdirSync(folder)).toEqual(["new"]);
});

test("a folder is made or closed for its owner, and another user's is not used", () => {
  const folder = join(root, "open");
  mkdirSync(folder, { mode: 0o755 });
  expect([ensurePrivateFolder(folder), statSync(folder).mode & 0o777]).toEqual([true, 0o700]);
  expect(ensurePrivateFolder("/dev/null/none")).toBe(false);
  const isRoot = process.geteuid!() === 0;
  if (isRoot) chownSync(folder, 1, 1);
  expect(ensurePrivateFolder(isRoot ? folder : "/")).toBe(false);
});
