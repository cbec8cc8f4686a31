import { chmodSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { Folder } from "../../language-kit/test/harness.js";
import { readCached, writeCached } from "../src/typescript/cache.js";
import { compile } from "../src/typescript/compile.js";
import { withoutDocComments } from "../src/typescript/declarations.js";
import { Session } from "../src/typescript/session.js";
import { compareCaches } from "./compare-caches.js";
import { settingsFor } from "./settings.js";

const SEEDS = Array.from({ length: process.env.PURLIN_LONG ? 60 : 2 }, (_, seed) => seed + 1);

test.each(SEEDS)(
  "seed %i: whatever is edited, added, shadowed, linked or reinstalled, caches change no result",
  async (seed) => {
    const { hits, errors, outputs } = await compareCaches(seed, 90);
    // The comparison is not empty.
    expect([hits > 5, errors + outputs.size > 5]).toEqual([true, true]);
  },
);

const PACKAGE = { "node_modules/pkg/index.d.ts": "export type T = number;" };

function project() {
  const folder = new Folder({
    ...PACKAGE,
    "compiler.cjs": "",
    "tsconfig.json": `{ "compilerOptions": { "noLib": true, "types": [] } }`,
    "index.ts": `import type { T } from "pkg";\nexport const one: T = 1;`,
  });
  return { folder, settings: settingsFor(folder), entry: folder.path("index.ts") };
}

test("a fresh install of the same packages keeps the cache", () => {
  const { folder, settings, entry } = project();
  writeCached(settings, entry, compile(settings, entry));
  rmSync(folder.path("node_modules"), { recursive: true });
  expect(readCached(settings, entry)).toBeUndefined();
  folder.write(PACKAGE);
  expect(readCached(settings, entry)?.code[entry]).toContain("exports.one = 1");
});

test("a link that comes to lead to another copy of a package is a change", () => {
  const { folder, settings, entry } = project();
  folder.write({ "one/index.d.ts": "export type T = number;", "two/index.d.ts": "export type T = string;" });
  const link = (target: string) => {
    rmSync(folder.path("node_modules/pkg"), { recursive: true });
    symlinkSync(folder.path(target), folder.path("node_modules/pkg"));
  };
  link("one");
  writeCached(settings, entry, compile(settings, entry));
  link("two");
  expect(readCached(settings, entry)).toBeUndefined();
});

test("a link in an installed package whose target appears is a change", () => {
  const { folder, settings, entry } = project();
  symlinkSync(folder.path("built.ts"), folder.path("node_modules/pkg/index.ts"));
  const { now } = Date;
  Date.now = () => now() + 5000;
  try {
    writeCached(settings, entry, compile(settings, entry));
    expect(readCached(settings, entry)).toBeDefined();
    folder.write({ "built.ts": "export type T = string;" });
    expect(readCached(settings, entry)).toBeUndefined();
  } finally {
    Date.now = now;
  }
});

test("a session parses again only what has changed, and knows when its own code has", () => {
  const { folder, settings, entry } = project();
  const session = new Session(settings);
  const parse = () => {
    session.begin();
    const program = session.createProgram([entry], { noLib: true, types: [] });
    return ["index.ts", "node_modules/pkg/index.d.ts"].map((name) => program.getSourceFile(folder.path(name))!);
  };
  const before = parse();
  folder.write({ "index.ts": `import "pkg";` });
  expect(parse().map((file, at) => file === before[at])).toEqual([false, true]);
  expect(session.isOutdated).toBe(false);
  folder.write({ "compiler.cjs": "// newer" });
  expect(session.isOutdated).toBe(true);
});

test("a cache that was restored with open permissions is closed again", () => {
  const { settings, entry } = project();
  writeCached(settings, entry, { inputs: {}, code: {}, errors: "" });
  chmodSync(settings.cacheDirectory, 0o777);
  expect(readCached(settings, entry)).toBeDefined();
  expect([statSync(settings.cacheDirectory).mode & 0o777, readdirSync(settings.cacheDirectory).length]).toEqual([
    0o700, 1,
  ]);
});

test.each([
  [
    "/** é */\ntype A = 'é';\n\t/**\n * b\n */ type B = 1; /** stays */",
    "/**/\ntype A = 'é';\n\t/**/ type B = 1; /** stays */",
  ],
  ["/* outer\n/** inner */ type A = 1;", "/* outer\n/**/ type A = 1;"],
  ["/**/ type A = 1; /* a */\n/** open", undefined],
  ["type A = `\n/** text */`;", undefined],
  ["type A = '\\\n/** text */';", undefined],
])("the doc comments of an installed package are emptied, and nothing else: %j", (text, expected) => {
  expect(withoutDocComments(Buffer.from(text))).toBe(expected ?? text);
});
