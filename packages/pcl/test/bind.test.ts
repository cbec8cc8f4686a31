import { bind, errorsOf } from "./support.js";

test("all mistakes come in one run, each with its place, an excerpt and the nearest name", async () => {
  const errors = await errorsOf({
    "a.pp": `resource "top" "shop:index:Shelf" {\n  name = "a"\n  sise = 1\n}\nresource "low" "shop:index:Shelv" {}\n`,
    "b.pp": `one = tpo.name\nsecond = top.nane\nthree = lenght([])\nfour = 1 +\n`,
  });
  expect(errors.match(/^\w\.pp:\d+/gm)).toEqual(["a.pp:3", "a.pp:5", "b.pp:1", "b.pp:2", "b.pp:3", "b.pp:4"]);
  expect(errors).toMatch(/a\.pp:3:3: error: .*\n +3 \| {3}sise = 1\n +\| {3}\^{4}\n/);
  expect([...errors.matchAll(/Did you mean "(.*)"/g)].map(([, name]) => name)).toEqual([
    "size",
    "shop:index:Shelf",
    "top",
    "name",
    "length",
  ]);
});

test.each([
  ["a cycle", "a = b\nb = c\nc = a", /a -> b -> c -> a/],
  ["a name that is declared twice", "a = 1\nconfig a {}", /main\.pp:2:8.*declared already, at main\.pp:1/],
  ["an input of the wrong type", 'resource a "shop:index:Shelf" {\n name = [1]\n}', /main\.pp:2:9: error/],
  ["a package with no plugin", 'resource a "shoq:index:Shelf" {}', /"shoq" cannot be loaded: no such plugin/],
  ["deep brackets", `a = ${"[".repeat(50_000)}`, /200/],
  ["a long sum", `a = 1${" + 1".repeat(50_000)}`, /200/],
  [
    "a value that deepens line by line",
    Array.from({ length: 5000 }, (_, at) => `v${at + 1} = [v${at}]\n`).join("") + "v0 = 1",
    /200 levels/,
  ],
  [
    "a cycle of components",
    { "main.pp": 'component a "./a" {}', "a/main.pp": 'component b "../b" {}', "b/main.pp": 'component a "../a" {}' },
    /a -> b -> a/,
  ],
])("%s is refused", async (_, files, message) => {
  expect(await errorsOf(files)).toMatch(message);
});

test("a missing input is an error, and a warning when that is asked for", async () => {
  const source = 'resource a "shop:index:Shelf" {}';
  expect(await errorsOf(source)).toMatch(/error: .*"name"/);
  const { project, diagnostics } = await bind(source, { strict: false });
  expect([project?.root.nodes.length, diagnostics.map(({ severity }) => severity)]).toEqual([1, ["warning"]]);
});

test("a long chain is ordered against the file, with no recursion", async () => {
  const lines = Array.from({ length: 20_000 }, (_, at) => `v${at} = v${at + 1}\n`);
  const { project } = await bind(`${lines.join("")}v20000 = 1`);
  const names = project?.root.nodes.map((node) => "variable" in node && node.variable.name);
  expect(names).toEqual(Array.from({ length: 20_001 }, (_, at) => `v${20_000 - at}`));
});
