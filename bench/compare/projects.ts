// One program in each language: resources of about 1 KB that do not depend on each other.
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { type Env, REPOSITORY, type Sandbox } from "../../e2e/support/sandbox.js";
import { TOOLS } from "../../e2e/support/tool-paths.js";
import { borrowSdk, toolchainSandbox } from "../../e2e/support/toolchains.js";

export const THING = "bench:index:Thing";
/** State holds it twice, as an input and as an output. */
export const FILLER: string = "x".repeat(400);

const TSCONFIG = join(REPOSITORY, "packages/package-tools/templates/project/typescript/tsconfig.json");

const REQUIRED_FILES = 8;

function typescript(box: Sandbox, size: number, sdk: string, prelude = ""): string {
  cpSync(TSCONFIG, join(box.project, "tsconfig.json"));
  box.write(
    "index.ts",
    `import * as pulumi from "@pulumi/pulumi";
${prelude}
class Thing extends pulumi.CustomResource {
  constructor(name: string, filler: pulumi.Input<string>) {
    super("${THING}", name, { filler });
  }
}
for (let i = 0; i < ${size}; i++) new Thing("r" + i, "${FILLER}");
`,
  );
  return borrowSdk(box, "typescript", sdk);
}

/** Each writes the program, and gives the value of `runtime:`. */
const PROGRAMS = {
  typescript: (box, size) => typescript(box, size, "bench/node"),
  // It loads the classes of three services. The resources stay ours, since the AWS plugin is not the subject.
  aws: (box, size) =>
    typescript(
      box,
      size,
      "bench/aws",
      `import * as aws from "@pulumi/aws";
export const classes = [aws.s3.Bucket, aws.iam.Role, aws.sqs.Queue].map(({ name }) => name);
const size = 1;
export const queue: aws.sqs.QueueArgs = { delaySeconds: size, tags: { team: "platform" } };`,
    ),
  kubernetes: (box, size) =>
    typescript(
      box,
      size,
      "bench/kubernetes",
      `import * as k8s from "@pulumi/kubernetes";
export const classes = [k8s.apps.v1.Deployment, k8s.core.v1.Service].map(({ name }) => name);
const size = 1;
const template = { spec: { containers: [{ name: "web", image: "nginx", ports: [{ containerPort: 80 }] }] } };
export const deployment: k8s.apps.v1.DeploymentArgs = { spec: { replicas: size, selector: {}, template } };`,
    ),
  // The names are computed, so no compiler can know the files before the program runs.
  required(box, size) {
    for (let part = 0; part < REQUIRED_FILES; part++)
      box.write(
        `part${part}.ts`,
        `import * as pulumi from "@pulumi/pulumi";\nexport const name = pulumi.output("part${part}");\n`,
      );
    const prelude = `export const parts = Array.from({ length: ${REQUIRED_FILES} }, (_, part) => require("./part" + part).name);`;
    return typescript(box, size, "bench/node", prelude);
  },
  python(box, size) {
    box.write(
      "__main__.py",
      `import pulumi

for i in range(${size}):
    pulumi.CustomResource("${THING}", f"r{i}", {"filler": "${FILLER}"})
`,
    );
    return borrowSdk(box, "python");
  },
  go(box, size) {
    box.write(
      "main.go",
      `package main

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		for i := range ${size} {
			inputs := pulumi.Map{"filler": pulumi.String("${FILLER}")}
			if err := ctx.RegisterResource("${THING}", fmt.Sprint("r", i), inputs, &pulumi.CustomResourceState{}); err != nil {
				return err
			}
		}
		return nil
	})
}
`,
    );
    return borrowSdk(box, "go");
  },
} satisfies Record<string, (box: Sandbox, size: number) => string>;

export type Program = keyof typeof PROGRAMS;

export interface Contender {
  readonly name: string;
  readonly tool: string;
  readonly env?: Env;
}

/** With an empty stack that has a passphrase. */
export async function openProject(contender: Contender, program: Program, size: number, env?: Env): Promise<Sandbox> {
  const box = toolchainSandbox({ ...contender.env, ...env });
  box.tool = contender.tool;
  box.env.TMPDIR = join(box.root, "tmp");
  mkdirSync(box.env.TMPDIR);
  const plugin = join(box.root, ".pulumi/plugins/resource-bench-v1.0.0");
  mkdirSync(plugin);
  symlinkSync(join(TOOLS, "bench/provider/pulumi-resource-bench"), join(plugin, "pulumi-resource-bench"));
  box.write("Pulumi.yaml", `name: p\nruntime: ${PROGRAMS[program](box, size)}\n`);
  await box.ok("stack init dev");
  return box;
}
