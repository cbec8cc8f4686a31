// What only the newest SDKs ask of the engine.
import { rmSync } from "node:fs";
import { newFolder, sandboxOn, serve, stopProcesses } from "../server/support/processes.js";
import { type Env, faults, removeSandboxes, type Sandbox } from "../support/sandbox.js";
import { projectIn } from "../support/toolchains.js";

afterAll(stopProcesses);
afterAll(removeSandboxes);

async function nodeProject(): Promise<Sandbox> {
  const box = await projectIn("typescript", { sdk: "newest-sdk" });
  rmSync(`${box.project}/index.ts`);
  box.write("Pulumi.yaml", "name: p\nruntime: {name: nodejs, options: {typescript: false}}\n");
  box.write("package.json", JSON.stringify({ name: "p", dependencies: { "@pulumi/pulumi": "*" } }));
  box.write("../cloud/shared.json", '{"size": 1}');
  return box;
}

const write = (box: Sandbox, body: string) =>
  box.write(
    "index.js",
    `const pulumi = require("@pulumi/pulumi");
    const TYPE = "test:index:Thing";
    const thing = (name, inputs, options) => new pulumi.CustomResource(TYPE, name, { computed: undefined, ...inputs }, options);
    ${body}`,
  );

test.concurrent("in Node, the ID of a get is known in a preview, and exists answers", async () => {
  const box = await nodeProject();
  write(
    box,
    `thing("r", {}, { id: "shared" }).id.apply((id) => thing("inner", { id2: id }));
    exports.found = ["shared", "missing"].map((id) => pulumi.runtime.existsResource(TYPE, id));`,
  );
  expect(await box.up()).toEqual(["Create inner"]);
  expect((await box.ok("preview --expect-no-changes")).stdout).toMatch(/true[^]*false/);
});

test.concurrent(
  "in Node, the program goes on past a resource that is not ready, a failed one and a failed get",
  async () => {
    const box = await nodeProject();
    const program = `const a = thing("a"); exports.a = a.computed; thing("b", { of: a.computed }); thing("c");`;
    write(box, program);
    const waited = await box.fails("up --yes", { ...faults({ "Create a": "await" }), code: 10 });
    expect(waited).toMatch(/not ready +test:index:Thing a[^]*Update has to wait\.[^]*RESOURCE_AWAITING/);
    expect(box.objects()).toEqual(["c-1", "shared"]);

    write(
      box,
      `${program} exports.r = thing("r", {}, { id: "missing" }).computed.apply((v) => v.length); exports.last = 1;`,
    );
    const failed = await box.fails("up --skip-preview --continue-on-error", faults({ "Create a": "error" }));
    expect(failed).not.toMatch(/unhandled|TypeError/i);
    expect(JSON.parse((await box.ok("stack output --json")).stdout)).toEqual({ last: 1 });
  },
);

const MIGRATING = `const rename = ({ oldState }) => {
  const old = oldState.find(({ urn }) => urn.endsWith("::a"));
  const urn = old?.urn.replace(/a$/, "b");
  return old && { newState: oldState.map((entry) => (entry === old ? { ...entry, urn } : entry)), successors: { [old.urn]: urn } };
};
const name = process.env.CHILD;
const parent = new pulumi.ComponentResource("my:index:Group", "g", {}, name === "a" ? {} : { stateMigrations: [rename] });
thing("user", { of: thing(name, { token: pulumi.secret("hush-hush") }, { parent }).id });
thing("late", { name }, { parent });`;

const onServer = async (env: Env): Promise<Env> => {
  const { PULUMI_BACKEND_URL, PULUMI_ACCESS_TOKEN } = sandboxOn((await serve(["--data", newFolder()])).url).env;
  return { PULUMI_BACKEND_URL, PULUMI_ACCESS_TOKEN, ...env };
};

test.concurrent.each<[string, () => Promise<Env> | undefined]>([
  ["files", () => undefined],
  ["a server's journal", () => onServer({})],
  ["a server's checkpoints", () => onServer({ PULUMI_DISABLE_JOURNALING: "true" })],
])("in Node, a state migration on %s outlives the death of its update", async (_, backend) => {
  const box = await nodeProject();
  const env = await backend();
  Object.assign(box.env, env);
  if (env) await box.ok("stack init dev");
  write(box, MIGRATING);
  await box.up(undefined, "", { env: { CHILD: "a" } });
  box.env.CHILD = "b";
  expect((await box.run("up --skip-preview", faults({ "Update late": "kill-engine" }))).code).toBe(null);
  await box.ok("cancel --yes");
  const { resources = [] } = await box.export();
  const moved = resources.find(({ id }) => id === "a-1");
  expect([moved?.urn, JSON.stringify(resources).includes("hush-hush")]).toEqual([expect.stringMatching(/::b$/), false]);
  expect(await box.up()).toEqual([]);
});

test.concurrent("in Python, a get, exists and a state migration work", async () => {
  const box = await projectIn("python");
  box.write("../cloud/shared.json", '{"size": 1}');
  box.write(
    "__main__.py",
    `import os, pulumi
TYPE = "test:index:Thing"
def thing(name, **options): return pulumi.CustomResource(TYPE, name, {"size": 1}, pulumi.ResourceOptions(**options))
def rename(args):
    old = next((entry["urn"] for entry in args.old_state if entry["urn"].endswith("::a")), None)
    if not old: return None
    new = old[:-1] + "b"
    state = [{**entry, "urn": new} if entry["urn"] == old else entry for entry in args.old_state]
    return pulumi.StateMigrationResult(new_state=state, successors={old: new})
parent = pulumi.ComponentResource("my:index:Group", "g", None, pulumi.ResourceOptions(state_migrations=[rename]))
thing(os.environ["CHILD"], parent=parent)
thing("r", id="shared").id.apply(lambda _: thing("inner"))
pulumi.export("found", pulumi.runtime.exists_resource(None, TYPE, "shared", {}, pulumi.ResourceOptions()))
`,
  );
  await box.up(undefined, "", { env: { CHILD: "a" } });
  const { stdout } = await box.ok("up --yes --expect-no-changes", { env: { CHILD: "b" } });
  expect(stdout).toMatch(/Thing::a becomes .*Thing::b[^]*found: true/);
});
