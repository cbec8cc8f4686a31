import { cpSync } from "node:fs";
import { join } from "node:path";
import { FIXTURES, removeSandboxes, type Sandbox } from "../support/sandbox.js";
import { conversionSandbox, convertTo, sampledLanguages, sourceOf, stackOutputs, tofu } from "./conversion.js";
import { type Mutation, mutationsIn, planOfTofu, timelineOf } from "./mutations.js";

afterAll(removeSandboxes);

const TIMEOUT = 900_000;

// Terraform refuses to plan this, unless `changing` exists and stays.
const UNKNOWABLE = `
resource "null_resource" "unknowable" {
  count = length(null_resource.changing.id) > 0 ? 2 : 0
  lifecycle { prevent_destroy = true }
}`;

function sandbox(files = {}): Sandbox {
  const box = conversionSandbox(files);
  cpSync(join(FIXTURES, "terraform/partly-known"), sourceOf(box), { recursive: true });
  return box;
}

const plans: Mutation[][] = [];
let outputs: Record<string, unknown>;

beforeAll(async () => {
  const box = sandbox();
  await tofu(box, "init");
  plans.push(await planOfTofu(box, "-var=generation=1"));
  await tofu(box, "apply", "-auto-approve");
  const printed: Record<string, { value: unknown }> = JSON.parse(await tofu(box, "output", "-json"));
  outputs = Object.fromEntries(Object.entries(printed).map(([name, { value }]) => [name, value]));
  plans.push(await planOfTofu(box, "-var=generation=2"));
}, TIMEOUT);

test.each(sampledLanguages())(
  "%s previews the instances that OpenTofu plans, and says so where they cannot be known",
  async (language) => {
    const box = sandbox({ "unknowable.tf": UNKNOWABLE });
    await convertTo(box, language);
    expect(mutationsIn(await timelineOf(box, "preview"))).toEqual(plans[0]);
    await box.ok("up --yes --skip-preview");
    expect((await stackOutputs(box)).values).toEqual(outputs);
    const resources = (await box.export()).resources ?? [];
    const withSecrets = resources.filter(({ inputs }) => JSON.stringify(inputs ?? {}).includes("ciphertext"));
    expect(withSecrets.map(({ urn }) => urn.split("::").at(-1)).sort()).toEqual([
      "secret-0",
      "secret-1",
      "users-secret-changing",
      "users-secret-fixed",
    ]);

    await box.ok("config set generation 2");
    expect(mutationsIn(await timelineOf(box, "preview"))).toEqual(plans[1]);
    const events = box.read(join(box.root, "events.jsonl"));
    expect(events.match(/the instances of \\"[\w-]+/g)).toEqual(['the instances of \\"unknowable']);
    expect(events).toMatch(/"undecided":\["[^"]*::unknowable-\d","[^"]*::unknowable-\d"\]/);
  },
  TIMEOUT,
);
