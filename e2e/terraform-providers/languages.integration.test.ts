import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sampleOf } from "../support/sample.js";
import { FIXTURES, removeSandboxes } from "../support/sandbox.js";
import { toolchainSandbox } from "../support/toolchains.js";
import { linkProvider, MIRROR, outputsOf } from "./support.js";

afterAll(removeSandboxes);

const PROGRAMS = [
  ["python", "__main__.py"],
  ["typescript", "index.ts"],
  ["go", "main.go"],
];

test.each(sampleOf(PROGRAMS, 3))(
  "a %s program deploys through the SDKs of Terraform providers",
  async (template, program) => {
    const box = toolchainSandbox(MIRROR);
    await box.ok(`new ${template} --name p --stack dev --yes --offline`);
    linkProvider(join(box.root, "providers"), "lab_v1.0.0");
    await box.ok("package add terraform-provider ../providers/terraform-provider-lab_v1.0.0");
    await box.ok("package add terraform-provider null");
    box.write(program, readFileSync(join(FIXTURES, "terraform-programs", program)));
    if (template === "go") await box.ok("install");
    await box.ok(["config", "set", "lab:folder", box.cloud]);

    await box.ok("up --yes");
    expect(await outputsOf(box)).toEqual({
      protocol: "tcp",
      team: "red",
      login: "[secret]",
      words: "first+second",
      copied: "first",
    });
    expect(JSON.stringify(await box.export())).not.toMatch(/hunter2|sesame/);
    await box.ok("preview --expect-no-changes");
  },
  400_000,
);
