import { join } from "node:path";
import { FUNCTIONS } from "@purlin/terraform-functions";
import { HOSTS } from "../languages/published-hosts.js";
import { IS_LONG } from "../support/sample.js";
import { removeSandboxes } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { conversionSandbox, tofu } from "./conversion.js";

afterAll(removeSandboxes);

test("the library has each of OpenTofu's functions", async () => {
  const box = conversionSandbox({ "main.tf": "" });
  const { function_signatures: theirs } = JSON.parse(await tofu(box, "metadata", "functions", "-json"));
  const ours = [...FUNCTIONS.keys(), "can", "issensitive", "try"];
  expect(Object.keys(theirs).filter((name) => !name.startsWith("core::") && !ours.includes(name))).toEqual([]);
});

(IS_LONG ? test : test.skip)("Pulumi's converter of YAML gives a project that deploys", async () => {
  const resource = "{type: machine:index:File, properties: {path: page.txt, content: Hello}}";
  const box = conversionSandbox({
    "Pulumi.yaml": `name: p\nruntime: yaml\nresources:\n  page: ${resource}\noutputs:\n  sum: \${page.sha256}\n`,
  });
  const convert = "convert --cwd ../source --from yaml --language pcl --out ../project";
  expect(await box.fails(convert)).toContain("purlin plugin install converter yaml");
  await box.ok(`plugin install converter yaml ${HOSTS.yaml} --file ${join(TOOLS, "go/pulumi-converter-yaml")}`);
  await box.ok(convert);
  await box.ok("stack init dev");
  await box.ok("up --yes");
  expect([box.read("page.txt"), (await box.ok("stack output sum")).stdout]).toEqual([
    "Hello",
    expect.stringMatching(/^185f8db3/),
  ]);
});
