// Configurations that run as they are, beside OpenTofu.
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { filesUnder, removeSandboxes, type Sandbox } from "../support/sandbox.js";
import {
  addCalls,
  addConfigurations,
  applyWithTofu,
  CONFIGURATIONS,
  conversionSandbox,
  sourceOf,
  stackOutputs,
  tofu,
} from "./conversion.js";

afterAll(removeSandboxes);

/** Copies the configuration into the project, beside what OpenTofu has made of it so far. */
function copyToProject(box: Sandbox): void {
  cpSync(sourceOf(box), join(box.root, "project"), {
    recursive: true,
    filter: (path) => !path.includes("/.terraform"),
  });
  box.write("Pulumi.yaml", "name: p\nruntime: terraform\n");
}

test("all configurations and the table of calls give OpenTofu's outputs, and adopt its state with no change", async () => {
  const box = conversionSandbox();
  addConfigurations(box, CONFIGURATIONS);
  addCalls(box);
  const expected = await applyWithTofu(box);
  copyToProject(box);
  await box.ok("stack init adopted");
  await box.ok("import --from terraform --yes --skip-preview");
  await box.ok("preview --expect-no-changes");
  await box.ok("stack init fresh");
  await box.ok("up --yes");
  expect(await stackOutputs(box)).toEqual(expected);
}, 600_000);

const data = (name: string, ...body: string[]) => `resource "terraform_data" "${name}" {\n${body.join("\n")}\n}\n`;
const call = (name: string, ...body: string[]) => `module "${name}" {\n source = "./${name}"\n${body.join("\n")}\n}\n`;
const block = (type: string, ...body: string[]) => `${type} {\n${body.join("\n")}\n}\n`;
const CREATE_FIRST = "lifecycle { create_before_destroy = true }";

/** Each is one chain of dependencies, so that the order of its changes is certain. `gen` is 1, and then 2. */
const CHAINS: Record<string, (gen: number) => Record<string, string>> = {
  "create_before_destroy in a module": (gen) => ({
    "main.tf": data("cbd_base", `triggers_replace = ${gen}`) + call("cbd", "base = terraform_data.cbd_base.id"),
    "cbd/main.tf": 'variable "base" {}\n' + data("top", "triggers_replace = var.base", CREATE_FIRST),
  }),
  "a replacement through a collection, with an update behind it": (gen) => ({
    "main.tf":
      data("list_base", `triggers_replace = ${gen}`) +
      call("list", "ids = [terraform_data.list_base.id]") +
      data("list_last", "input = module.list.id"),
    "list/main.tf":
      'variable "ids" {}\noutput "id" { value = terraform_data.each[0].id }\n' +
      data("each", "count = length(var.ids)", "triggers_replace = var.ids[count.index]"),
  }),
  "depends_on to and from a module, and its removal": (gen) => ({
    "main.tf":
      gen > 1
        ? ""
        : data("order_first") +
          call("order", "depends_on = [terraform_data.order_first]") +
          data("order_last", "depends_on = [module.order]"),
    "order/main.tf": data("inner"),
  }),
  "replace_triggered_by on an update": (gen) => ({
    "main.tf":
      data("trigger_source", `input = ${gen}`) +
      data(
        "trigger_follower",
        block("lifecycle", "create_before_destroy = true", "replace_triggered_by = [terraform_data.trigger_source]"),
      ),
  }),
  "a trigger that is added, and a change that is ignored": (gen) => ({
    "main.tf":
      data("quiet_source", `input = ${gen}`, "lifecycle { ignore_changes = all }") +
      data(
        "quiet_follower",
        "depends_on = [terraform_data.quiet_source]",
        gen > 1 ? "lifecycle { replace_triggered_by = [terraform_data.quiet_source] }" : "",
      ),
  }),
  "a move into a module, with a count added": (gen) => ({
    "main.tf":
      gen > 1
        ? call("home") + block("moved", "from = terraform_data.home_old", "to = module.home.terraform_data.new[0]")
        : data("home_old", "input = 1"),
    "home/main.tf": data("new", "count = 1", "input = 2"),
  }),
};

