import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";

afterAll(removeSandboxes);

const note = (name: string, inputs: string, options = "") =>
  `new pulumi.CustomResource("notes:index/note:Note", "${name}", { ${inputs} }, { ${options} });`;

async function withNotes(): Promise<Sandbox> {
  const box = await Sandbox.create();
  Object.assign(box.env, { NOTES_DIR: box.cloud, PATH: join(TOOLS, "bridged") + delimiter + box.env.PATH });
  return box;
}

test("a large object that is half made is recorded whole", async () => {
  const box = await withNotes();
  const text = "A long note. ".repeat(40_000);
  box.program(note("a", `text: "${text}"`));
  expect(await box.fails("up --yes --skip-preview", { env: { NOTES_PROBLEM: "not ready" } })).toContain("not ready");
  const { id, outputs, initErrors } = await box.resource("a");
  expect([[id], outputs?.text === text, initErrors?.length]).toEqual([readdirSync(box.cloud), true, 1]);
});

test("a provider on the Terraform bridge creates, updates, replaces, refreshes, imports and destroys", async () => {
  const box = await withNotes();
  const notes = () =>
    Object.fromEntries(readdirSync(box.cloud).map((name) => [name, readFileSync(join(box.cloud, name), "utf8")]));

  await box.program(note("a", `text: "one", token: "hush-hush"`)).ok("up --yes");
  const [first = ""] = Object.keys(notes());
  expect(first).toMatch(/^a-[0-9a-f]{7}$/);
  expect(JSON.stringify((await box.resource("a")).outputs)).not.toContain("hush-hush");
  const logged = await box.ok("preview --expect-no-changes --logflow --logtostderr -v=9");
  expect([logged.stderr.includes("info#err: "), logged.all.includes("hush-hush")]).toEqual([true, false]);
  expect((await box.program(note("a", `text: "two"`)).ok("up --yes")).stdout).toContain('~ text: "one" => "two"');
  expect(notes()).toEqual({ [first]: "two" });

  const replaced = note("a", `text: "two", folder: "x"`);
  await box.up(replaced);
  const [second = ""] = Object.keys(notes());
  expect([second === first, notes()]).toEqual([false, { [second]: "two" }]);

  writeFileSync(join(box.cloud, second), "edited");
  expect((await box.ok("refresh --skip-preview")).stdout).toContain("1 changed");
  expect((await box.resource("a")).outputs).toMatchObject({ text: "edited", size: 6 });

  for (const name of ["by-command", "by-option"]) writeFileSync(join(box.cloud, name), "found");
  await box.ok("import notes:index/note:Note b by-command --skip-preview --protect=false");
  await box.up(
    replaced +
      note("b", `name: "by-command", text: "found"`) +
      note("c", `name: "by-option", text: "changed"`, `import: "by-option"`),
  );
  expect(notes()).toEqual({ [second]: "two", "by-command": "found", "by-option": "changed" });
  await box.ok("destroy --yes");
  expect(notes()).toEqual({});
});
