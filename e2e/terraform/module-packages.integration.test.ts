// A Terraform module as a package: from a registry on loopback, and in each language.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { zip } from "../../packages/terraform-registry/test/zip.js";
import { selfSigned } from "../support/certificate.js";
import { listen } from "../support/proxies.js";
import { IS_LONG } from "../support/sample.js";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { outputsOf, stepsOf, usePcl } from "../terraform-providers/support.js";
import { applyWithTofu, conversionSandbox, convertTo, digestOf, sourceOf, stackOutputs } from "./conversion.js";

afterAll(removeSandboxes);

const MODULE = `variable "host_names" { type = list(string) }
variable "settings" {
  type    = object({ byte_length = optional(number, 2), prefix = string })
  default = { prefix = "p" }
}
resource "random_id" "host" {
  for_each    = toset(var.host_names)
  byte_length = var.settings.byte_length
  prefix      = "\${var.settings.prefix}-\${each.key}"
}
output "prefixes" { value = [for each in random_id.host : each.prefix] }
`;

const PROGRAMS: Record<string, [file: string, text: string]> = {
  typescript: [
    "index.ts",
    `import * as hosts from "@pulumi/hosts";
const web = new hosts.Module("web", { hostNames: ["a", "b"], settings: { prefix: "x" } });
export const prefixes = web.prefixes;`,
  ],
  python: [
    "__main__.py",
    `import pulumi
import pulumi_hosts
web = pulumi_hosts.Module("web", host_names=["a", "b"], settings={"prefix": "x", "byte_length": 2})
pulumi.export("prefixes", web.prefixes)`,
  ],
  go: [
    "main.go",
    `package main

import (
	"example.com/pulumi-hosts/sdk/go/hosts"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		web, err := hosts.NewModule(ctx, "web", &hosts.ModuleArgs{
			HostNames: pulumi.ToStringArray([]string{"a", "b"}),
			Settings:  &hosts.ModuleSettingsArgs{Prefix: pulumi.String("x")},
		})
		if err == nil {
			ctx.Export("prefixes", web.Prefixes)
		}
		return err
	})
}`,
  ],
};

test.each(IS_LONG ? Object.keys(PROGRAMS) : ["typescript"])(
  "a %s program adopts a module's objects from OpenTofu, and deploys it anew",
  async (language) => {
    const call =
      'module "web" {\n source = "./hosts"\n host_names = ["a", "b"]\n settings = { prefix = "x" }\n}\noutput "prefixes" { value = module.web.prefixes }';
    const box = conversionSandbox({ "main.tf": call, "hosts/main.tf": MODULE });
    const { values } = await applyWithTofu(box);
    await box.ok(`new ${language} --name p --stack dev --yes --offline`);
    await box.ok("package add tf-module ../source/hosts");
    box.write(...PROGRAMS[language]);
    if (language === "go") await box.ok("install");
    await box.ok("import --from terraform ../source/terraform.tfstate --yes --skip-preview");
    expect(await stepsOf(box, "up")).toEqual({});
    await box.ok("stack init fresh");
    expect(await stepsOf(box, "up")).toEqual({ web: ["create"], "web-host-a": ["create"], "web-host-b": ["create"] });
    expect(await outputsOf(box)).toEqual(values);
  },
  600_000,
);

test("a registry's module is pinned, and an archive that has changed or leads out of its folder is refused", async () => {
  const box = usePcl(new Sandbox());
  const tarOf = (text: string) => (
    box.write("../team-m-1/main.tf", text),
    execFileSync("tar", ["-czf", "-", "-C", box.root, "team-m-1"])
  );
  const release = (number: number) => `resource "terraform_data" "a" {}\noutput "number" { value = ${number} }`;
  const archives: Record<string, Buffer> = {
    "/1.0.0": tarOf(release(1)),
    "/1.1.0.zip": zip("main.tf", release(2)),
    "/2.0.0.zip": zip("../../main.tf", ""),
  };
  const versions = ["1.0.0", "1.1.0", "2.0.0"].map((version) => ({ version }));
  const certificate = selfSigned(box.root);
  const server = await listen(
    createServer(certificate, ({ url = "", headers }, response) => {
      const version = /^\/m\/team\/store\/cloud\/([\d.]+)\/download$/.exec(url)?.[1];
      if (url in archives) response.end(archives[url]);
      else if (url === "/.well-known/terraform.json") response.end(JSON.stringify({ "modules.v1": "/m/" }));
      else if (headers.authorization !== "Bearer token") response.writeHead(401).end();
      else if (version === "1.0.0") response.writeHead(204, { "x-terraform-get": "/1.0.0//*?archive=tar.gz" }).end();
      else response.end(JSON.stringify(version ? { location: `/${version}.zip` } : { modules: [{ versions }] }));
    }),
  );
  try {
    const host = `127.0.0.1:${server.port}`;
    box.write("../tofurc", `credentials "${host}" { token = "token" }`);
    Object.assign(box.env, { SSL_CERT_FILE: certificate.path, TF_CLI_CONFIG_FILE: join(box.root, "tofurc") });
    const add = ["package", "add", "tf-module", `${host}/team/store/cloud`];
    expect(await box.fails(add)).toContain("its archive is refused");
    await box.ok([...add, "~> 1.0.0"]);
    expect(box.read("Pulumi.yaml")).toContain("- 1.0.0");
    box.write("main.pp", 'resource "s" "store:index:Module" {}\noutput "number" { value = s.number }');
    await box.ok("stack init dev");
    await box.ok("up --yes --skip-preview");
    expect(await outputsOf(box)).toEqual({ number: 1 });

    await box.ok([...add, "1.1.0"]);
    expect(await stepsOf(box, "up")).toEqual({});
    expect(await outputsOf(box)).toEqual({ number: 2 });
    rmSync(join(box.root, "project/.terraform"), { recursive: true });
    archives["/1.1.0.zip"] = zip("main.tf", release(3));
    expect(await box.fails("install")).toMatch(/has the checksum .* and the project has/);
    expect(existsSync(join(box.root, "project/.terraform/modules/store"))).toBe(false);
  } finally {
    await server.close();
  }
});

