// The rules of docs/safety.md that rest on how an SDK behaves, on the oldest and the newest Python SDK.
import { faults, removeSandboxes, urnOf } from "../support/sandbox.js";
import { projectIn } from "../support/toolchains.js";

afterAll(removeSandboxes);

const UP = ["up", "--yes", "--skip-preview"];
const PRELUDE = `
import pulumi
from pulumi import ResourceOptions
class Thing(pulumi.CustomResource):
    def __init__(self, name, inputs={}, options=None):
        super().__init__("test:index:Thing", name, {"computed": None, **inputs}, options)
`;

async function python(sdk: string) {
  const box = await projectIn("python", { sdk });
  return { box, write: (source: string) => box.write("__main__.py", `${PRELUDE}${source}\n`) };
}

test.concurrent.each(["python-oldest", "python"])(
  "the outputs of a skipped or failed create are unknown, with the SDK in %s",
  async (sdk) => {
    const { box, write } = await python(sdk);
    write(`Thing("inner")\npulumi.export("url", "old")`);
    await box.up();
    write(`
outer = Thing("outer")
outer.computed.apply(lambda _: Thing("inner"))
pulumi.export("url", outer.computed.apply(lambda host: f"https://{host}"))`);
    for (const flags of [
      ["--exclude", urnOf("outer")],
      ["--target", urnOf("inner")],
    ])
      expect((await box.ok([...UP, ...flags])).stdout).toMatch(/Not deleted, because `outer` is left out/);
    await box.fails([...UP, "--continue-on-error"], faults({ "Create outer": "error" }));
    expect([box.objects(), (await box.ok("stack output url")).stdout]).toEqual([["inner-1"], "old\n"]);
  },
);

test.concurrent("a transform that changes nothing changes nothing", async () => {
  const { box, write } = await python("python");
  const resources = `
a = Thing("a")
options = ResourceOptions(deleted_with=a, replace_with=[a], hide_diffs=["nested"], transforms=own)
Thing("b", {"replaceKey": a.computed, "nested": {"open": 1, "pw": pulumi.Output.secret("hunter2")}}, options)`;
  const entry = async () => ({ ...(await box.export("--show-secrets")).resources!.at(-1), sourcePosition: "" });
  write(`own = []${resources}`);
  await box.up();
  const before = await entry();
  write(`
same = lambda args: pulumi.ResourceTransformResult(args.props, args.opts)
pulumi.runtime.register_resource_transform(same)
own = [same]${resources}`);
  expect([await box.up(), await entry()]).toEqual([[], before]);
});
