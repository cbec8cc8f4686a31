// These run twice: jest's project "isolated" repeats them with PURLIN_ISOLATE=1.
import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { eventually, faults, filesUnder, Sandbox, removeSandboxes } from "../support/sandbox.js";

afterAll(removeSandboxes);

const PLANTED = "planted-s3cr3t-value";
const program = (size: number, zone: string) => `
  const net = new Thing("net", { replaceZone: "${zone}" });
  const group = new Group("group");
  const vm = new Thing("vm", { size: ${size}, net: net.computed, key: config.requireSecret("key") }, { parent: group });
  exports.vm = vm.id;
  exports.key = vm.key;
  vm.key.apply((key) => console.log("the key is " + key));`;

function everythingStored(box: Sandbox): string {
  const read = (path: string) =>
    (path.endsWith(".gz") ? gunzipSync(readFileSync(path)) : readFileSync(path)).toString();
  return [...filesUnder(box.state), ...filesUnder(box.project)].map(read).join("\n");
}

test("create, update, replace and destroy", async () => {
  const box = await Sandbox.create();
  let printed = (await box.ok(`config set --secret key ${PLANTED}`)).all;
  const run = async (args: string) => {
    const { all } = await box.ok(args);
    printed += all;
    return all;
  };

  box.program(program(1, "a"));
  expect(await run("preview --diff")).toContain("net: [unknown]");
  expect(box.calls().map(({ method, name, preview }) => [method, name, preview])).toEqual([
    ["Check", "net", undefined],
    ["Create", "net", true],
    ["Check", "vm", undefined],
    ["Create", "vm", true],
  ]);
  expect(await run("up --yes")).toContain("the key is [secret]");
  expect(box.mutations()).toEqual(["Create net", "Create vm"]);
  await run("up --skip-preview --expect-no-changes");
  expect(box.calls().map(({ method }) => method)).toEqual(["Check", "Diff", "Check", "Diff"]);

  box.program(program(2, "a"));
  expect(await run("up --yes")).toContain("~ size: 1 => 2");
  expect(box.mutations()).toEqual(["Update vm-1"]);
  box.program(program(2, "b"));
  await run("up --skip-preview --json");
  expect(box.mutations()).toEqual(["Create net", "Update vm-1", "Delete net-1"]);

  expect(JSON.parse(await run("stack output --json"))).toEqual({ vm: "vm-1", key: "[secret]" });
  expect((await box.ok("stack output key --show-secrets")).stdout).toBe(`${PLANTED}\n`);
  await run("stack export");
  await run("destroy --yes");
  expect(box.mutations()).toEqual(["Delete vm-1", "Delete net-2"]);
  expect(box.objects()).toEqual([]);
  expect(printed + everythingStored(box)).not.toContain(PLANTED);
  await box.ok("stack rm --yes");
  await box.fails("stack select dev", { code: 6 });
});

test("a secret stays out of an open journal, and of errors from a provider that knows no secrets", async () => {
  const box = (await Sandbox.create()).program(`
    const a = new Thing("a", { key: pulumi.secret(process.env.KEY) });
    new Thing("b", { nested: { key: a.key } });`);
  const withFault = (fault: string) => ({
    env: { KEY: PLANTED, ...faults({ Configure: "no-secrets", "Create b": fault }).env },
  });
  const refused = await box.fails("up --skip-preview", withFault("error"));
  expect(refused).toContain('"key":"[secret]"');
  const killed = await box.run("up --skip-preview", withFault("kill-engine"));
  expect(everythingStored(box)).toContain('"type":"creating"');
  expect(refused + killed.all + everythingStored(box)).not.toContain(PLANTED);
});

test("no process outlives a CLI that gets SIGKILL", async () => {
  const box = (await Sandbox.create()).program(`new Thing("a"); setInterval(() => {}, 1000);`);
  const ours = () =>
    readdirSync("/proc").filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/environ`, "utf8").includes(box.cloud);
      } catch {
        return false;
      }
    });
  const { child, done } = box.start("up --skip-preview", faults({ "Create a": "hang" }));
  await eventually(() => box.objects().length > 0, "the create has begun");
  // The CLI, the program and the provider, and in isolation the engine, the backend and the host too.
  expect(ours().length).toBeGreaterThanOrEqual(process.env.PURLIN_ISOLATE ? 6 : 3);
  child.kill("SIGKILL");
  await done;
  await eventually(() => ours().length === 0, "all have ended");
});

test("--parallel bounds the operations in flight", async () => {
  const box = (await Sandbox.create({ TEST_DELAY_MS: "300" })).program(
    `for (let i = 0; i < 8; i++) new Thing("t" + i);`,
  );
  await box.ok("up --skip-preview --parallel 3");
  expect(Math.max(...box.calls().map(({ running }) => Number(running ?? 0)))).toBe(3);
});

test("what programs and providers print does not break --json", async () => {
  const box = (await Sandbox.create()).program(`console.log('{"open'); console.error("oops"); new Thing("a");`);
  const digest = JSON.parse((await box.ok("preview --json", faults({ Configure: "chatty" }))).stdout);
  expect(digest.changeSummary).toEqual({ create: 2 });
  expect(digest.diagnostics.map(({ message }) => message).sort()).toEqual([
    "oops\n",
    'provider says {"on": "stderr"\n',
    'provider says {"on": "stdout"\n',
    '{"open\n',
  ]);
  const events = (await box.ok("up --yes --json", faults({ Configure: "chatty" }))).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.map(({ sequence }) => sequence)).toEqual([...events.keys()]);
  expect(events.at(-1)).toHaveProperty("cancelEvent");
});

test("exit codes, and a first stack with no login", async () => {
  const box = (await Sandbox.create({ PULUMI_BACKEND_URL: undefined })).program(`new Thing("a");`);
  expect(await box.fails("up", { code: 2 })).toContain("--yes");
  await box.fails("preview --expect-no-changes", { code: 7 });
  box.write("Pulumi.other.yaml", box.read("Pulumi.dev.yaml"));
  await box.fails("preview --stack other", { code: 6 });
  expect(await box.fails("up --no-such-flag")).toContain("unknown flag");
  expect(await box.fails("stack init dev")).toMatch(/stack.*already exists/);
  expect(box.objects()).toEqual([]);
  expect(readdirSync(`${box.root}/.pulumi`)).not.toContain("credentials.json");

  await box.ok(`login file://${box.state}`);
  expect(JSON.parse((await box.ok("stack ls --json")).stdout)).toEqual([]);
  await box.ok("logout");
  expect(JSON.parse((await box.ok("stack ls --json")).stdout)).toMatchObject([{ name: "dev", current: true }]);
});

test("a question on a terminal is asked, and no changes nothing", async () => {
  const box = (await Sandbox.create()).program(`new Thing("a");`);
  const onTerminal = `
import os, pty, sys
def read(fd):
    data = os.read(fd, 4096)
    if b"[y/N]" in data: os.write(fd, sys.argv[1].encode() + b"\\r")
    return data
sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[2:], read)))`;
  const answer = (word: string) =>
    box.run(["-c", onTerminal, word, box.tool, "up"], {
      tool: "python3",
      env: { PATH: `${box.env.PATH}:${process.env.PATH}` },
    });
  expect(await answer("n")).toMatchObject({ code: 1, all: expect.stringContaining("declined") });
  expect(box.objects()).toEqual([]);
  expect((await answer("y")).code).toBe(0);
  expect(box.objects()).toEqual(["a-1"]);
});
