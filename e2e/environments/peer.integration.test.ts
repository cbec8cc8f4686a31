// The real Pulumi with environments on our server. 3.125 has no projects, and calls older routes.
import { sandboxOn, serve, stopProcesses } from "../server/support/processes.js";
import { asPeer, PEER_MINOR } from "../support/peer.js";
import { removeSandboxes } from "../support/sandbox.js";

afterAll(stopProcesses);
afterAll(removeSandboxes);

const PROJECT = PEER_MINOR > 125 ? "shop/" : "";
let url: string;
beforeAll(async () => void ({ url } = await serve()));

test("Pulumi creates, changes, reads, opens and runs an environment", async () => {
  const box = sandboxOn(url);
  const peer = asPeer(box);
  const name = `admin/${PROJECT}commands`;
  await box.ok(`login ${url}`, peer);
  await box.ok(`env init ${name}`, peer);
  await box.ok(`env set ${name} region eu`, peer);
  await box.ok(`env set ${name} key hush-hush --secret`, peer);
  await box.ok(`env set ${name} environmentVariables.BOTH \${region}/\${key}`, peer);
  const refused = await box.run(`env set ${name} wrong \${absent}`, peer);
  expect(refused.all).toContain('no key "absent"');

  const opened = { region: "eu", key: "hush-hush", environmentVariables: { BOTH: "eu/hush-hush" } };
  for (const tool of [peer, {}])
    expect(JSON.parse((await box.ok(`env open ${PROJECT ? name : "commands"}`, tool)).stdout)).toEqual(opened);
  expect((await box.ok(`env get ${name} region --value json`, peer)).stdout).toBe('"eu"\n');
  const { stdout } = await box.ok(`env get ${name}`, peer);
  expect([stdout.includes("ciphertext"), stdout.includes("[secret]"), stdout.includes("hush-hush")]).toEqual([
    true,
    true,
    false,
  ]);
  expect((await box.ok(`env run ${name} -- printenv BOTH`, peer)).stdout).toBe("[secret]\n");
  expect((await box.ok("env ls", peer)).stdout).toContain("commands");
  await box.ok(`env rm ${name} --yes`, peer);
  await box.fails(`env open ${PROJECT}commands`);
});

test("a program gets the same config from both tools", async () => {
  const box = sandboxOn(url);
  const peer = asPeer(box);
  const definition = `values:
  key: {fn::secret: hush-hush}
  environmentVariables: {REGION: eu, PORT: 80, ON: true}
  files: {FILE: content}
  pulumiConfig:
    text: "012"
    numbers: [1, 1.50, 1e3, 1e21, 0.000001, 9007199254740993]
    fraction: 1.50
    large: 1e21
    nothing: null
    flag: false
    url: db://u:\${key}@host
    other:map: {z: 1, a: {key: "\${key}", nothing: null}, list: []}
    merged: {kept: 1, replaced: 1}
    overridden: 1
    defaulted: environment
`;
  await box.ok(`env init ${PROJECT}deployed --file -`, { input: definition });
  box.writeProject("{name: nodejs, options: {typescript: false}}", "config:\n  defaulted: project\n");
  await box.ok("stack init dev");
  box.write(
    "Pulumi.dev.yaml",
    `environment: [${PROJECT}deployed]\nconfig:\n  p:overridden: stack\n  p:merged: {replaced: 2}\n`,
  );
  box.program(`const fs = require("fs"), { REGION, PORT, ON, FILE } = process.env;
    const all = pulumi.runtime.allConfig(), secret = Object.keys(all).filter(pulumi.runtime.isConfigSecret).sort();
    fs.writeFileSync("seen.json", JSON.stringify({ all, secret, variables: [REGION, PORT, ON, fs.readFileSync(FILE, "utf8")] }));
    new Thing("a", { url: config.requireSecret("url") });`);
  await box.ok("up --yes --skip-preview", peer);
  const theirs = JSON.parse(box.read("seen.json"));
  expect(theirs).toMatchObject({
    all: { "p:url": "db://u:hush-hush@host" },
    variables: ["eu", "80", "true", "content"],
  });
  await box.ok("up --yes --skip-preview --expect-no-changes");
  expect(JSON.parse(box.read("seen.json"))).toEqual(theirs);
});
