import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { objects, Shell } from "./session.js";

const OUTPUTS = `output "no good" {\n  value = 1\n}\noutput "text" {\n  value = "it's $(touch x)"\n}\noutput "key" {\n  value = secret("hush-hush")\n}\n`;

async function withStack(texts?: Record<string, string>) {
  const shell = new Shell();
  await shell.ok("stack init dev");
  shell.program(texts ?? {}, OUTPUTS);
  if (texts) await shell.ok("up --skip-preview");
  return shell;
}

describe("a command keeps the user's files", () => {
  test("import --out refuses a file that has content, before it imports", async () => {
    const shell = await withStack();
    objects.set("found", { text: "found" });
    const program = shell.read("main.pp");
    expect(await shell.fails("import test:index:Thing a found --yes --out main.pp")).toContain("main.pp exists");
    expect([shell.read("main.pp"), await shell.json("stack history --json")]).toEqual([program, []]);
    shell.write("imported.txt", "");
    await shell.ok("import test:index:Thing a found --skip-preview --out imported.txt");
    expect(shell.read("imported.txt")).toMatch(
      /resource "a" "test:index:Thing" \{\n +text = "found"[^]*protect = true/,
    );
  });

  test("gen-markdown replaces only its own page", async () => {
    const shell = new Shell();
    await shell.ok("gen-markdown docs");
    await shell.ok("gen-markdown docs");
    shell.write("docs/cli.md", "# Command reference\n\nMine.");
    await shell.fails("gen-markdown docs");
    expect(shell.read("docs/cli.md")).toContain("Mine.");
  });

  test("an output that is a pipe stays one", async () => {
    const shell = await withStack();
    execFileSync("mkfifo", [shell.path("pipe")]);
    const [text] = await Promise.all([readFile(shell.path("pipe"), "utf8"), shell.ok("stack export --file pipe")]);
    expect([JSON.parse(text).version, statSync(shell.path("pipe")).isFIFO()]).toEqual([3, true]);
  });
});

describe("deploying", () => {
  test("an update needs --yes or an answer, and Ctrl-C and Ctrl-D cancel the question", async () => {
    const shell = await withStack();
    shell.program({ a: "one" });
    expect(await shell.fails("up", 2)).toContain("--yes must be passed");
    expect(await shell.fails("up", 1, { keys: ["yolo\r"] })).toMatch(/Perform this update\? \[y\/N\][^]*declined/);
    for (const key of ["\x03", "\x04"]) await shell.fails("up", 8, { keys: [key] });
    expect(objects.size).toBe(0);
    expect(await shell.ok("up", { keys: ["y\r"] })).toMatch(/\+ create +└─ test:index:Thing a[^]*Resources: 2 created/);
    await shell.ok("destroy --yes --remove");
    expect([objects.size, await shell.json("stack ls --json")]).toEqual([0, []]);
  });

  test("a preview is shown as text, in colour, as JSON and as Markdown", async () => {
    const shell = await withStack({ a: "x\\ny\\nlow\\n", doomed: "two" });
    shell.program({ a: "x\\ny\\nhigh\\n" }, OUTPUTS);
    expect(await shell.ok("preview")).toMatch(
      /~ text:\n +x\n +y\n +- low\n +\+ high[^]*key: \[secret\][^]*This deletes 1 object:\n +- delete +test:index:Thing doomed/,
    );
    expect(await shell.ok("preview --color always")).toContain("\x1b[33m~ update");
    expect(await shell.json("preview --json")).toMatchObject({
      steps: [{ op: "update" }, { op: "delete" }],
      changeSummary: { update: 1, delete: 1, same: 1 },
    });
    expect(await shell.ok("preview --output markdown")).toMatch(
      /^### Preview of `p\/dev`: 1 to delete, 1 to update, 1 unchanged\n\n```diff\n/,
    );
    await shell.fails("preview --expect-no-changes", 7);
  });

  test("a preview writes a plan and an import file, and an update an event log and a trace that can be shown again", async () => {
    const shell = await withStack();
    shell.program({ a: "one" });
    expect(
      await shell.json(
        "preview -c o.size=2 --config-path --output json --import-file imports.json --save-plan plan.json",
      ),
    ).toMatchObject({ result: "succeeded", summary: { create: 2 } });
    expect(JSON.parse(shell.read("imports.json")).resources).toMatchObject([
      { type: "test:index:Thing", name: "a", id: "<PLACEHOLDER>" },
    ]);
    expect(await shell.fails("import -f imports.json --yes")).toContain("an ID");

    await shell.ok("up -yf --plan plan.json --event-log events.jsonl --tracing file:trace.json --exec-agent bot");
    expect((await shell.json("stack history --json"))[0].environment).toMatchObject({
      "exec.kind": "cli",
      "exec.agent": "bot",
    });
    const log = shell.read("events.jsonl");
    expect(
      log
        .trim()
        .split("\n")
        .slice(-2)
        .map((line) => JSON.parse(line)),
    ).toMatchObject([{ summaryEvent: { isPreview: false } }, { cancelEvent: {} }]);
    expect(await shell.ok("events filter --changes-only", { input: log })).toBe(log);
    expect(await shell.ok("replay-events update events.jsonl --urns")).toMatch(
      /\+ created +urn:pulumi:dev::p::test:index:Thing::a/,
    );
    await shell.ok("view-trace trace.json --out trace.html");
    expect(shell.read("trace.html")).toMatch(/<h1>purlin up: [^]*ResourceProvider\/Create/);
    expect(await shell.fails("view-trace plan.json --out trace.html")).toContain("not a list of Zipkin spans");
  });

  test("control characters in the names of an import file are escaped, in errors too", async () => {
    const shell = await withStack();
    objects.set("found", { text: "found" });
    const name = "a\x1b]0;title\x07\x1b[2J\x9b\r";
    for (const entry of [{ id: "absent" }, { id: "found", parent: name + "!" }, { id: name }, { id: "found" }]) {
      shell.write("imports.json", JSON.stringify({ resources: [{ type: "test:index:Thing", name, ...entry }] }));
      const { stdout, stderr } = await shell.run("import --file imports.json --yes");
      expect(stdout + stderr).toContain("\\x1b]0;title\\x07");
      expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
    }
    for (const command of ["stack --show-urns", "stack history", "refresh --yes"])
      expect(await shell.ok(command)).not.toMatch(/[^\P{Cc}\n]/u);
    expect(await shell.ok("stack export", { keys: [] })).toContain("[2J\\u009b");
  });

  test("an import file's parents are imported first", async () => {
    const shell = await withStack();
    objects.set("found", { text: "found" });
    const resources = [
      { type: "test:index:Thing", name: "a", id: "found", parent: "g" },
      { type: "my:index:Group", name: "g", component: true },
    ];
    shell.write("imports.json", JSON.stringify({ resources }));
    expect(await shell.ok("import --file imports.json --yes --generate-code=false")).toContain("Now declare these");
    expect(await shell.json("state get a")).toMatchObject({
      parent: "urn:pulumi:dev::p::my:index:Group::g",
      protect: true,
    });
  });

  test("drift exits with 7 until a refresh", async () => {
    const shell = await withStack({ a: "one" });
    objects.set("one", { text: "changed" });
    expect(await shell.run("drift")).toMatchObject({
      code: 7,
      stdout: expect.stringContaining('~ text: "one" => "changed"'),
    });
    expect(await shell.ok("refresh --yes")).toContain("has changed");
    expect(await shell.ok("drift")).toBe("Nothing has drifted.\n");
  });

  test("a failure names its first cause", async () => {
    const shell = await withStack();
    shell.write("main.pp", "a = b\n");
    expect(await shell.fails("preview")).toMatch(/error: preview failed\n {2}The first cause: .*\[[A-Z_]+\]/);
    expect(await shell.fails("preview -s absent", 6)).toContain("[STACK_NOT_FOUND]");
    expect(await shell.fails("config get")).toContain("Usage: purlin config get <key> [flags]");
    expect(await shell.fails("-C absent version")).toContain("not a folder");
  });
});

test("config is set from arguments, a pipe and a prompt that shows no secret", async () => {
  const shell = await withStack();
  await shell.ok("config set text --raw", { input: " two\r\nlines\n" });
  expect((await shell.run("config set key --secret", { keys: ["hush-hush\r"] })).stderr).not.toContain("hush");
  await shell.ok("config set-all --plaintext a=007 --secret b=x=y");
  await shell.ok(["config", "set-all", "--json", '{"spare": {"value": "x"}}']);
  expect(await shell.fails(["config", "set-all", "--json", '{"a": "hush'])).not.toContain("hush");
  expect((await shell.run("config set token abcdefgh12345678")).stderr).toContain("looks like a secret");
  await shell.ok("config rm-all spare token");
  expect(await shell.ok("config")).toMatch(/p:a +007\np:b +\[secret\]/);
  expect([await shell.ok("config get key"), (await shell.json("config get text --json")).value]).toEqual([
    "hush-hush\n",
    " two\r\nlines\n",
  ]);
});

test("stacks are chosen, listed, tagged and shown, and their outputs are safe for a shell", async () => {
  const shell = await withStack({ a: "one" });
  await shell.ok("stack select --create other");
  await shell.ok("stack select", { keys: ["none\r", "1\r"] });
  expect(await shell.ok("stack ls")).toMatch(/^NAME +LAST UPDATE +RESOURCES\ndev\* .* 3\nother +never +0\n$/);
  await shell.ok("stack tag set team web");
  expect(await shell.ok("stack --show-ids")).toMatch(/Tag team: web[^]*test:index:Thing +a +one[^]*key +\[secret\]/);
  await shell.ok("stack tag rm team");
  expect(await shell.fails("stack tag get team")).toContain("not found");
  const script = `${await shell.ok("stack output --shell --show-secrets")}\necho "$text $key"`;
  expect(execFileSync("sh", ["-c", script], { cwd: shell.cwd, encoding: "utf8" })).toBe("it's $(touch x) hush-hush\n");
  expect(await shell.ok("about")).toMatch(/Stack +organization\/p\/dev: 3 resources/);
  expect(await shell.ok("doctor")).toMatch(/ok +state +3 resources/);
  expect(await shell.ok("whoami -v")).toContain(`Backend URL: file://${shell.home}`);
  await shell.ok("stack graph graph.dot --short-node-name");
  expect(shell.read("graph.dot")).toContain('[label="a"]');
  await shell.ok("config set size 1");
  await shell.ok("config cp size --dest other");
  expect(await shell.ok("config get size -s other")).toBe("1\n");
  expect(await shell.ok("config refresh")).toContain("Pulumi.dev.yaml.bak");
  await shell.ok("stack rename prod");
  await shell.ok("stack rm other --yes");
  expect(await shell.ok("project ls")).toMatch(/p +1\n/);
  await shell.ok("stack unselect");
  expect(await shell.fails("stack output")).toContain("no stack selected");
});

test("edits of the state show their effect, and are in the history", async () => {
  const shell = await withStack({ a: "one", b: "two" });
  await shell.fails("state delete b", 2);
  expect(await shell.ok("state protect a --yes")).toContain("+ protect: true");
  expect(await shell.ok("state delete b --yes")).toContain("- urn:pulumi:dev::p::test:index:Thing::b");
  shell.env.EDITOR = `sed -i.old 's/"id": "one"/"id": "new"/'`;
  expect(await shell.ok("state edit --yes")).toContain('~ id: "one" => "new"');
  expect(await shell.ok("stack history")).toMatch(/4 .* ago +import +succeeded +Edited the state/);
  expect(await shell.ok("stack diff 1")).toContain('~ id: "one" => "new"');
  expect(await shell.ok("stack replay 1")).toContain("began creating");
  await shell.ok("stack import", { input: await shell.ok("stack export --version 1") });
  expect([(await shell.json("state get b")).id, objects.size]).toEqual(["two", 2]);
});

test("plugins and packages are installed, described and removed", async () => {
  const shell = new Shell();
  shell.write("tool", "#!/bin/sh\n", 0o755);
  await shell.ok("plugin install tool x 1.0.0 --file tool");
  expect(await shell.ok("plugin ls")).toMatch(/x +tool +1\.0\.0 +0\.0 MB/);
  await shell.fails("plugin rm tool x", 2);
  expect(await shell.ok("plugin rm tool x", { keys: ["y\r"] })).toContain("Removed");
  expect(await shell.ok("package info test --resource Thing")).toContain("Inputs:\n  text (string)");
  await shell.ok("schema check -", { input: await shell.ok("package get-schema test") });
  expect(await shell.ok("package add test")).toContain("Added test 1.0.0. Its SDK is in sdks/test.");
});

test("new asks its questions", async () => {
  const shell = new Shell();
  shell.write("../starter/Pulumi.yaml", "name: x\nruntime: pcl\n");
  expect(await shell.ok("new --list-templates")).toMatch(/\ntypescript +\S/);
  expect(await shell.ok("new ../starter --dir ../made --offline", { keys: ["\r", "Mine\r", "prod\r"] })).toContain(
    "Created the project made",
  );
  expect([shell.read("../made/Pulumi.yaml"), await shell.ok("stack --show-name -C ../made")]).toEqual([
    "name: made\nruntime: pcl\ndescription: Mine\n",
    "prod\n",
  ]);
});

test("the commands that need no project work beside a broken one", async () => {
  const shell = new Shell();
  shell.write("Pulumi.yaml", "[");
  expect(await shell.ok("version")).toBe("1.2.3\n");
  expect(await shell.ok("help stack export")).toBe(await shell.ok("stack export --help"));
  expect(await shell.ok("about env")).toMatch(/PULUMI_CONFIG_PASSPHRASE +\(set\)/);
  expect((await shell.json("generate-cli-spec")).commands.up.flags.target).toMatchObject({ repeatable: true });
  const complete = (...words: string[]) => shell.ok(["__complete", ...words]);
  expect([await complete("stack", "ex"), await complete("up", "--color", "n"), await complete("up", "--ye")]).toEqual([
    "export\n",
    "never\n",
    "--yes\n",
  ]);
});
