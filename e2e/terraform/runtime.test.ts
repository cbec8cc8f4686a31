// `runtime: terraform` on the real engine. These use only `terraform_data`, so they need no tools.
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { stepsOf } from "../terraform-providers/support.js";

afterAll(removeSandboxes);

async function project(text: string): Promise<Sandbox> {
  const box = new Sandbox();
  box.writeProject("terraform");
  box.write("main.tf", text);
  await box.ok("stack init dev");
  return box;
}

test.concurrent(
  "a failed provisioner taints its resource, and one that runs at destruction gets its instance",
  async () => {
    const box = await project(`variable "size" { default = 1 }
    resource "terraform_data" "a" {
      count = var.size
      provisioner "local-exec" { command = "test -e ready" }
      provisioner "local-exec" {
        when    = destroy
        command = "echo \${count.index} > destroyed"
      }
    }`);
    expect(await box.fails("up --yes --skip-preview")).toMatch(/the provisioner at main\.tf:4/);
    box.write("ready", "");
    expect(await stepsOf(box, "up")).toEqual({ "a-0": ["delete-replaced", "create-replacement"] });
    box.write("destroyed", "");
    expect(await stepsOf(box, "up --config size=0")).toEqual({ "a-0": ["delete"] });
    expect(box.read("destroyed")).toBe("0\n");
  },
);

test.concurrent("a replacement deletes first only the dependents whose values change with it", async () => {
  const box = await project(`variable "gen" { default = 1 }
    resource "terraform_data" "base" {
      input            = { fixed = "f", changing = var.gen }
      triggers_replace = var.gen
    }
    resource "terraform_data" "by_id" { triggers_replace = terraform_data.base.id }
    resource "terraform_data" "by_changing" { triggers_replace = terraform_data.base.input.changing }
    resource "terraform_data" "by_fixed" { triggers_replace = terraform_data.base.input.fixed }
    resource "terraform_data" "by_size" { triggers_replace = length([terraform_data.base.id]) }`);
  await box.ok("up --yes --skip-preview");
  const replaced = ["delete-replaced", "create-replacement"];
  const steps = await stepsOf(box, "up --config gen=2");
  expect(steps).toEqual({ base: replaced, by_id: replaced, by_changing: replaced });
  expect(Object.keys(steps).at(-1)).toBe("base");
});
