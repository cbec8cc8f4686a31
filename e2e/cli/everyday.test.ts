import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { eventually, filesUnder, FIXTURES, removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

const json = async (box: Sandbox, command: string | string[]) => JSON.parse((await box.ok(command)).stdout);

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

test("an empty name is no stack, and a removed stack leaves no backups", async () => {
  const box = await Sandbox.create();
  await box.up(`new Thing("a");`);
  expect(await box.fails(["destroy", "--yes", "--stack", ""])).toContain("cannot be the name of a stack");
  await box.ok(`-C ${box.project} -s dev stack rm --force --yes --remove-backups`);
  expect(filesUnder(box.state).filter((path) => /backups\/p\/dev|dev\.json/.test(path))).toEqual([]);
});

test("destroy overrides protection only when asked, and outlives an event log that is out of reach", async () => {
  const box = await Sandbox.create();
  await box.up(`new Thing("a", {}, { protect: true });`);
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

test("new has the language host fit a template to its toolchain", async () => {
  const box = new Sandbox();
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
  expect(stdout).toBe("v3.280.0\nexport\n");
  expect((await box.ok("about env")).stdout).toMatch(/PULUMI_CONFIG_PASSPHRASE +\(set\)/);
});
