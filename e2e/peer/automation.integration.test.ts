import { cpSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { sampleOf } from "../support/sample.js";
import { removeSandboxes, REPOSITORY } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { LANGUAGES, toolchainSandbox } from "../support/toolchains.js";

afterAll(removeSandboxes);

const CLIENTS = [
  ["Node", process.execPath, ["../automation.cjs"]],
  ["Python", join(TOOLS, "python/bin/python"), [join(LANGUAGES, "python/automation.py")]],
  ["Go", join(TOOLS, "go-template/bin/automation"), []],
];

test.concurrent.each(sampleOf(CLIENTS, 3))(
  "the published Automation API of %s drives Purlin",
  async (_, tool, args) => {
    const box = toolchainSandbox();
    symlinkSync(join(REPOSITORY, "node_modules"), join(box.root, "node_modules"));
    cpSync(join(LANGUAGES, "typescript/automation.cjs"), join(box.root, "automation.cjs"));
    box.writeProject("{name: nodejs, options: {typescript: false}}");
    box.write("package.json", "{}");
    await box.program(`exports.from = "a file";`).ok("shim ../shim");
    const env = {
      PATH: [join(box.root, "shim"), box.env.PATH].join(delimiter),
      TMPDIR: box.root,
      TEST_LOCK: join(box.state, ".pulumi/locks/organization/inline/dev/other.json"),
      TEST_LOCK_TEXT: JSON.stringify({ pid: 1, username: "another", hostname: "elsewhere", timestamp: new Date() }),
    };

    const { stdout } = await box.ok(args, { tool, env });
    expect(JSON.parse(stdout.trim().split("\n").at(-1) ?? "")).toEqual({
      exists: true,
      missing: true,
      programError: true,
      locked: true,
      config: ["007", "hush-hush", true],
      preview: { create: 2 },
      events: ["pulumi:pulumi:Stack", "test:index:Thing"],
      outputs: ["007", "hush-hush", true],
      // The Go SDK puts quotes around the message.
      summary: ["update", "succeeded", expect.stringMatching(/^"?first"?$/), "auto.inline"],
      refresh: "succeeded",
      destroy: { delete: 2 },
      history: ["destroy", "update", "refresh", "import", "update"],
      stacks: 0,
      local: "a file",
    });
    expect(box.objects()).toEqual([]);
  },
  400_000,
);
