import { posix } from "node:path";
import { startEmitter, without } from "../../codegen-core/test/support/emitter.js";
import { emitterSuite } from "../../codegen-core/test/support/emitter-suite.js";
import { AWKWARD, SHOP } from "../../codegen-core/test/support/fixtures.js";
import { expectGolden } from "../../codegen-core/test/support/golden.js";
import { component } from "../src/component.js";

const emitter = await startEmitter(component);

emitterSuite(component);

test("the reference of an ordinary package", async () => {
  const nodejs = {
    importStatement: 'import * as shop from "@pulumi/shop";',
    signatures: { "shop:index:getPrice": "shop.getPrice(args): Promise<GetPriceResult>" },
  };
  const files = await emitter.sdk(SHOP, { descriptions: { nodejs } });
  // These are copied from `static`.
  expectGolden(import.meta.url, "reference-shop", without(files, /^(search\.js|tabs\.js|style\.css)$/));
});

test.each([SHOP, AWKWARD])("every link in the reference of $name leads to one of its files", async (schema) => {
  const files = await emitter.sdk(schema);
  const targets = Object.entries(files).flatMap(([path, text]) =>
    [...text.matchAll(/ (?:href|src)="([^#].*?)"/g)].map(([, link = ""]) => posix.join(posix.dirname(path), link)),
  );
  expect(new Set(targets)).toEqual(new Set(Object.keys(without(files, /search-index/))));
});

test("a schema's text cannot add markup, scripts or images to a page", async () => {
  const markup = "<b>bold</b>";
  const description = `${markup} [link](javascript:alert(1)) ![image](https://example.com/a.png) *kept*`;
  const described = { description, deprecationMessage: markup };
  const files = await emitter.sdk({
    name: "p",
    displayName: markup,
    types: { "p:m:E": { ...described, type: "string", enum: [{ ...described, name: markup, value: markup }] } },
    resources: {
      [`p:m:${markup}`]: {
        ...described,
        inputProperties: { [markup]: { ...described, type: "string", default: markup } },
      },
    },
  });
  const pages = Object.entries(files)
    .flatMap(([path, text]) => (path.endsWith(".html") ? text : []))
    .join("");
  expect(pages).not.toMatch(/<b>|<img|href="javascript/);
  expect(pages).toMatch(/&lt;b&gt;bold[^]*<em>kept<\/em>/);
});

const fences = (...names) => names.map((name) => `\`\`\`${name}\n${name} code\n\`\`\``).join("\n");

async function pageOf(description) {
  const inputProperties = { hasIssues: { type: "string" } };
  return (await emitter.sdk({ name: "p", resources: { "p:index:R": { description, inputProperties } } }))["R.html"];
}

test.each([
  ["a heading", `Intro.\n\n## Example Usage\n\n${fences("typescript", "python")}`, "Example Usage"],
  ["a lower heading", `Intro.\n\n### Basic\n\n${fences("typescript", "python")}`, "Usage"],
  ["no heading", `Intro.\n${fences("typescript", "python")}`, "Usage"],
])("inputs come between the introduction and examples under %s, and the contents list both", async (_, text, title) => {
  const page = await pageOf(text);
  expect(page).toMatch(new RegExp(`<main>[^]*Intro\\.[^]*>Inputs</h2>[^]*>${title}</h2>[^]*typescript code`));
  const ids = [...page.matchAll(/<h[23] id="(.*?)"/g)].map(([, id]) => id);
  expect([...page.matchAll(/href="#(.*?)"/g)].map(([, id]) => id)).toEqual(ids);
  expect(ids.length).toBeGreaterThan(1);
});

test("only versions of one example become tabs, in one order", async () => {
  const page = await pageOf(`${fences("go", "ts", "go", "csharp", "sh", "yaml")}\n\n## Same\n\n## Same`);
  const groups = page.split('<div class="tabs">').slice(1);
  expect(groups.map((group) => [...group.matchAll(/data-language="(.*?)"/g)].map(([, name]) => name))).toEqual([
    ["TypeScript", "Go"],
    ["Go", "C#"],
  ]);
  expect(page).toMatch(/sh code[^]*yaml code/);
  expect(new Set(page.match(/id="same[^"]*"/g)).size).toBe(2);
});
