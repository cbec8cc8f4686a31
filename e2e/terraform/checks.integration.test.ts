import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { NODE_TOOLS, printed } from "../codegen/checkers.js";
import { IS_LONG } from "../support/sample.js";
import { removeSandboxes } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { addConfigurations, CONFIGURATIONS, conversionSandbox } from "./conversion.js";

afterAll(removeSandboxes);

const convertTo = (language: string) =>
  `convert --cwd ../source --from terraform --language ${language} --out ../project`;

// TypeScript needs no such test: `convert` compiles with `strict` in each test that converts to it.
test("converted Python passes pyright", async () => {
  // Pyright would give up on this many branches in one function.
  const outputs = Array.from(
    { length: 300 },
    (_, at) => `output "o${at}" { value = var.n > ${at} && var.n < 400 || var.n == 1 ? "a" : "b" }`,
  );
  const box = conversionSandbox({ "branches.tf": ['variable "n" { type = number }', ...outputs].join("\n") });
  addConfigurations(box, IS_LONG ? CONFIGURATIONS : ["static-types"]);
  expect((await box.ok(`${convertTo("python")} --generate-only`)).all).toContain("was not compiled");
  const extraPaths = readdirSync(join(box.project, "sdks")).map((name) => `sdks/${name}`);
  const settings = { venvPath: TOOLS, venv: "python", pythonVersion: "3.10", reportMissingModuleSource: false };
  box.write("pyrightconfig.json", JSON.stringify({ include: ["."], exclude: ["sdks"], extraPaths, ...settings }));
  expect(await printed(box, ".", join(NODE_TOOLS, ".bin/pyright"))).toMatch(/^0 errors, 0 warnings/);
}, 400_000);

test("convert fails for a program that does not compile, and names the place in the configuration", async () => {
  const box = conversionSandbox({
    "main.tf": 'module "pets" {\n  source = "./pets"\n}\n',
    "pets/pets.tf": 'locals {\n  a = "x"\n}\n\nresource "random_pet" "one" {\n  prefix = local.a\n}\n',
  });
  // This stands in for a fault of the emitter: the code is broken while the dependencies are installed.
  const npm = execFileSync("which", ["npm"], { encoding: "utf8" }).trim();
  const script = `${npm} "$@" || exit\n[ ! -f pets.ts ] || { sed s/prefix:/misspelt:/ pets.ts > t && mv t pets.ts; }`;
  box.write("../bin/npm", `#!/bin/sh\n${script}\n`, 0o755);
  expect(await box.fails(convertTo("typescript"))).toMatch(
    /does not compile\n\s*pets\/pets\.tf:5:1: TS\d+: .*misspelt.* \(pets\.ts:\d+\)/,
  );
  expect(box.read("pets.ts")).toContain("misspelt");
}, 400_000);
