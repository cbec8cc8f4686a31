// What a release of the server has written has to open in every later one. The fixtures are never changed.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { FIXTURES, removeSandboxes } from "../support/sandbox.js";
import { newFolder, sandboxOn, serve, stopProcesses } from "./support/processes.js";

afterAll(stopProcesses);
afterAll(removeSandboxes);

const STORED = join(FIXTURES, "stored/server-1");
const READER_TOKEN = "prl-0f27416f59a978afe5e102432eaa01091a19b6f0ac97d94734cee36b98284b46";

const FILLERS: Record<string, (data: string) => unknown> = {
  database: (data) => cpSync(join(STORED, "data/purlin.db"), join(data, "purlin.db")),
  backup: (data) => sandboxOn("").ok(["serve", "restore", join(STORED, "backup.gz"), "--data", data]),
};

test.concurrent.each(Object.keys(FILLERS))("a %s, with its users, keys, state and history", async (kind) => {
  const data = newFolder();
  await FILLERS[kind]!(data);
  cpSync(join(STORED, "data/master.key"), join(data, "master.key"));
  const { url } = await serve(["--data", data]);
  const box = sandboxOn(url, { PULUMI_ACCESS_TOKEN: READER_TOKEN, PULUMI_STACK: "admin/stored/dev" });
  cpSync(join(STORED, "project"), box.project, { recursive: true });
  const json = async (command: string) => JSON.parse((await box.ok(command)).stdout);

  expect((await box.ok("config get token")).stdout).toBe("hush-hush\n");
  expect((await box.ok("stack tag get team")).stdout).toBe("core\n");
  expect(await json("stack output --json --show-secrets")).toEqual({ key: "YcqWli8THTrD", token: "hush-hush" });
  expect(await json("stack history --json")).toMatchObject([{ message: "First", result: "succeeded" }]);
  expect((await box.ok("stack replay 1")).stdout).toContain("key");
  expect(await box.fails("stack tag set team other", { code: 3 })).toContain("write");
});
