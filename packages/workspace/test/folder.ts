import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const root = mkdtempSync(join(tmpdir(), "purlin-workspace-"));
afterAll(() => rmSync(root, { recursive: true }));

export function folderWith(files: Record<string, string | Buffer> = {}): string {
  const folder = mkdtempSync(join(root, "p"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}
