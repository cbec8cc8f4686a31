import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { CACHES } from "../support/tool-paths.js";
import { copyRepository } from "./checkout.js";

afterAll(removeSandboxes);

test("an install from git gives a command that deploys, and no cloud's SDK", async () => {
  const box = new Sandbox();
  const [repository, folder] = [join(box.root, "repository"), join(box.root, "installed")];
  copyRepository(repository);
  mkdirSync(folder);
  box.write(join(folder, "package.json"), "{}");
  const env = { ...CACHES, npm_config_offline: "true", npm_config_audit: "false", npm_config_update_notifier: "false" };
  const install = `cd "$0" && npm install "git+file://$1"`;
  await box.ok(["-c", install, folder, repository], { tool: "/bin/sh", env });

  box.tool = join(folder, "node_modules/.bin/purlin");
  await box.ok("stack init dev");
  expect(await box.up(`new Thing("a");`)).toEqual(["Create a"]);
  const brought = (name: string) => existsSync(join(folder, "node_modules/purlin/standalone/node_modules", name));
  expect(["@purlin/language-python", "@aws-sdk", "jest"].map(brought)).toEqual([true, false, false]);
}, 900_000);
