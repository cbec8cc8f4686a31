// The commands of the pages about Terraform's providers and its language.
import { createServer } from "node:https";
import { zip } from "../../packages/terraform-registry/test/zip.js";
import { selfSigned } from "../support/certificate.js";
import { listen } from "../support/proxies.js";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { linkProvider, MIRROR, outputsOf, usePcl } from "../terraform-providers/support.js";
import { conversionSandbox } from "../terraform/conversion.js";
import { commitAll, Page, textsOf } from "./page.js";

afterAll(removeSandboxes);

test("terraform-providers.md", async () => {
  const box = usePcl(new Sandbox(MIRROR));
  linkProvider(box.project, "legacy");
  const page = new Page("terraform-providers.md", box, {
    "hashicorp/aws '~> 6.0'": "hashicorp/tls '~> 4.0'",
    "terraform-provider-mine": "terraform-provider-legacy",
  });
  await page.follow();
  expect(box.read("Pulumi.yaml")).toMatch(/random:[^]*tls:[^]*- 4\.\d+\.\d+[^]*legacy:/);
  expect(box.read("purlin-lock.json")).toMatch(/random[^]*tls/);
  expect(page.remaining).toEqual([]);
});

const VPC = `variable "cidr" { type = string }
variable "azs" { type = list(string) }
variable "private_subnets" { type = list(string) }
resource "terraform_data" "private" {
  count = length(var.private_subnets)
  input = var.private_subnets[count.index]
}
output "private_subnets" { value = terraform_data.private[*].output }`;

test("terraform-language.md", async () => {
  const box = conversionSandbox();
  const certificate = selfSigned(box.root);
  const answers: Record<string, string | Buffer> = {
    "/.well-known/terraform.json": JSON.stringify({ "modules.v1": "/" }),
    "/team/vpc/aws/versions": JSON.stringify({ modules: [{ versions: [{ version: "6.1.0" }] }] }),
    "/team/vpc/aws/6.1.0/download": JSON.stringify({ location: "/vpc.zip" }),
    "/vpc.zip": zip("main.tf", VPC),
  };
  const registry = await listen(createServer(certificate, ({ url = "" }, response) => response.end(answers[url])));
  box.env.SSL_CERT_FILE = certificate.path;
  const page = new Page("terraform-language.md", box, {
    "acme/network/prod": "organization/network/prod",
    "terraform-aws-modules/": `127.0.0.1:${registry.port}/team/`,
    "https://example.com/team/modules.git": `file://${box.root}/modules`,
  });
  await page.follow();

  box.write("main.tf", 'resource "random_pet" "name" {}\noutput "name" { value = random_pet.name.id }');
  await page.run("tofu init && tofu apply -auto-approve");
  const name = await page.run("tofu output -raw name");
  await page.follow();
  await box.ok("up --yes --skip-preview");
  expect(await outputsOf(box)).toEqual({ name });

  // Neither block's own backend has a state.
  const reader = (value: string) => `data "terraform_remote_state" "network" { backend = "local" }
    output "name" { value = ${value} }\n`;
  const own = "data.terraform_remote_state.network.outputs.name";
  box.write("../reader/Pulumi.yaml", "name: reader\nruntime: terraform\n");
  box.write("../reader/main.tf", `${reader(`[${own}, module.app.name]`)}module "app" { source = "./app" }`);
  box.write("../reader/app/main.tf", reader(own));
  await page.run(`cd ../reader && purlin stack init prod\n${page.take()}purlin up`);
  expect(await outputsOf(box, "-C ../reader")).toEqual({ name: [name, name] });

  box.write("../modules/queue/main.tf", 'resource "terraform_data" "queue" {}');
  commitAll(box, "../modules", "v2");
  await box.ok("new typescript --dir ../app --yes --offline");
  box.write("../app/index.ts", textsOf("terraform-language.md", "ts")[0]!);
  const [fromRegistry, ...others] = page.take().split("\n");
  await page.run(`cd ../app\n${fromRegistry}\npurlin up`).finally(() => registry.close());
  expect(await outputsOf(box, "-C ../app")).toEqual({ subnets: ["10.0.1.0/24"] });

  // In PCL a package needs no install.
  box.write("../other/Pulumi.yaml", "name: other\nruntime: pcl\n");
  box.write("../other/modules/network/main.tf", VPC);
  await page.run(`cd ../other\n${others.join("\n")}`);
  expect(box.read("../other/Pulumi.yaml")).toMatch(/ queue:[^]* net:/);
  expect(page.remaining).toEqual([]);
}, 600_000);
