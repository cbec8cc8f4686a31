import { asSecret } from "@purlin/model";
import { run, succeed } from "./harness.js";

const echo = (...names: string[]) => names.map((name) => `output "${name}" { value = var.${name} }\n`).join("");

test("config wins over named files, those over automatic ones, and those over the environment", async () => {
  const names = ["a", "b", "c", "d", "e"];
  const assign = (count: number, value: string) =>
    names
      .slice(0, count)
      .map((name) => `${name} = "${value}"\r\n`)
      .join("");
  const { outputs } = await succeed(
    {
      "main.tf": names.map((name) => `variable "${name}" { default = "default" }\n`).join("") + echo(...names),
      "terraform.tfvars": `\uFEFF${assign(3, "automatic")}`,
      "prod.tfvars": assign(2, "named"),
    },
    {
      config: { "p:a": "config", "terraform:varFiles": '["prod.tfvars"]' },
      env: { TF_VAR_c: "exported", TF_VAR_d: "exported" },
    },
  );
  expect(outputs).toEqual({ a: "config", b: "named", c: "automatic", d: "exported", e: "default" });
});

test("text is read by the variable's type", async () => {
  const { outputs } = await succeed(
    `variable "n" { type = number }
    variable "list" { type = list(string) }
    variable "object" { type = object({ a = optional(number, 1), b = string }) }
    variable "any" {}
    variable "policy" { default = "" }
    ${echo("n", "list", "object", "any", "policy")}`,
    {
      config: { "p:n": "3", "p:object": '{"b":"${x}"}', "p:any": "[1]", "p:policy": "{}" },
      env: { TF_VAR_list: '[1, "a",]' },
    },
  );
  expect(outputs).toEqual({ n: 3, list: ["1", "a"], object: { a: 1, b: "${x}" }, any: [1], policy: "{}" });
});

test("secret config and a module's sensitive variable reach resources as secrets", async () => {
  const { inputsOf, resources } = await succeed(
    {
      "main.tf": `variable "a" {}
        module "m" {
          source = "./m"
          a      = var.a
          b      = "plain"
        }`,
      "m/main.tf":
        'variable "a" {}\nvariable "b" { sensitive = true }\nresource "cloud_server" "s" { tags = { a = var.a, b = var.b, c = "c" } }',
    },
    { config: { "p:a": "hush" }, configSecretKeys: ["p:a"] },
  );
  const { tags } = inputsOf("m-s") as Record<string, Record<string, { kind?: string; value?: string }>>;
  expect([tags.a.value, tags.b.value, tags.c]).toEqual(["hush", "plain", "c"]);
  expect(resources.get("m")!.object ?? {}).toEqual({});
});

test("a module's variable drops what its type does not have, and replaces null if it must", async () => {
  const { outputs } = await succeed({
    "main.tf":
      'module "m" {\n source = "./m"\n a = [{ x = "1", extra = 2 }]\n b = null\n}\noutput "m" { value = module.m }',
    "m/main.tf": `variable "a" { type = list(object({ x = number })) }\nvariable "b" {\n default = 5\n nullable = false\n}\n${echo("a", "b")}`,
  });
  expect(outputs.m).toEqual({ a: [{ x: 1 }], b: 5 });
});

test("a failed condition stops what depends on it, and its message never shows a secret", async () => {
  const { error, resources } = await run(
    `variable "a" {
      validation {
        condition     = var.a == var.b
        error_message = "It is \${var.a}."
      }
    }
    variable "b" {
      default = "x"
      validation {
        condition     = var.b == var.a
        error_message = "It is \${var.b}."
      }
    }
    resource "cloud_server" "s" { host_name = var.a }`,
    { config: { "p:a": "hush" }, configSecretKeys: ["p:a"] },
  );
  expect(error).toMatch(/a validation of var\.a has failed: its message is withheld/);
  expect(error).toContain("a validation of var.b has failed: It is x.");
  expect([error.includes("hush"), resources.size]).toEqual([false, 0]);
});

test("a postcondition is tested once it is known, and a check only warns", async () => {
  const files = `resource "cloud_server" "s" {
      lifecycle {
        postcondition {
          condition     = self.id == "other"
          error_message = "Wrong."
        }
      }
    }
    check "reachable" {
      data "cloud_image" "i" { name = "missing" }
      assert {
        condition     = data.cloud_image.i.id != ""
        error_message = "No ID."
      }
    }
    check "sum" {
      assert {
        condition     = 1 + 1 == 3
        error_message = "No."
      }
    }`;
  const { warnings } = await succeed(files, { dryRun: true });
  expect(warnings.toSorted()).toEqual([
    "main.tf:10: there is no such image",
    'main.tf:18: the check "sum" has failed: No.',
  ]);
  expect((await run(files)).error).toMatch(/main\.tf:4:.*a postcondition of cloud_server\.s has failed: Wrong\./);
});

test("terraform_remote_state reads a state with its types, or the stack that config names", async () => {
  const outputs = {
    ids: { value: ["b", "a"], type: ["set", "string"] },
    token: { value: "hush", type: "string", sensitive: true },
  };
  const files = {
    "net.tfstate": JSON.stringify({ version: 4, resources: [], outputs }),
    "main.tf": `data "terraform_remote_state" "net" {
        backend  = "local"
        config   = { path = "net.tfstate" }
        defaults = { extra = 1 }
      }
      output "all" { value = data.terraform_remote_state.net.outputs }`,
  };
  expect((await succeed(files)).outputs.all).toEqual({ extra: 1, ids: ["a", "b"], token: asSecret("hush") });
  const moved = await succeed(files, { config: { "terraform:remoteStacks": '{"net":"acme/net/prod"}' } });
  expect(moved.outputs.all).toEqual({ extra: 1, from: "acme/net/prod", token: asSecret("hush") });
  expect((await run({ "main.tf": files["main.tf"] })).error).toMatch(/main\.tf:1:.*net\.tfstate/);
});

test("the built-in provider's functions write and read Terraform's syntax", async () => {
  const { outputs } =
    await succeed(`locals { text = provider::terraform::encode_tfvars({ a = "$\${x}", long = [1], o = { "k.k" = null }, z = {} }) }
    output "text" { value = local.text }
    output "read" { value = provider::terraform::decode_tfvars(local.text).a }
    output "expression" { value = provider::terraform::encode_expr([{ a = 1 }, { a = "b" }]) }`);
  expect(outputs).toEqual({
    text: 'a    = "$${x}"\nlong = [1]\no = {\n  "k.k" = null\n}\nz = {}\n',
    read: "${x}",
    expression: '[{\n  a = 1\n  }, {\n  a = "b"\n}]',
  });
});
