// The real Pulumi against our server. With PURLIN_TEST_PEER naming a recent one, it sends journals.
import { asPeer, PEER_MINOR } from "../support/peer.js";
import { eventually, faults, removeSandboxes, type RunOptions, type Sandbox, urnOf } from "../support/sandbox.js";
import { type Front, front } from "./support/front.js";
import { ADMIN_TOKEN, sandboxOn, serve, stopProcesses } from "./support/processes.js";

let server: Front;
beforeAll(async () => void (server = await front([(await serve()).port])));
afterAll(() => server.close());
afterAll(stopProcesses);
afterAll(removeSandboxes);

const SECRET_PROGRAM = `const key = config.requireSecret("key"); exports.key = key; const a = new Thing("a", { key });`;
const UP = "up --yes --skip-preview";

async function json(box: Sandbox, args: string, options?: RunOptions) {
  return JSON.parse((await box.ok(`${args} --json`, options)).stdout);
}

test("Pulumi logs in, and runs a stack's whole life", async () => {
  const box = sandboxOn(server.url, { PULUMI_BACKEND_URL: undefined, PULUMI_ACCESS_TOKEN: undefined });
  const peer = asPeer(box);
  const refused = await box.run(`login ${server.url}`, asPeer(box, { env: { PULUMI_ACCESS_TOKEN: "wrong" } }));
  expect([refused.code === 0, refused.all]).toEqual([false, expect.stringMatching(/invalid/)]);
  await box.ok(`login ${server.url}`, asPeer(box, { env: { PULUMI_ACCESS_TOKEN: ADMIN_TOKEN } }));
  // Its stored login is ours too.
  for (const tool of [peer, {}])
    expect(await json(box, "whoami", tool)).toMatchObject({ user: "admin", organizations: ["admin"] });

  await box.ok("stack init life", peer);
  expect((await box.run("stack init life", peer)).all).toContain("already exists");
  await box.ok("config set --secret key hush-hush", peer);
  await box.ok("stack tag set team blue", peer);
  box.program(`${SECRET_PROGRAM} new Thing("b", { replaceMe: 1 }, { dependsOn: a });`);
  await box.ok("preview", peer);
  expect(box.objects()).toEqual([]);
  await box.ok("up --yes --message first", peer);
  box.program(`${SECRET_PROGRAM} new Thing("b", { replaceMe: 2 }, { dependsOn: a });`);
  await box.ok(UP, peer);
  await box.ok("refresh --yes --skip-preview", peer);
  expect(box.objects()).toEqual(["a-1", "b-2"]);
  expect(server.calls.some((call) => call.endsWith("/journalentries"))).toBe(PEER_MINOR >= 225);

  await box.ok("stack export --file state.json", peer);
  expect(box.read("state.json")).not.toContain("hush-hush");
  await box.ok(["state", "delete", "--yes", urnOf("b").replace(":dev:", ":life:")], peer);
  await box.ok("stack import --file state.json", peer);
  expect((await box.ok("stack export --version 1", peer)).stdout).toContain('"b-1"');
  await box.ok("stack rename later", peer);
  expect(await json(box, "stack ls --tag team=blue", peer)).toMatchObject([{ name: "later", resourceCount: 4 }]);
  box.write("Pulumi.later.yaml", "");
  await box.ok("config refresh --force", peer);
  await box.ok(`${UP} --expect-no-changes`, peer);
  expect((await box.ok("stack output key --show-secrets", peer)).stdout).toBe("hush-hush\n");
  const history = await json(box, "stack history", peer);
  expect(
    history
      .map(({ kind }: { kind: string }) => kind)
      .reverse()
      .join(" "),
  ).toBe("update update refresh import import rename update");
  expect(history.at(-1)).toMatchObject({ message: "first", result: "succeeded", resourceChanges: { create: 3 } });

  expect((await box.run("stack rm --yes", peer)).all).toContain("still has resources");
  await box.ok("destroy --yes --skip-preview", peer);
  await box.ok("stack rm --yes", peer);
  expect([box.objects(), await json(box, "stack ls", peer)]).toEqual([[], []]);
  await box.ok("logout", peer);
});

test("the two take turns on one stack, with its secrets under the server's key", async () => {
  const box = sandboxOn(server.url);
  // Pulumi looks for the token of a key among the stored logins.
  await box.ok(`login ${server.url}`);
  const tools = [{}, asPeer(box)];
  await box.ok("stack init dev");
  await box.ok("config set --secret key hush-hush");
  for (let turn = 0; turn < 4; turn++) {
    box.program(`${SECRET_PROGRAM} new Thing("b", { replaceMe: ${turn} }, { dependsOn: a }); new Thing("t${turn}");`);
    await box.ok(UP, tools[turn % 2]);
    await box.ok("preview --expect-no-changes", tools[(turn + 1) % 2]);
  }
  expect(box.objects()).toEqual(["a-1", "b-4", "t3-1"]);
  await box.ok("config set --secret key other", tools[1]);
  expect((await box.ok("config get key")).stdout).toBe("other\n");
  const [ours, theirs] = [
    await json(box, "stack history --show-secrets"),
    await json(box, "stack history --show-secrets", tools[1]),
  ];
  const essence = ({ version, kind, result, config, resourceChanges }: Record<string, unknown>) => ({
    version,
    kind,
    result,
    config,
    resourceChanges,
  });
  expect(ours.map(essence)).toEqual(theirs.map(essence));
  expect(ours).toHaveLength(4);

  await box.ok("stack init reader", tools[1]);
  box.program(`exports.key = new pulumi.StackReference("admin/p/dev").getOutput("key");`);
  await box.ok(UP);
  expect((await box.ok("stack output key --show-secrets", tools[1])).stdout).toBe("hush-hush\n");
});

test.each(["purlin", "pulumi"])(
  "the other respects an update of %s, cancels it, and finds what it recorded",
  async (holder) => {
    const box = sandboxOn(server.url).program(`new Thing("b", {}, { dependsOn: new Thing("a") });`);
    await box.ok(`login ${server.url}`);
    const hanging = faults({ "Create b": "hang" });
    const [first, second] = holder === "purlin" ? [hanging, asPeer(box)] : [asPeer(box, hanging), {}];
    await box.ok(`stack init ${holder}`);
    const { child, done } = box.start(UP, { ...first, detached: true });
    try {
      await eventually(() => box.objects().length === 2, "the holder is at work");
      expect((await box.run(UP, second)).all).toContain("[409] Conflict: Another update is currently in progress.");
    } finally {
      process.kill(-child.pid!, "SIGKILL");
      child.stdout?.destroy();
      child.stderr?.destroy();
      await done;
    }
    await box.ok("cancel --yes", second);
    const { resources, pending_operations: pending } = JSON.parse(
      (await box.ok("stack export", second)).stdout,
    ).deployment;
    expect([resources.at(-1).id, pending]).toMatchObject(["a-1", [{ type: "creating" }]]);
  },
);
