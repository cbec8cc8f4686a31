import { rmSync } from "node:fs";
import { serveComments, TOKEN } from "../../pull-requests/test/host.js";
import { SetMarkdown } from "../src/display/set-markdown.js";
import { objects, Shell } from "./session.js";

const thing = (name: string, text: string) => `resource "${name}" "test:index:Thing" {\n  text = ${text}\n}\n`;
const net = (text: string, name = "main") =>
  `${thing(name, `"${text}"`)}output "text" { value = ${name}.text }\noutput "spare" { value = 1 }\n`;
const DB = `resource "net" "pulumi:pulumi:StackReference" { name = "organization/net/dev" }\n${thing("data", '"in ${net.outputs["text"]}"')}`;

async function deployed() {
  const shell = new Shell();
  rmSync(shell.path("Pulumi.yaml"));
  for (const [name, program] of Object.entries({ db: DB, net: net("first") })) {
    shell.write(`${name}/Pulumi.yaml`, `name: ${name}\nruntime: pcl\n`);
    shell.write(`${name}/main.pp`, program);
    await shell.ok(`-C ${name} stack init dev`);
  }
  expect(await shell.ok("graph -s dev --run-program")).toBe("net/dev\ndb/dev   after net/dev\n");
  expect(await shell.ok("up --all -s dev", { keys: ["y\r"] })).toMatch(
    /net\/dev \| +\+ created +test:index:Thing main/,
  );
  return shell;
}

test("one preview, one plan and one summary", async () => {
  const shell = await deployed();
  expect(await shell.ok("preview --all -s dev")).toContain(
    "Stacks:\n  net/dev  2 unchanged\n  db/dev   2 unchanged\n\n",
  );
  shell.write("net/main.pp", net("second").replace(/output "spare".*/, ""));
  const preview = await shell.ok("preview --all -s dev --save-plan plan.json");
  expect(preview).toContain("because its `text` comes from net/dev's `main`, which is updated because `text` changed");
  expect(preview).toContain("db/dev refers to net/dev, and may use what this removes from its outputs: spare");
  await shell.fails("preview --all -s dev --expect-no-changes", 7);
  expect((await shell.run("-C net preview")).stderr).toContain("removes from its outputs: spare");
  expect(await shell.json("up --all -s dev --plan plan.json --yes --json")).toMatchObject({
    isPreview: false,
    stacks: ["net/dev", "db/dev"].map((name) => ({ name, result: "succeeded", summary: { update: 1 } })),
  });
  objects.set("first", { text: "drifted" });
  expect(await shell.run("drift --all -s dev")).toMatchObject({
    code: 7,
    stdout: expect.stringMatching(/In net\/dev:\n {2}has changed[^]*1 drifted/),
  });
  await shell.ok("refresh --all -s dev --yes");
  await shell.ok("destroy --all -s dev --yes");
  expect(objects.size).toBe(0);
});

test("a set needs its stack's name, refuses the flags of one stack, and names what has failed", async () => {
  const shell = await deployed();
  expect(await shell.fails("up --all --yes")).toContain("Pass --stack");
  expect(await shell.fails("up --all -s dev --target x")).toContain("cannot be used together");
  expect(await shell.fails("-C net up --filter net")).toContain("--filter needs --all");
  shell.write("net/main.pp", "broken {");
  const { code, stdout, stderr } = await shell.run("up --all -s dev --yes");
  expect([code, stderr]).toEqual([1, expect.stringContaining("2 of 2 stacks did not succeed")]);
  expect(stdout).toMatch(/net\/dev +failed: .*\n +db\/dev +skipped, because net\/dev comes before it/);
});

test("a stack that others refer to is renamed, destroyed or removed only after they are named", async () => {
  const shell = await deployed();
  expect(await shell.fails("-C net stack rename other", 2)).toContain("db/dev refers to net/dev");
  for (const command of ["-C net destroy", "-C net stack rm", "destroy --all -s dev --filter net"])
    expect(await shell.fails(command, 1, { keys: ["n\r"] })).toMatch(/db\/dev refers to net\/dev[^]*declined/);
  await shell.ok("-C db stack rename other");
});

test("refactor lists, asks and moves", async () => {
  const shell = await deployed();
  shell.write("net/main.pp", net("changed", "renamed"));
  const [from, to] = ["main", "renamed"].map((name) => `urn:pulumi:dev::net::test:index:Thing::${name}`);
  expect(await shell.ok("-C net refactor --yes")).toContain("Nothing is known");
  shell.write("moves.yaml", `${from}: ${to}\n`);
  expect(await shell.ok("refactor --all -s dev --mapping moves.yaml", { keys: ["y\r"] })).toContain(
    `${from}\n    => ${to}`,
  );
  expect((await shell.json("-C net preview --output json")).summary).toEqual({ same: 1, update: 1 });
});

test("a preview is posted and then replaced, by a failure too", async () => {
  const shell = await deployed();
  const { url, comments } = await serveComments({ id: 1, type: "User" });
  shell.env.GITHUB_TOKEN = TOKEN;
  shell.write("net/main.pp", net("```</details> @everyone", "other"));
  await shell.ok(`preview --all -s dev --comment=${url}/a/b/pull/7`);
  await shell.ok(`-C db preview --comment=${url}/a/b/pull/7`);
  expect(comments[0].body).toMatch(/-->\n### Preview of 2 stacks.*\n\n```diff\nIn net\/dev:\nThis deletes 1 object/);
  expect(comments[0].body.replace(/^(`{3,})diff\n[^]*?\n\1$/gm, "")).not.toContain("@everyone");
  shell.write("net/Pulumi.yaml", "name: [");
  shell.write("db/Pulumi.yaml", "name: [");
  await shell.fails(`preview --all -s dev --comment=${url}/a/b/pull/7`);
  expect(comments.map(({ body }) => body.split("\n")[1])).toEqual([
    expect.stringContaining("2 not previewed"),
    expect.stringContaining("Preview of `db/dev`"),
  ]);
});

test.each([3, 400])("the comment for %i large stacks fits, and starts with what is deleted", (count) => {
  let markdown = "";
  const display = new SetMarkdown(
    { paint: (_, text) => text, preview: true, noun: "update" },
    65_000,
    (text) => (markdown = text),
  );
  const results = Array.from({ length: count }, (_, index) => ({
    name: `p${index}/dev`,
    result: "succeeded",
    resourceChanges: {},
    warnings: [],
  }));
  for (const [index, result] of results.entries()) {
    const state = { custom: true, id: "1", type: "a:b:C" };
    const metadata = { op: "delete", urn: "urn:pulumi:dev::p::a:b:C::precious", old: state, logical: true };
    const events = [
      {
        diagnosticEvent: {
          severity: "info",
          message: `${"`".repeat(500)}\n`.repeat(100) + "text\n".repeat(count > 3 ? 0 : 20_000),
        },
      },
      ...(index === count - 1 ? [{ resourcePreEvent: { metadata } }, { resOutputsEvent: { metadata } }] : []),
      { summaryEvent: { result: "succeeded" } },
    ];
    for (const [sequence, event] of events.entries())
      display.handle({ sequence, timestamp: 0, ...event }, "preview", result.name);
    display.finish(result);
  }
  display.conclude(results);
  expect([markdown.length <= 65_000, markdown.slice(0, 300)]).toEqual([true, expect.stringContaining("precious")]);
});
