// What the SDKs of Node and Python do with the outputs of a stack that a preview does not know yet.
import { delimiter, join } from "node:path";
import { removeSandboxes } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { borrowSdk, toolchainSandbox } from "../support/toolchains.js";

afterAll(removeSandboxes);

const NODE = (read: string) => `const pulumi = require("@pulumi/pulumi");
const net = new pulumi.StackReference("organization/net/dev");
for (const name of ["known", "hidden", "unknown"]) new pulumi.CustomResource("test:index:Thing", name, { value: net.getOutput(name) });
net.getOutputDetails("${read}").then(({ value }) => console.log("got", value));`;
const PYTHON = (read: string) => `import pulumi
net = pulumi.StackReference("organization/net/dev")
for name in ["known", "hidden", "unknown"]: pulumi.CustomResource("test:index:Thing", name, {"value": net.get_output(name)})
async def show(): print("got", (await net.get_output_details("${read}")).value)
pulumi.export("shown", show())`;

test.concurrent.each([
  ["typescript", "oldest-sdk", "index.js", NODE],
  ["typescript", "newest-sdk", "index.js", NODE],
  ["python", "python-oldest", "__main__.py", PYTHON],
  ["python", "python", "__main__.py", PYTHON],
] as const)(
  "%s on %s keeps them apart, and waits for one that it needs in plain",
  async (language, sdk, file, program) => {
    const box = toolchainSandbox({ PULUMI_STACK: "dev" });
    if (sdk === "newest-sdk") box.env.PATH = [join(TOOLS, "node/bin"), box.env.PATH].join(delimiter);
    const net = (length: number) => `resource "r" "machine:index:Random" { length = ${length} }
output "known" { value = "plain" }
output "hidden" { value = secret("hush-hush") }
output "unknown" { value = unsecret(r.result) }`;
    const runtime = borrowSdk(box, language, sdk, "db").replace(
      "nodejs",
      "{name: nodejs, options: {typescript: false}}",
    );
    box.write("net/Pulumi.yaml", "name: net\nruntime: pcl\n");
    box.write("db/Pulumi.yaml", `name: db\nruntime: ${runtime}\n`);
    box.write("net/main.pp", net(8));
    box.write(`db/${file}`, program("known"));
    for (const project of ["net", "db"]) await box.ok(`-C ${project} stack init dev`);
    await box.ok("up --all --yes --skip-preview");
    box.write("net/main.pp", net(9));
    const { all } = await box.ok("preview --all");
    expect([
      all.match(/(?<=update +test:index:Thing )\w+/g),
      all.includes("got plain"),
      all.includes("hush-hush"),
    ]).toEqual([["unknown"], true, false]);
    box.write(`db/${file}`, program("unknown"));
    expect((await box.ok("preview --all")).stdout).toMatch(
      /db\/dev +not known yet, because the program waits for an output that is not known yet: unknown/,
    );
  },
);
