// A stack with an environment, through the built CLI.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { ADMIN_TOKEN, serve, stopProcesses } from "../server/support/processes.js";
import { scriptOfGuide } from "../shipping/guide.js";
import { eventually, filesUnder, PURLIN, removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(stopProcesses);
afterAll(removeSandboxes);

/** Its temporary files go into `tmp`. */
async function withEnvironment(values: object) {
  const box = await Sandbox.create();
  mkdirSync((box.env.TMPDIR = join(box.root, "tmp")));
  await box.ok("env init shop/dev --file -", { input: JSON.stringify({ values }) });
  box.write("Pulumi.dev.yaml", `${box.read("Pulumi.dev.yaml")}environment: [shop/dev]\n`);
  return box;
}

test.concurrent("a program gets config, variables and files, and no secret is stored or shown in plain", async () => {
  const box = await withEnvironment({
    key: { "fn::secret": "hush-hush" },
    pulumiConfig: { size: 1, url: "db://u:${key}@host", nested: { key: { "fn::toBase64": "${key}" } } },
    environmentVariables: { TOKEN: { "fn::secret": "in-a-variable" } },
    files: { KEY_FILE: { "fn::secret": "in-a-file" } },
  });
  box.program(`const fs = require("fs"), { TOKEN, KEY_FILE } = process.env;
    new Thing("a", { size: config.requireNumber("size"), url: config.requireSecret("url"), nested: config.requireSecretObject("nested") });
    console.log("logged", TOKEN, fs.readFileSync(KEY_FILE, "utf8"));
    exports.seen = [TOKEN.length, fs.statSync(KEY_FILE).mode & 0o777];`);
  const verbose = "-v=11 --logtostderr --logflow";
  const shown = [
    await box.ok(`preview --diff --save-plan plan.json ${verbose}`),
    await box.ok(`up --yes --plan plan.json --event-log events.json ${verbose}`),
    ...(await Promise.all(
      ["config", "config --json", "stack history --json", "env get shop/dev"].map((each) => box.ok(each)),
    )),
  ];
  expect(JSON.parse((await box.ok("stack output seen --json")).stdout)).toEqual([13, 0o600]);
  expect(readFileSync(join(box.cloud, "a-1.json"), "utf8")).toContain("db://u:hush-hush@host");
  const stored = [box.state, box.project, box.env.TMPDIR!]
    .flatMap(filesUnder)
    .map((path) => readFileSync(path, "latin1"));
  for (const text of [...shown.map(({ all }) => all), ...stored])
    expect(text).not.toMatch(new RegExp(`hush-hush|in-a-variable|in-a-file|${btoa("hush-hush")}`));
});

test.concurrent("a saved plan is refused once a value has changed, even one that no resource has", async () => {
  const box = await withEnvironment({
    pulumiConfig: { key: { "fn::secret": "one" } },
    environmentVariables: { REGION: "eu" },
  });
  await box.program(`new Thing("a");`).ok("preview --save-plan plan.json");
  await box.ok("env set shop/dev environmentVariables.REGION us");
  await box.ok("env set shop/dev pulumiConfig.key --secret two");
  const { code, all } = await box.run("up --yes --skip-preview --plan plan.json");
  expect([code === 0, box.objects(), all]).toEqual([
    false,
    [],
    expect.stringContaining("pulumiConfig.key, environmentVariables.REGION"),
  ]);
});

test.concurrent("temporary files are gone after a kill", async () => {
  const box = await withEnvironment({ files: { KEY_FILE: "content" } });
  box.program(`require("fs").writeFileSync("path", process.env.KEY_FILE); setInterval(() => {}, 1000);`);
  const { child, done } = box.start("up --yes --skip-preview");
  await eventually(() => existsSync(join(box.project, "path")) && box.read("path"), "the program runs");
  expect(box.read(box.read("path"))).toBe("content");
  child.kill("SIGKILL");
  await done;
  await eventually(() => !existsSync(dirname(box.read("path"))), "the files are gone");
});

test.concurrent("the commands of docs/environments.md", async () => {
  const { url } = await serve();
  const box = new Sandbox({
    SERVER: url,
    PULUMI_ACCESS_TOKEN: ADMIN_TOKEN,
    PULUMI_BACKEND_URL: undefined,
    PULUMI_CONFIG_PASSPHRASE: undefined,
  });
  const PATH = [dirname(PURLIN), box.env.PATH].join(delimiter);
  const script = `mkdir ../team && cd ../team\n${scriptOfGuide("environments.md")}`;
  const { stdout } = await box.ok(["-c", script], { tool: "/bin/bash", env: { PATH } });
  const guide = readFileSync(new URL("../../docs/environments.md", import.meta.url), "utf8");
  for (const text of [
    /^KEY +VALUE +FROM\n[^`]+/m.exec(guide)![0],
    "acme-web-dev in eu-west-1",
    "\ninfo\n",
    '"b1d7-03aa"',
  ])
    expect(stdout).toContain(text);
  expect(stdout).toMatch(/"52c0-e6f4"\n$/);
  expect(readdirSync(join(box.root, "team/environments"))).toEqual(["shop", "team"]);
});
