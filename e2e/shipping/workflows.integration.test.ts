import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { REPOSITORY } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";

test.each(readdirSync(join(REPOSITORY, ".github/workflows")))("actionlint accepts %s", (name) => {
  const env = { PATH: [join(TOOLS, "actionlint/bin"), process.env.PATH].join(delimiter) };
  const result = spawnSync("actionlint", [join(".github/workflows", name)], { cwd: REPOSITORY, env, encoding: "utf8" });
  expect(result).toMatchObject({ status: 0, stdout: "", stderr: "" });
});
