import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { IS_LONG, sampleOf } from "../support/sample.js";
import { FIXTURES } from "../support/sandbox.js";
import { toolchainSandbox } from "../support/toolchains.js";

const GARDEN = join(FIXTURES, "codegen/garden");

const PROGRAMS = [
  ["typescript", "index.ts", 'import * as garden from "@pulumi/garden";'],
  ["python", "__main__.py", "import pulumi_garden as garden"],
  ["go", "concrete/main.go", 'import "example.com/pulumi-garden/sdk/go/garden"'],
  ...(IS_LONG ? [["go", "generic/main.go", 'import "example.com/pulumi-garden/sdk/go/garden"']] : []),
];

test.each(sampleOf(PROGRAMS, 3))(
  "a %s program (%s) deploys through an SDK that `package add` has linked",
  async (template, program, instruction) => {
    const box = toolchainSandbox({ TREE_HEIGHT: "12" });
    // As in a fresh clone, the SDK that the template records is not there yet.
    await box.ok(`new ${template} --name p --stack dev --yes --offline`);
    const added = await box.ok(["package", "add", GARDEN]);
    expect(added.stdout + added.stderr).toContain(instruction);
    // Its schema refers to the first one's types. Its plugin is never started, and is there so that none is downloaded.
    box.write("../.pulumi/plugins/resource-orchard-v2.0.0/pulumi-resource-orchard", "#!/bin/sh\nexit 1\n", 0o755);
    await box.ok(["package", "add", join(FIXTURES, "codegen/orchard.yaml")]);
    box.write(basename(program), readFileSync(join(FIXTURES, "codegen/programs", program)));

    rmSync(join(box.project, "sdks"), { recursive: true });
    await box.ok("install");
    expect(existsSync(join(box.project, "sdks/garden"))).toBe(true);
    await box.ok("up --yes --skip-preview");

    expect(JSON.parse((await box.ok("stack output --json")).stdout)).toEqual({
      kind: "fir tree",
      seed: "[secret]",
      soil: "clay",
      greeting: "tree greets Ada",
      total: 3,
      shout: "CLAY",
    });
    const { inputs } = await box.resource("tree");
    expect(inputs).toMatchObject({
      kind: "fir tree",
      height: 12,
      realm: "plants",
      soil: { class: "clay", top: { depth: 7 } },
    });
    expect(inputs?.password).toHaveProperty("ciphertext");
    expect(JSON.stringify(await box.export())).not.toMatch(/hunter2|acorn/);
  },
  400_000,
);
