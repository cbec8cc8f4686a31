// What a release has written has to open in every later one. The fixtures are never changed: a new format gets new ones.
import { cpSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { readLockFile } from "@purlin/workspace";
import { filesUnder, FIXTURES, removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

const OUTPUTS = { key: "1SAYKpfL70CO", token: "hush-hush" };

function stored(stack: string, fixture = "files-1"): Sandbox {
  const box = new Sandbox({ PULUMI_STACK: stack });
  cpSync(join(FIXTURES, "stored", fixture), box.root, { recursive: true });
  // A lease runs by its file's time, which git does not keep.
  for (const lock of filesUnder(join(box.state, ".pulumi/locks"))) utimesSync(lock, 0, 0);
  return box;
}

const json = async (box: Sandbox, command: string) => JSON.parse((await box.ok(command)).stdout);
const names = async (box: Sandbox) => (await box.export()).resources?.map(({ urn }) => urn.split("::").at(-1));

test.concurrent("a stack that was killed in an update: its journal, lock, history, tags and config", async () => {
  const box = stored("crashed");
  expect((await box.ok("config get token")).stdout).toBe("hush-hush\n");
  expect((await box.ok("stack tag get team")).stdout).toBe("core\n");
  expect((await box.ok("stack replay 1")).stdout).toContain("key");
  expect(await json(box, "stack history --json")).toMatchObject([{ message: "First", result: "succeeded" }]);

  // Only the journal has "later", and it has the create of "slow" in doubt.
  expect((await box.export()).pending_operations).toMatchObject([
    { resource: { urn: expect.stringMatching(/::slow$/) } },
  ]);
  await box.ok("refresh --yes --clear-pending-creates");
  expect(await names(box)).toEqual(expect.arrayContaining(["key", "later"]));
  expect(await json(box, "stack output --json --show-secrets")).toEqual(OUTPUTS);
});

test.concurrent("an export, an event log and the plugins' lock file", async () => {
  const box = stored("crashed");
  await box.ok("stack import --force --file export.json");
  expect(await names(box)).not.toContain("later");
  expect(await json(box, "stack output --json --show-secrets")).toEqual(OUTPUTS);
  expect((await box.ok("replay-events update events.jsonl")).stdout).toContain("2 created");
  expect(await readLockFile(box.project)).toMatchObject([
    { name: "notes", checksums: { "linux-amd64": "9f2c".repeat(16) } },
  ]);
});

test.concurrent("a compressed checkpoint, and a plan that is still enforced", async () => {
  const box = stored("planned");
  const program = box.read("main.pp");
  box.write("main.pp", program.replace("length = 8", "length = 9"));
  expect(await box.fails("up --yes --plan plan.json")).toMatch(/later.*plan|plan.*later/s);
  box.write("main.pp", program);
  box.write("bin/sleep", "#!/bin/sh\n", 0o755);
  const env = { PATH: `${box.project}/bin:${box.env.PATH}` };
  expect((await box.ok("up --yes --plan plan.json", { env })).stdout).toContain("2 created");
});

test.concurrent(
  "an encrypted stack that was killed in an update, with its history, plan and recovery key",
  async () => {
    const box = stored("dev", "encrypted-1");
    const [own, recovering] = ["identity.txt", "recovery.txt"].map((file) => ({ env: { PURLIN_AGE_KEY_FILE: file } }));
    expect((await box.ok("config get token", recovering)).stdout).toBe("hush-hush\n");
    Object.assign(box.env, own!.env);
    expect((await box.ok("stack replay 2")).stdout).toContain("key");
    await box.ok("refresh --yes --clear-pending-creates");
    expect(await names(box)).toEqual(expect.arrayContaining(["key", "later"]));
    expect(await json(box, "stack output --json --show-secrets")).toMatchObject({ token: "hush-hush" });
    await box.ok("stack restore 2 --yes");
    box.write("bin/sleep", "#!/bin/sh\n", 0o755);
    const env = { PATH: `${box.project}/bin:${box.env.PATH}` };
    expect((await box.ok("up --yes --plan plan.json", { env })).stdout).toContain("2 created");
  },
);
