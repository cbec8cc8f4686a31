// Only with PURLIN_LONG=1, for which the tools install the provider.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { IS_LONG } from "../support/sample.js";
import { FIXTURES, removeSandboxes } from "../support/sandbox.js";
import { startMoto, stopServers } from "../support/servers.js";
import { TOOLS } from "../support/tool-paths.js";
import { toolchainSandbox } from "../support/toolchains.js";
import { outputsOf, stepsOf } from "./support.js";

afterAll(removeSandboxes);
afterAll(stopServers);

(IS_LONG ? test : test.skip)(
  "the AWS provider deploys to moto from TypeScript, and then finds no changes",
  async () => {
    const moto = await startMoto();
    const box = toolchainSandbox({ ...moto, PURLIN_TERRAFORM_MIRROR: join(TOOLS, "terraform-aws/plugins") });
    const buckets = async () => (await fetch(`${moto.AWS_ENDPOINT_URL}/`)).text();
    await box.ok("new typescript --name p --stack dev --yes --offline");
    await box.ok("package add terraform-provider hashicorp/aws 6.46.0");
    box.write("index.ts", readFileSync(join(FIXTURES, "terraform-programs/aws.ts")));

    await box.ok("up --yes");
    expect(await outputsOf(box)).toEqual({
      bucketArn: "arn:aws:s3:::purlin-test",
      queueTags: { stage: "dev" },
      queueArn: "arn:aws:sqs:us-east-1:123456789012:jobs",
      roleArn: "arn:aws:iam::123456789012:role/worker",
    });
    expect(await buckets()).toContain("purlin-test");
    await box.ok("preview --expect-no-changes");
    expect(await stepsOf(box, "refresh")).toEqual({});
    await box.ok("preview --expect-no-changes");

    await box.ok("destroy --yes --skip-preview");
    expect(await buckets()).not.toContain("purlin-test");
  },
  1_800_000,
);
