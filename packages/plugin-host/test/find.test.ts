import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findPlugin } from "../src/index.js";

const root = mkdtempSync(join(tmpdir(), "purlin-find-"));
afterAll(() => rmSync(root, { recursive: true }));
for (const folder of [
  "project",
  "path",
  ...["1.0.0", "1.10.0", "2.0.0-rc.1", "3.0.0"].map((version) => `plugins/resource-x-v${version}`),
]) {
  mkdirSync(join(root, folder), { recursive: true });
  writeFileSync(join(root, folder, "pulumi-resource-x"), "", { mode: 0o755 });
}
writeFileSync(join(root, "plugins/resource-x-v3.0.0.partial"), "");

async function find(version: string | undefined, env = {}, overrides = []) {
  const found = await findPlugin(
    { kind: "resource", name: "x", version },
    { env: { PULUMI_HOME: root, ...env }, projectDirectory: root, overrides },
  );
  return found?.directory?.slice(root.length + 1);
}

test("the project wins over PATH, and PATH over the cache", async () => {
  const PATH = join(root, "path");
  expect(
    await find("1.0.0", { PATH }, [{ kind: "resource", name: "x", version: "", path: join(root, "project") }] as never),
  ).toBe("project");
  expect(await find("1.0.0", { PATH })).toBe("path");
  expect(await find("1.0.0", { PATH, PULUMI_IGNORE_AMBIENT_PLUGINS: "1" })).toBe("plugins/resource-x-v1.0.0");
});

test("the cache gives the exact version, or else the newest that is stable and whole", async () => {
  expect(await find(undefined)).toBe("plugins/resource-x-v1.10.0");
  expect(await find("1.1.0")).toBeUndefined();
});

test.each([
  ["language", "nodejs", undefined, "purlin"],
  ["resource", "pulumi-python", undefined, "purlin"],
  ["resource", "terraform-provider", "1.0.0-purlin", "purlin"],
  ["resource", "terraform-provider", "0.14.0", "path"],
  ["resource", "terraform-provider", undefined, "path"],
  ["language", "yaml", undefined, "path"],
] as const)(
  "with Pulumi's on PATH, the %s plugin %s of version %s comes from %s",
  async (kind, name, version, source) => {
    writeFileSync(join(root, "path", `pulumi-${kind}-${name}`), "", { mode: 0o755 });
    const env = { PULUMI_HOME: root, PATH: join(root, "path") };
    const found = await findPlugin({ kind, name, version }, { env, projectDirectory: root, overrides: [] });
    expect(found?.source).toBe(source);
  },
);
