import { affectedBy, drawMermaid, drawText, Graph, parseFilter, select } from "../src/index.js";

const EDGES = { net: [], db: ["net"], app: ["db"], web2: ["app"], dns: [] };
const graph = new Graph(
  Object.keys(EDGES).map((name) => `${name}/dev`),
  (name) => EDGES[name.slice(0, -4)].map((other) => `${other}/dev`),
);
const candidates = graph.names.map((name) => ({
  name,
  path: /app|web/.test(name) ? `apps/${name.slice(0, -4)}` : name.slice(0, -4),
  tags: name === "db/dev" ? { team: "data" } : {},
  changedSince: new Set(name === "app/dev" ? ["main"] : []),
}));
const selected = (filters: string[]) =>
  [...select(filters.map(parseFilter), candidates, graph)].join(" ").replaceAll("/dev", "");

test.each([
  [["db"], "db"],
  [["d*", "net/dev"], "net db dns"],
  [["name=app"], "app"],
  [["./apps/**"], "app web2"],
  [["path=net/"], "net"],
  [["tag=team"], "db"],
  [["tag=team=data..."], "net db"],
  [["web2..."], "net db app web2"],
  [["web2...1"], "app web2"],
  [["^app..."], "net db"],
  [["...db"], "db app web2"],
  [["1...^net"], "db"],
  [["...db..."], "net db app web2"],
  [["!db", "!dns"], "net app web2"],
  [["...net", "!./apps/*"], "net db"],
  [["...net | !db | app..."], "net app"],
  [["...[main...HEAD]"], "app web2"],
  [["[other]"], ""],
])("the filters %j", (filters, expected) => expect(selected(filters)).toBe(expected));

test.each([
  ["!dbb", "matches no stack"],
  ["type=unit", "not name, path or tag"],
  ["db |", "names nothing"],
  ["[main...other]", "only with HEAD"],
])("the filter %j is refused", (filter, message) => expect(() => selected([filter])).toThrow(message));

test("a graph keeps the order through the stacks that are left out, and is drawn", () => {
  const narrowed = graph.narrowedTo(new Set(["web2/dev", "net/dev"]));
  expect(drawText(narrowed)).toBe("net/dev\nweb2/dev  after net/dev");
  expect(drawMermaid(narrowed)).toBe('flowchart TD\n  s0["net/dev"]\n  s1["web2/dev"]\n  s0 --> s1');
  expect(drawMermaid(new Graph(['a"]']))).toContain('["a#34;#93;"]');
});

const FILES = {
  "README.md": "",
  "package-lock.json": "",
  "go.mod": "module example.test/infra",
  "web/Pulumi.yaml": "",
  "web/Pulumi.prod.yaml": "",
  "web/index.ts": `import "../lib/names.js"; import { a } from "@acme/parts/deep"; readFileSync("../site/page.html")`,
  "web/tsconfig.json": `{"compilerOptions": {"paths": {"@x/*": ["../aliased/*"]}}}`,
  "web/inner/Pulumi.yaml": "",
  "web/inner/main.pp": `component "c" "../../modules/c" {}`,
  "lib/names.ts": `export * from "./more"`,
  "lib/more/index.ts": "",
  "lib/unused.ts": "",
  "aliased/a.ts": "",
  "site/page.html": "",
  "parts/package.json": `{"name": "@acme/parts"}`,
  "parts/src/a.ts": "",
  "modules/c/main.pp": "",
  "db/Pulumi.yaml": "",
  "db/__main__.py": "from shared.tags import common\nimport pulumi",
  "db/requirements.txt": "-e ../pylib",
  "shared/tags.py": "",
  "pylib/x.py": "",
  "app/Pulumi.yaml": "",
  "app/main.go": `import "example.test/infra/internal/names"`,
  "internal/names/names.go": "",
  "internal/other/other.go": "",
};
const PROJECTS = ["web", "web/inner", "db", "app"];

test.each([
  ["README.md", ""],
  ["web/Pulumi.prod.yaml", ""],
  ["lib/unused.ts", ""],
  ["internal/other/other.go", ""],
  ["web/index.ts", "web"],
  ["package-lock.json", "web"],
  ["lib/more/index.ts", "web"],
  ["aliased/a.ts", "web"],
  ["site/page.html", "web"],
  ["parts/src/a.ts", "web"],
  ["web/inner/main.pp", "web/inner"],
  ["modules/c/main.pp", "web/inner"],
  ["shared/tags.py", "db"],
  ["pylib/x.py", "db"],
  ["internal/names/names.go", "app"],
  ["go.mod", "app"],
])("a change of %s affects %j", (file, expected) => {
  const isAffected = affectedBy(new Set([file]), {
    files: Object.keys(FILES),
    read: (path) => FILES[path],
    projects: PROJECTS,
  });
  expect(PROJECTS.filter((project) => isAffected([project])).join(" ")).toBe(expected);
});