test.each(["pcl", "typescript", ...(IS_LONG ? ["python", "go"] : [])])(
  "converted to %s, a remote module stays a package, and adopts its objects with no change",
  async (language) => {
    const box = conversionSandbox();
    box.write(
      "../remote/main.tf",
      `${MODULE}variable "note" { default = "none" }\noutput "facts" { value = [var.note, path.module] }`,
    );
    const git = (...args: string[]) =>
      execFileSync("git", [
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@example.test",
        "-C",
        join(box.root, "remote"),
        ...args,
      ]);
    for (const args of ["init -q", "add .", "commit -qm first", "tag v1.2.0"]) git(...args.split(" "));
    const source = `source = "git::file://${box.root}/remote?ref=v1.2.0"`;
    box.write(
      "../source/main.tf",
      `provider "random" { alias = "other" }
      variable "note" {
        type    = string
        default = null
      }
      resource "terraform_data" "prefix" { input = "x" }
      module "web_hosts" {
        ${source}
        for_each   = toset(["one", "two"])
        host_names = [each.key]
        settings   = { prefix = terraform_data.prefix.output, byte_length = "3" }
        note       = var.note
        providers  = { random = random.other }
      }
      module "local" {
        source     = "./local"
        providers  = { random = random.other }
        depends_on = [module.web_hosts]
      }
      output "all" { value = [module.web_hosts["two"].prefixes, module.web_hosts["one"].facts, module.local.prefixes] }`,
    );
    box.write(
      "../source/local/main.tf",
      `module "inner" {\n${source}\nhost_names = ["a"]\n}\noutput "prefixes" { value = module.inner.prefixes }`,
    );
    const expected = await applyWithTofu(box);
    const before = digestOf(sourceOf(box));
    expect(await convertTo(box, language)).not.toMatch(/warning: this module|Downloading/);
    expect([digestOf(sourceOf(box)), box.read("Pulumi.yaml")]).toEqual([before, expect.stringContaining("tf-module")]);

    await box.ok("import --from terraform ../source --yes --skip-preview");
    expect(await stepsOf(box, "up")).toEqual({});
    expect(await stackOutputs(box)).toEqual(expected);
    expect((await box.resource("local-inner-host-a")).provider).toContain("::random-other::");
  },
  600_000,
);

test("a preview that cannot count a module's instances says so, and shows only the deletions that are certain", async () => {
  const box = usePcl(new Sandbox());
  box.write(
    "m/main.tf",
    'variable "text" { type = string }\nresource "terraform_data" "a" { count = length(var.text) > 0 ? 1 : 0 }',
  );
  const data = (name: string, gen: number) =>
    `resource "${name}" "terraform-functions:index:Data" { triggersReplace = ${gen} }\n`;
  const call = 'resource "m" "m:index:Module" { text = source.id }\n';
  box.write("main.pp", data("source", 1) + data("other", 1) + call);
  await box.ok("package add tf-module ./m");
  await box.ok("stack init dev");
  await box.ok("up --yes --skip-preview");
  box.write("main.pp", data("source", 2) + call);
  const { all } = await box.ok("preview");
  expect(all).toMatch(/m\/main\.tf:2: "count" is not known yet/);
  expect([/delete .* other/.test(all), /delete .* m-a-0/.test(all)]).toEqual([true, false]);
  expect(all).toMatch(/Not known yet.*m-a-0/s);
  expect(Object.keys(await stepsOf(box, "up")).sort()).toEqual(["other", "source"]);
});
