// The commands for webhooks and required policy packs, on a server in this process.
import { createNetwork, implement } from "@purlin/protocol";
import { AnalyzerDefinition } from "@purlin/protocol/pulumi/analyzer";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { Harness, newSqlite } from "../../server/test/support/harness.js";
import { LOOPBACK, startReceiver, until } from "../../server/test/support/receiver.js";
import { objects, Shell } from "./session.js";

const harness = await Harness.create(newSqlite, LOOPBACK);
const receiver = await startReceiver();
afterAll(() => (receiver.close(), harness.close()));

async function onStack(name: string) {
  const shell = new Shell();
  Object.assign(shell.env, { PULUMI_BACKEND_URL: harness.server.url, PULUMI_ACCESS_TOKEN: "root-token" });
  await shell.ok(`stack init ${name}`);
  return shell;
}

test("a webhook is made, hears of a preview, is tested, changed and removed", async () => {
  const shell = await onStack("hooked");
  const { id } = await shell.json(
    `stack webhook new --name ci --url ${receiver.url}/private --event preview_succeeded --output json`,
  );
  expect(await shell.ok("stack webhook ls")).toMatch(
    new RegExp(`${id} +ci +${receiver.url} +raw +yes +preview_succeeded`),
  );
  expect(await shell.json("org webhook ls --output json")).toEqual({ webhooks: [], count: 0 });
  shell.program({ a: "one" });
  await shell.ok("preview");
  await until(async () => (await shell.ok(`stack webhook delivery ls ${id}`)).includes("preview_succeeded"));
  expect(receiver.payloads("/private")).toMatchObject([{ isPreview: true, resourceChanges: { create: 2 } }]);

  expect(await shell.ok(`stack webhook ping ${id}`)).toContain("answered 200");
  receiver.answer = (response) => response.writeHead(410).end("gone\x1b[2J");
  const [{ id: event }] = (await shell.json(`stack webhook delivery ls ${id} --count 1 --output json`)).deliveries;
  const refused = await shell.fails(`stack webhook delivery redeliver ${id} ${event}`);
  expect([refused.includes("answered 410 gone"), refused.includes("\x1b")]).toEqual([true, false]);

  expect(await shell.fails(`stack webhook edit ${id} --remove-event preview_succeeded`)).toContain("every event");
  expect(await shell.fails(`stack webhook edit ${id} --remove-event update_failed`)).toContain("does not list");
  await shell.ok(`stack webhook edit ${id} --add-group policies --secret hush`);
  expect(await shell.ok(`stack webhook get ${id}`)).toMatch(/Signed: +yes\nEvents: +policies, preview_succeeded/);
  await shell.ok(`stack webhook rm ${id} --yes`);
  expect(await shell.fails(`stack webhook get ${id}`)).toContain("no such webhook");
});

test("a pack is published, configured and required of a group's stacks", async () => {
  let level = 0;
  const configSchema = { properties: { most: { type: "integer" } }, required: ["most"] };
  const listener = await createNetwork().listen(
    [
      implement(AnalyzerDefinition, {
        getAnalyzerInfo: () => ({ name: "rules", supportsConfig: true, policies: [{ name: "size", configSchema }] }),
        configure: ({ policyConfig }) => ((level = policyConfig.size.enforcementLevel), {}),
        analyze: () => ({ diagnostics: [{ policyName: "size", message: "too large", enforcementLevel: level }] }),
      }),
      implement(LanguageRuntimeDefinition, {
        installDependencies: () => [],
        async *runPlugin(_, { signal }) {
          yield { output: { $case: "stdout", value: Buffer.from(`${port}\n`) } };
          await new Promise((resolve) => signal.addEventListener("abort", resolve));
        },
      }),
    ],
    "loopback",
  );
  const port = listener.address.split(":").at(-1);
  const shell = await onStack("ruled");
  shell.write("../bin/pulumi-language-fake", `#!/bin/sh\necho ${port}\nexec sleep 60\n`, 0o755);
  shell.write("../pack/PulumiPolicy.yaml", "runtime: fake\nversion: 1.0.0\n");
  shell.program({ a: "one" });
  try {
    expect(await shell.ok("policy publish -C ../pack")).toBe("Published admin/rules 1.0.0.\n");
    expect(await shell.json("policy ls --json")).toEqual([{ name: "rules", versions: ["1.0.0"] }]);
    for (const [config, problem] of [
      [`{"size": {"most": "many"}}`, "size.most must be integer"],
      [`{"sise": "mandatory"}`, `no policy "sise"`],
      ["{}", "required property 'most'"],
    ]) {
      shell.write("levels.json", config);
      expect((await shell.run("policy validate-config rules 1.0.0 --config levels.json")).stderr).toContain(problem);
    }
    shell.write("levels.json", `{"size": {"enforcementLevel": "mandatory", "most": 1}}`);
    await shell.ok("policy group new live");
    await shell.ok("policy enable admin/rules latest --policy-group live --config levels.json");
    expect(await shell.ok("policy install")).toContain("requires no policy pack");
    expect(await shell.ok("policy group edit live --add-stack p/ruled --name strict")).toMatch(
      /rules 1.0.0 \{[^]*p\/ruled/,
    );
    expect(await shell.ok("policy group ls")).toMatch(/strict +no +1 +1/);
    const { code, stdout } = await shell.run("up --yes --skip-preview");
    expect([code, stdout, objects.size]).toEqual([1, expect.stringContaining("too large"), 0]);

    await shell.ok("policy disable rules --policy-group strict");
    await shell.ok("policy rm rules all --yes");
    await shell.ok("policy group rm strict --yes");
    await shell.ok("up --yes --skip-preview");
  } finally {
    await listener.close();
  }
});