function namesOfTofu(output: string): string[] {
  const done = output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === "apply_complete");
  return done.map(
    ({ hook }) =>
      `${hook.resource.addr.replace(/module\.|terraform_data\.|\]/g, "").replace(/[.[]/g, "-")} ${hook.action}`,
  );
}

async function namesOfPurlin(box: Sandbox): Promise<string[]> {
  const log = join(box.root, "events.jsonl");
  await box.ok(`up --yes --event-log ${log}`);
  const steps = box
    .read(log)
    .trim()
    .split("\n")
    .flatMap((line) => JSON.parse(line).resOutputsEvent ?? [])
    .filter(({ planning }) => !planning);
  return steps
    .map(({ metadata }) => metadata)
    .filter(({ type, op }) => type.endsWith(":Data") && /^(create|update|delete)/.test(op))
    .map(({ urn, op }) => `${urn.split("::").at(-1)} ${op.split("-")[0]}`);
}

test("objects are changed in OpenTofu's order", async () => {
  const box = conversionSandbox();
  const byChain = (names: string[]) => {
    const chains: Record<string, string[]> = {};
    for (const name of names) (chains[/^[a-z]+/.exec(name)![0]] ??= []).push(name);
    return chains;
  };
  for (const gen of [1, 2]) {
    for (const [at, chain] of Object.values(CHAINS).entries())
      for (const [path, text] of Object.entries(chain(gen)))
        box.write(join("../source", path === "main.tf" ? `chain${at}.tf` : path), text);
    copyToProject(box);
    if (gen === 1) await box.ok("stack init dev");
    await tofu(box, "init");
    const expected = byChain(namesOfTofu(await tofu(box, "apply", "-auto-approve", "-json")));
    expect(Object.keys(expected).length).toBeGreaterThanOrEqual(5);
    expect(byChain(await namesOfPurlin(box))).toEqual(expected);
  }
});

test("a removed block keeps the object, and leaving it out deletes the object", async () => {
  const box = conversionSandbox();
  const file = (name: string) => `resource "local_file" "${name}" {\n filename = "${name}.txt"\n content = "x"\n}\n`;
  box.writeProject("terraform");
  box.write("main.tf", file("kept") + file("gone"));
  await box.ok("stack init dev");
  await box.ok("up --yes --skip-preview");
  box.write("main.tf", block("removed", "from = local_file.kept", "lifecycle { destroy = false }"));
  await box.ok("up --yes");
  expect(readdirSync(box.project).filter((name) => name.endsWith(".txt"))).toEqual(["kept.txt"]);
  expect((await box.export()).resources?.map(({ type }) => type)).toEqual(["pulumi:pulumi:Stack"]);
});

test("a refresh and the update after it share a provider's process, unless its config has changed", async () => {
  const box = conversionSandbox();
  const [real] = filesUnder(join(box.root, "mirror")).filter((path) => path.includes("/tls/"));
  writeFileSync(real, box.read(real).replace("exec ", `echo >> ${box.root}/starts\nexec `));
  box.env.PURLIN_TERRAFORM_MIRROR = join(box.root, "mirror");
  box.writeProject("terraform");
  box.write(
    "main.tf",
    'variable "on" { default = true }\nprovider "tls" {\n proxy { from_env = var.on }\n}\nresource "tls_private_key" "a" { algorithm = "ED25519" }',
  );
  await box.ok("stack init dev");
  await box.ok("up --yes --skip-preview");
  const starts = async (flags: string) => (
    box.write("../starts", ""),
    await box.ok(`preview --refresh${flags}`),
    box.read("../starts").length
  );
  expect([await starts(""), await starts(" --config on=false")]).toEqual([1, 2]);
});
