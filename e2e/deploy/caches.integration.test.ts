import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { filesUnder, removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

const cacheOf = (box: Sandbox) => join(box.root, ".pulumi/purlin");
const printed = async (box: Sandbox) => /says (\w+)/.exec((await box.ok("preview")).all)?.[1];

function install(box: Sandbox, folder: string, source: string, main = "index.js") {
  box.write(`${folder}/package.json`, JSON.stringify({ main }));
  box.write(`${folder}/${main}`, source);
}

test.concurrent("a package's entry point is used as soon as it has been built", async () => {
  const box = await Sandbox.create();
  box.write("node_modules/word/package.json", `{ "main": "dist/index.js" }`);
  box.write("node_modules/word/index.js", `module.exports = "stale";`);
  mkdirSync(join(box.project, "node_modules/word/dist"));
  box.program(`console.log("says", require("word"));`);
  expect(await printed(box)).toBe("stale");
  box.write("node_modules/word/dist/index.js", `module.exports = "built";`);
  expect(await printed(box)).toBe("built");
});

test.concurrent("a dependency can evaluate code that imports, and its errors keep their lines", async () => {
  const box = await Sandbox.create();
  const evaluating = `const text = "imp" + "ort('node:path')";
    module.exports = () => Promise.all([eval(text), new Function("return " + text)()]);`;
  install(box, "node_modules/importer", evaluating);
  install(box, "node_modules/thrower", `#!/usr/bin/env node\n\nmodule.exports = () => { throw new Error("no"); };`);
  box.program(`require("importer")().then(require("thrower"));`);
  for (let run = 0; run < 2; run++) expect(await box.fails("preview")).toContain("thrower/index.js:3:32");
});

test.concurrent("caches are owner-only, hold no secret, are shared, and are bypassed when damaged", async () => {
  const box = await Sandbox.create();
  box.writeProject("nodejs");
  rmSync(join(box.project, "index.js"));
  box.write(
    "index.ts",
    `import * as pulumi from "@pulumi/pulumi";
    export const key = new pulumi.Config().requireSecret("key");
    console.log("says original");`,
  );
  await box.ok("config set --secret key hush-hush");
  expect(await Promise.all([printed(box), printed(box)])).toEqual(["original", "original"]);

  const files = filesUnder(cacheOf(box));
  expect(filesUnder(join(cacheOf(box), "typescript"))).toHaveLength(1);
  for (const file of files) {
    const bytes = readFileSync(file);
    expect(statSync(file).mode & 0o077).toBe(0);
    expect(bytes.includes("hush-hush") || bytes.includes("correct horse")).toBe(false);
    const word = bytes.indexOf("says original");
    if (word >= 0) bytes.write("says tampered", word);
    else for (let at = bytes.length >> 1; at < bytes.length; at += 97) bytes[at]! ^= 0xff;
    writeFileSync(file, bytes);
  }
  expect(await printed(box)).toBe("original");
});

test.concurrent("a cache that cannot be written is left out", async () => {
  const box = await Sandbox.create();
  rmSync(cacheOf(box), { recursive: true, force: true });
  writeFileSync(cacheOf(box), "");
  box.program(`console.log("says so");`);
  expect(await printed(box)).toBe("so");
});

test.concurrent("a function that cannot be serialized is named with its file and line", async () => {
  const box = await Sandbox.create();
  box.program(`const native = process.hrtime.bigint.bind(null);
    function outer() { return native(); }
    module.exports = pulumi.runtime.serializeFunction(outer);`);
  expect(await box.fails("preview")).toMatch(/function 'outer': index\.js\(3,\d+\)/);
});
