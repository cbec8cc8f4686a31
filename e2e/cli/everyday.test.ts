import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { eventually, filesUnder, FIXTURES, removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

const json = async (box: Sandbox, command: string | string[]) => JSON.parse((await box.ok(command)).stdout);

test("config is set in bulk, copied under another key, and brought back from history", async () => {
  const box = await Sandbox.create();
  await box.ok([
    "config",
    "set-all",
    "--path",
    "--plaintext",
    "list[0]=007",
    "--plaintext",
    "list[1]=7",
    "--secret",
    '["a=b"].c=hush=hush',
  ]);
  await box.ok([
    "config",
    "set-all",
    "--json",
    '{"mixed": {"objectValue": {"n": 1}, "secret": true}, "spare": {"value": "x"}}',
  ]);
  await box.ok("config set --path flags.on true --type string");
  await box.ok("config set text --raw", { input: " two\r\nlines\n" });
  expect(await box.fails("config set --type int n 1.5")).toContain("not of the type int");
  const before = box.read("Pulumi.dev.yaml");
  await box.fails("config set-all --plaintext first=1 --plaintext a:b:c:d=2");
  expect(box.read("Pulumi.dev.yaml")).toBe(before);
  await box.ok("config rm-all spare never-set");
  const config = await json(box, "config --json --show-secrets");
  expect(Object.fromEntries(Object.entries(config).map(([key, { value }]) => [key, value]))).toEqual({
    "p:list": '["007",7]',
    "p:a=b": '{"c":"hush=hush"}',
    "p:mixed": '{"n":1}',
    "p:flags": '{"on":"true"}',
    "p:text": " two\r\nlines\n",
  });

  await box.ok("stack init prod --no-select --copy-config-from dev");
  await box.ok("config cp --path list[1] --dest prod");
  expect(await json(box, "config -s prod --json --show-secrets")).toEqual(config);
  expect(await box.fails("config refresh")).toContain("no previous deployment");
  await box.up();
  box.write("Pulumi.dev.yaml", "config: {stray: 1}\n");
  await box.ok("config refresh");
  expect([await json(box, "config --json --show-secrets"), box.read("Pulumi.dev.yaml.bak")]).toEqual([
    config,
    "config: {stray: 1}\n",
  ]);
  expect((await json(box, "stack history --json --show-secrets"))[0].config).toEqual(config);
});

test("a write of the config that is killed leaves the old file or the new", async () => {
  const box = await Sandbox.create();
  const before = box.read("Pulumi.dev.yaml");
  let kills = 0;
  for (
    ;
    (
      await box.run("config set key value", {
        env: {
          NODE_OPTIONS: `--import=${join(FIXTURES, "kill-on-file-call.mjs")}`,
          KILL_ON_FILE_CALL: String(kills + 1),
        },
      })
    ).code !== 0;
    kills++
  )
    expect([before, `${before}config:\n  p:key: value\n`]).toContain(box.read("Pulumi.dev.yaml"));
  expect(kills).toBeGreaterThan(0);
});

test("stacks are tagged, listed, shown, drawn and unselected", async () => {
  const box = await Sandbox.create();
  await box.up(
    `const a = new Thing('a"'); new Thing("b", { needs: a.computed }); module.exports = { text: "it's $(touch x)", "no good": 1, key: pulumi.secret("hush-hush") };`,
  );
  await box.ok("stack tag set team web");
  await box.ok("stack init other --no-select");
  expect(await json(box, "stack ls --tag team=web -Q --output json")).toMatchObject([
    { name: "organization/p/dev", current: true },
  ]);
  expect(await json(box, "project ls --json")).toEqual([{ name: "p", stackCount: 2 }]);
  expect(await json(box, "stack --output json")).toMatchObject({
    tags: { team: "web" },
    outputs: { key: "[secret]" },
    resources: { length: 4 },
  });
  await box.ok("stack tag rm team");
  expect(await box.fails("stack tag get team")).toContain("not found");

  const { stdout } = await box.ok("stack output --shell --show-secrets");
  expect(execFileSync("sh", ["-c", `${stdout}\necho "$text $key"`], { cwd: box.project, encoding: "utf8" })).toBe(
    "it's $(touch x) hush-hush\n",
  );
  await box.ok("stack graph graph.dot --short-node-name --ignore-parent-edges");
  expect(box.read("graph.dot")).toMatch(
    /Resource2 \[label="a\\""\];[^]*Resource2 -> Resource3 \[color = "#246C60", label = "needs"\]/,
  );
  expect(await json(box, "whoami --json")).toEqual({ user: expect.any(String), url: `file://${box.state}` });

  expect(await box.fails(["destroy", "--yes", "--stack", ""])).toContain("cannot be the name of a stack");
  await box.ok("stack unselect");
  expect(await box.fails("stack output")).toContain("no stack selected");
  await box.ok(`-C ${box.project} -s dev stack rm --force --yes --remove-backups`);
  expect(filesUnder(box.state).filter((path) => /backups\/p\/dev|dev\.json/.test(path))).toEqual([]);
});

test("flags of a deployment: config, protection, summaries, import files and the event log", async () => {
  const box = await Sandbox.create();
  execFileSync(
    "sh",
    ["-c", "git init -q && git -c user.name=Tester -c user.email=t@test commit -q --allow-empty -m 'The subject'"],
    { cwd: box.project, env: box.env },
  );
  box.program(
    `const group = new Group("g"); new Thing("a", { size: config.getObject("o").size }, { protect: true, parent: group });`,
  );
  const summary = await json(box, "preview -c o.size=2 --config-path --output json --import-file imports.json");
  expect(summary).toMatchObject({
    result: "succeeded",
    summary: { create: 3 },
    resources: { 2: { name: "a", op: "create" } },
  });
  expect(JSON.parse(box.read("imports.json")).resources).toEqual([
    { type: "my:index:Group", name: "g", component: true },
    { type: "test:index:Thing", name: "a", id: "<PLACEHOLDER>", parent: "g" },
  ]);
  expect(await box.fails("import -f imports.json --yes")).toContain("an ID");

  await box.ok("up --strict --event-log events.jsonl --exec-agent bot", { env: { PULUMI_OPTION_YES: "1" } });
  const log = box.read("events.jsonl");
  expect(
    log
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
      .filter(({ summaryEvent, cancelEvent }) => summaryEvent ?? cancelEvent),
  ).toMatchObject([{ summaryEvent: { isPreview: false } }, { cancelEvent: {} }]);
  expect((await box.ok("events filter --changes-only", { input: log })).stdout).toBe(log);
  expect((await json(box, "stack history --json"))[0]).toMatchObject({
    message: "The subject",
    environment: { "exec.kind": "cli", "exec.agent": "bot", "git.author": "Tester", "git.dirty": "true" },
  });

  expect(await box.fails("destroy --yes")).toContain("is protected");
  expect((await box.ok("destroy -f --ignore-protect --remove --event-log tcp://127.0.0.1:1")).stderr).toContain(
    "the event log tcp://127.0.0.1:1 is incomplete",
  );
  expect([box.objects(), await json(box, "stack ls --json")]).toEqual([[], []]);
});

test("watch updates after each change, and outlives a program that fails", async () => {
  const box = await Sandbox.create();
  const { child, done } = box.program(`new Thing("a");`).start("watch");
  let rounds = 0;
  child.stdout?.on("data", (text: string) => (rounds += text.split("Watching for changes").length - 1));
  await eventually(() => rounds === 1, "the first update is done");
  box.program(`throw new Error("on purpose");`);
  await eventually(() => rounds === 2, "the second has failed");
  box.program(`new Thing("b");`);
  await eventually(() => rounds === 3, "the third is done");
  child.kill("SIGINT");
  expect([(await done).code, box.mutations()]).toEqual([0, ["Create a", "Create b", "Delete a-1"]]);
});

test("new fills in a template from a folder, and writes nothing when it refuses", async () => {
  const box = new Sandbox();
  box.write(
    "../starter/Pulumi.yaml",
    "# Kept\nname: ${PROJECT}\ndescription: ${DESCRIPTION}\nruntime: go\ntemplate:\n  config:\n    size: {default: 3}\n    key: {secret: true}\n",
  );
  box.write("../starter/about.json", '{"about": "${DESCRIPTION}"}');
  const description = 'say "$&": yes';
  expect(await box.fails("new go --yes")).toContain("is not empty");
  await box.fails("new go --dir ../made", { code: 2 });
  expect(await box.fails("new rust --yes --offline --dir ../made")).toContain("go, javascript, python, typescript");
  expect(existsSync(join(box.root, "made"))).toBe(false);

  await box.ok([
    "new",
    "../starter",
    "--yes",
    "--offline",
    "--dir",
    "../made",
    "-n",
    "007",
    "-d",
    description,
    "-c",
    "key=hush-hush",
  ]);
  expect(box.read("../made/Pulumi.yaml")).toBe(`# Kept\nname: "007"\ndescription: 'say "$&": yes'\nruntime: go\n`);
  expect(JSON.parse(box.read("../made/about.json"))).toEqual({ about: description });
  expect(await json(box, "config --json -C ../made")).toEqual({
    "007:key": { secret: true },
    "007:size": { value: "3", secret: false },
  });
  rmSync(join(box.root, "made"), { recursive: true });
  expect(await box.fails("new python --yes --dir ../made -n 007")).toContain("already exists");
  await box.ok("new python --yes --dir ../made -g --runtime-options toolchain=uv");
  expect(readdirSync(join(box.root, "made")).sort()).toEqual([
    ".gitignore",
    "Pulumi.yaml",
    "__main__.py",
    "pyproject.toml",
  ]);
});

test("under the name pulumi it has that version, and a shell completes it", async () => {
  const box = new Sandbox();
  await box.ok("shim ../bin");
  await box.ok("shim ../bin");
  box.write("../taken/pulumi", "");
  expect(await box.fails("shim ../taken")).toContain("something else is there");
  const script =
    'pulumi version; eval "$(pulumi gen-completion bash)"; COMP_WORDS=(pulumi stack ex); COMP_CWORD=2; _pulumi; echo "${COMPREPLY[@]}"';
  const { stdout } = await box.ok(["-c", script], {
    tool: "bash",
    env: { PATH: join(box.root, "bin") + delimiter + box.env.PATH },
  });
  expect(stdout).toBe("v3.260.0\nexport\n");
  expect((await box.ok("about env")).stdout).toMatch(/PULUMI_CONFIG_PASSPHRASE +\(set\)/);
});
