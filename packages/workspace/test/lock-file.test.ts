import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readLockFile } from "../src/index.js";

const folder = mkdtempSync(join(tmpdir(), "purlin-lock-"));
afterAll(() => rmSync(folder, { recursive: true }));

test.each([
  ['{"version": 2}', "it has format 2"],
  ['// pinned\n{"version": 1}', "purlin-lock.json:1: JSON cannot have comments"],
  ['{"version": 1,\n"plugins": [{"kind": "Resource", "name": "a", "version": "1.0.0"}]}', "is not the kind"],
  [
    '{"version": 1, "plugins": [{"kind": "tool", "name": "a", "version": "1.0.0", "checksums": {"any": "x"}}]}',
    "not a digest",
  ],
])("%j is refused", async (text, message) => {
  writeFileSync(join(folder, "purlin-lock.json"), text);
  await expect(readLockFile(folder)).rejects.toThrow(message);
});
