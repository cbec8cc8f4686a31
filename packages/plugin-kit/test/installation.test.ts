import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { isEnabled, pulumiHome } from "../src/index.js";
import { assertPeersInstalled, installHint } from "../src/installation.js";

const root = mkdtempSync(join(tmpdir(), "purlin-plugin-kit-"));
afterAll(() => rmSync(root, { recursive: true }));

function write(path: string, content = "{}"): string {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), content);
  return join(root, path);
}
for (const file of ["npm/package.json", "yarn/package.json", "yarn/yarn.lock"]) write(file);

test.each([
  ["clone/packages", 'Run `npm install a "b@^1"`.'],
  ["prefix/lib/node_modules", 'Run `npm install --global a "b@^1"`.'],
  ["global/5/node_modules/.pnpm", 'Run `pnpm add --global a "b@^1"`.'],
  ["npm/node_modules", 'Run `npm install a "b@^1"` in ROOT/npm.'],
  ["npm/node_modules/.pnpm", 'Run `pnpm add a "b@^1"` in ROOT/npm.'],
  ["yarn/node_modules", 'Run `yarn add a "b@^1"` in ROOT/yarn.'],
])("the hint for a Purlin in %s is: %s", (folder, hint) => {
  expect(installHint(["a", "b@^1"], join(root, folder, "cli/index.js"))).toBe(hint.replace("ROOT", root));
});

test("a missing peer is named with the range that its importer wants", () => {
  write("npm/node_modules/store/package.json", JSON.stringify({ peerDependencies: { "absent-sdk": "~2.1.0" } }));
  write("npm/node_modules/present-sdk/index.js", "");
  const importer = pathToFileURL(write("npm/node_modules/store/dist/index.js", "")).href;
  expect(() => assertPeersInstalled(importer, ["present-sdk"], "S3")).not.toThrow();
  expect(() => assertPeersInstalled(importer, ["present-sdk", "absent-sdk"], "S3")).toThrow(
    expect.objectContaining({
      message: "S3 needs absent-sdk, which Purlin does not bring",
      hint: expect.stringContaining('npm install "absent-sdk@~2.1.0"'),
    }),
  );
});

test("switches and the home folder are read as Pulumi reads them", () => {
  expect(["1", "TRUE", "yes", "0", ""].map((A) => isEnabled({ A }, "A"))).toEqual([true, true, false, false, false]);
  expect([pulumiHome({ HOME: "/me" }), pulumiHome({ HOME: "/me", PULUMI_HOME: "/p" })]).toEqual(["/me/.pulumi", "/p"]);
});
