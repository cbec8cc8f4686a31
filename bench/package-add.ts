// Adds Terraform's AWS provider to a new TypeScript project, which has no dependencies installed yet.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { removeSandboxes } from "../e2e/support/sandbox.js";
import { TOOLS } from "../e2e/support/tool-paths.js";
import { toolchainSandbox } from "../e2e/support/toolchains.js";
import { meter } from "./meter.js";

const MAX_CPU_SECONDS = 25;

const mirror = process.env.PURLIN_TERRAFORM_MIRROR || join(TOOLS, "terraform-aws/plugins");
if (!existsSync(mirror)) {
  console.error(`${mirror} does not exist. Run: PURLIN_LONG=1 npx tsx tools/install-test-tools.ts`);
  process.exit(1);
}

try {
  const box = toolchainSandbox({ PURLIN_TERRAFORM_MIRROR: mirror });
  await box.ok("new typescript --name p --stack dev --yes --offline");
  const args = ["package", "add", "terraform-provider", "hashicorp/aws", "6.46.0"];
  const { cpuSeconds, ownCpuSeconds, peakBytes } = await meter(box, args);
  const megabytes = (peakBytes / 2 ** 20).toFixed(0);
  console.log(`${cpuSeconds.toFixed(1)} CPU seconds, ${ownCpuSeconds.toFixed(1)} of them in the CLI, ${megabytes} MB`);
  if (cpuSeconds > MAX_CPU_SECONDS) process.exitCode = 1;
} finally {
  removeSandboxes();
}
