// Compares the CPU time of `preview --refresh` under `runtime: terraform` with that of `tofu plan`, for a VPC on moto.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { removeSandboxes, Sandbox } from "../e2e/support/sandbox.js";
import { startMoto, stopServers } from "../e2e/support/servers.js";
import { TOOLS } from "../e2e/support/tool-paths.js";
import { meter } from "./meter.js";

const RUNS = 5;
const TOFU = join(TOOLS, "terraform/bin/tofu");
const CONFIGURATION = `terraform {
  required_providers { aws = { source = "registry.terraform.io/hashicorp/aws" } }
}
provider "aws" { skip_metadata_api_check = true }
locals {
  pairs   = setproduct(["public", "private", "data"], ["a", "b", "c"])
  subnets = { for at, pair in local.pairs : join("-", pair) => { zone = "us-east-1\${pair[1]}", number = at } }
}
resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
resource "aws_internet_gateway" "main" { vpc_id = aws_vpc.main.id }
resource "aws_subnet" "each" {
  for_each          = local.subnets
  vpc_id            = aws_vpc.main.id
  availability_zone = each.value.zone
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 8, each.value.number)
  tags              = { Name = each.key }
}
resource "aws_route_table" "each" {
  for_each = local.subnets
  vpc_id   = aws_vpc.main.id
}
resource "aws_route_table_association" "each" {
  for_each       = local.subnets
  subnet_id      = aws_subnet.each[each.key].id
  route_table_id = aws_route_table.each[each.key].id
}
resource "aws_route" "out" {
  for_each               = { for name, table in aws_route_table.each : name => table if startswith(name, "public") }
  route_table_id         = each.value.id
  gateway_id             = aws_internet_gateway.main.id
  destination_cidr_block = "0.0.0.0/0"
}
`;

const mirror = process.env.PURLIN_TERRAFORM_MIRROR || join(TOOLS, "terraform-aws/plugins");
if (!existsSync(mirror)) {
  console.error(`${mirror} does not exist. Run: PURLIN_LONG=1 npx tsx tools/install-test-tools.ts`);
  process.exit(1);
}

const median = (values: number[]): number => values.sort((a, b) => a - b)[values.length >> 1] ?? 0;

try {
  const box = new Sandbox({ ...(await startMoto()), PURLIN_TERRAFORM_MIRROR: mirror });
  box.writeProject("terraform");
  box.write("main.tf", CONFIGURATION);
  box.write("../tofurc", `provider_installation {\n  filesystem_mirror { path = ${JSON.stringify(mirror)} }\n}\n`);
  box.env.TF_CLI_CONFIG_FILE = join(box.root, "tofurc");
  await box.ok("init", { tool: TOFU });
  await box.ok("apply -auto-approve", { tool: TOFU });
  await box.ok("stack init dev");
  await box.ok("import --from terraform --yes --skip-preview");
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    ours.push((await meter(box, ["preview", "--refresh", "--expect-no-changes"])).cpuSeconds);
    theirs.push((await meter(box, ["plan", "-detailed-exitcode"], { tool: TOFU })).cpuSeconds);
  }
  console.log(`CPU seconds: Purlin ${median(ours).toFixed(2)}, OpenTofu ${median(theirs).toFixed(2)}`);
  if (median(ours) > median(theirs)) process.exitCode = 1;
} finally {
  await stopServers();
  removeSandboxes();
}
