// The commands in the README of examples/three-tier, on SDKs that are installed already.
import { cpSync, readdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { scriptOfGuide } from "../shipping/guide.js";
import { PURLIN, removeSandboxes, REPOSITORY } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { borrowSdk, toolchainSandbox } from "../support/toolchains.js";

afterAll(removeSandboxes);

test("three tiers in two stages go from nothing, through a new network, to nothing", async () => {
  const box = toolchainSandbox();
  cpSync(join(REPOSITORY, "examples/three-tier"), box.project, { recursive: true });
  symlinkSync(join(REPOSITORY, "node_modules"), join(box.root, "node_modules"));
  cpSync(join(REPOSITORY, "examples/node_modules"), join(box.project, "node_modules"), { recursive: true });
  symlinkSync(join(TOOLS, "python"), join(box.project, "db/venv"));
  borrowSdk(box, "go", undefined, "app");
  const env = { PATH: [dirname(PURLIN), box.env.PATH].join(delimiter) };
  const { stdout } = await box.ok(["-c", scriptOfGuide("../examples/three-tier/README.md")], {
    tool: "/bin/bash",
    env,
  });

  expect(stdout).toContain("net/dev\ndb/dev   after net/dev\napp/dev  after db/dev\n");
  // In each language, what uses the output that stays is unchanged.
  expect(stdout).toMatch(
    /net\/dev +1 to replace, 2 unchanged\n +db\/dev +1 to read, 1 to replace, 2 unchanged\n +app\/dev +1 to read, 1 to update, 2 unchanged/,
  );
  expect(stdout).toContain(
    "its `content` comes from db/dev's `data`, which is replaced because its `path` comes from net/dev's `main`, which is replaced because `path` changed",
  );
  expect(stdout).toMatch(/^database = .*dev-network-10.1.0.0\/data$/m);
  expect(readdirSync(join(box.project, "cloud"))).toEqual([]);
}, 600_000);
