import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

test("a wrong or missing passphrase is an error, and an empty one is a passphrase", async () => {
  const box = await Sandbox.create({ PULUMI_CONFIG_PASSPHRASE: "" });
  await box.up(`new Thing("a", { key: pulumi.secret("hush-hush") });`);
  box.program("");
  for (const [passphrase, message] of [
    ["wrong", "incorrect passphrase"],
    [undefined, "need a passphrase, and none is set"],
  ]) {
    const env = { PULUMI_CONFIG_PASSPHRASE: passphrase };
    for (const command of ["preview", "up --yes"]) expect(await box.fails(command, { env })).toContain(message);
    expect(await box.run("stack export --show-secrets", { env })).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(message!),
    });
  }
  expect(box.objects()).toEqual(["a-1"]);
});

test("state that is cut off, empty or too new is never taken for an absent or empty stack", async () => {
  const box = await Sandbox.create();
  await box.up(`new Thing("a");`);
  const whole = readFileSync(box.checkpoint, "utf8");
  for (const [content, message] of [
    [whole.slice(0, -40), "cut off"],
    ["", "cut off"],
    ["{}", "not a checkpoint"],
    [whole.replace('"version":3', '"version":5'), "is of version 5"],
    [whole.replace('"version":3', '"version":4,"features":["warp"]'), '["warp"]'],
  ]) {
    writeFileSync(box.checkpoint, content!);
    for (const command of ["up --yes", "stack init dev", "stack rm --yes", "stack export --show-secrets"]) {
      expect(await box.run(command)).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(message!) });
    }
    expect(readFileSync(box.checkpoint, "utf8")).toBe(content);
  }
  writeFileSync(box.checkpoint, "{");
  await box.ok("stack import --force", { input: (await box.ok("stack export --version 1")).stdout });
  expect(await box.up()).toEqual([]);
});

test("config set changes one key and leaves every other byte", async () => {
  const box = await Sandbox.create();
  const rest = `config:\n  # the build\n  p:build: "2020_1"   # quoted\n  p:base: &base\n    size: 1\n  p:copy: *base\n  p:db:\n    port: 5432 # default\n`;
  const before = `\uFEFF${box.read("Pulumi.dev.yaml")}${rest}`.replaceAll("\n", "\r\n");
  box.write("Pulumi.dev.yaml", before);
  await box.ok("config set --path db.port 6543");
  expect(box.read("Pulumi.dev.yaml")).toBe(before.replace("5432", "6543"));
  await box.ok("config set --path --secret db.users[0]", { input: "hunter two\n" });
  await box.ok("config set offset -- -01");
  expect(JSON.parse((await box.ok("config --json --show-secrets")).stdout)).toMatchObject({
    "p:build": { value: "2020_1", secret: false },
    "p:offset": { value: "-01" },
    "p:db": { objectValue: { port: 6543, users: ["hunter two"] }, secret: true },
  });
  expect((await box.ok("config")).stdout).not.toContain("hunter");
  await box.ok("config rm --path db.users");
  await box.ok("config rm offset");
  expect(box.read("Pulumi.dev.yaml")).toBe(before.replace("5432", "6543"));
});

test("Pulumi.yml with a byte-order mark and CRLF works like the clean file", async () => {
  const box = await Sandbox.create();
  await box.ok("config set size 1.10");
  await box.up(`new Thing("a", { size: config.require("size") });`);
  for (const name of ["Pulumi", "Pulumi.dev"]) {
    box.write(`${name}.yml`, `\uFEFF${box.read(`${name}.yaml`).replaceAll("\n", "\r\n")}`);
    rmSync(join(box.project, `${name}.yaml`));
  }
  expect(await box.up(undefined, "--stack dev --expect-no-changes")).toEqual([]);
});

test("settings that would change a deployment are refused and not ignored", async () => {
  const box = await Sandbox.create();
  const clean = box.read("Pulumi.dev.yaml");
  box.write("Pulumi.dev.yaml", `${clean}environment:\n  - shared\n`);
  expect(await box.fails("up --yes")).toContain("Pulumi.dev.yaml:3:5: there is no environment default/shared");
  box.write("Pulumi.dev.yaml", `${clean}config:\n  pulumi:warp: on\n`);
  expect(await box.fails("preview")).toContain("pulumi:warp");
  box.write("Pulumi.dev.yaml", `${clean}config:\n  pulumi:tags: {team: core}\n`);
  await box.up();
  expect((await box.ok("stack")).stdout).toContain("Tag team: core");
});

test("a project named pulumi has config of its own, and a dotted key of a project is a path", async () => {
  const box = new Sandbox();
  box.write(
    "Pulumi.yaml",
    `${box.read("Pulumi.yaml").replace("name: p", "name: pulumi")}config:\n  etcd.replicas: { default: 3 }\n`,
  );
  await box.ok("stack init dev");
  await box.ok("config set-all --path --plaintext size=large --secret db.password=a<b>&c-hunter");
  box.program(`console.log(config.require("size"), config.getObject("etcd").replicas, config.require("db"));`);
  expect((await box.ok("preview")).stdout).toContain('large 3 {"password":"[secret]"}');
});

test("1 MB of config reaches a program, and a provider that cannot take it has its key named", async () => {
  const box = await Sandbox.create();
  await box.ok("config set --secret big", { input: "x".repeat(1 << 20) });
  await box.up(
    `require("child_process").execSync("true"); new Thing("a"); exports.size = pulumi.unsecret(config.requireSecret("big").length);`,
  );
  expect((await box.ok("stack output size")).stdout).toBe(`${1 << 20}\n`);
  await box.ok("config set test:bundle", { input: "y".repeat(200_000) });
  expect(await box.fails("preview")).toContain("its largest key is test:bundle");
});

test("NaN, infinity, __proto__ and 200 levels of nesting survive state and an import", async () => {
  const box = await Sandbox.create();
  await box.up(`
    let deep = "bottom";
    for (let i = 0; i < 200; i++) deep = { deep };
    const a = new Thing("a", { wantsExotic: true, exotic: undefined, deep });
    exports.seen = a.exotic.apply((exotic) => exotic.nan + " " + exotic.infinite);`);
  const exported = (await box.ok("stack export")).stdout;
  expect(exported).toMatch(/"__proto__": {\s+"kept": true/);
  await box.ok("stack import", { input: exported });
  expect(await box.up(undefined, "--expect-no-changes")).toEqual([]);
  expect((await box.ok("stack output seen")).stdout).toBe("NaN -Infinity\n");
  expect((await box.ok("stack export")).stdout).toMatch(/"__proto__": {\s+"kept": true/);
});
