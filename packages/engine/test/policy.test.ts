import { type Handlers, implement } from "@purlin/protocol";
import { AnalyzerDefinition, EnforcementLevel } from "@purlin/protocol/pulumi/analyzer";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import type { Program } from "./support/program.js";
import { deployed, type RunOptions, Stack } from "./support/stack.js";

const POLICY = {
  name: "private",
  enforcementLevel: EnforcementLevel.MANDATORY,
  configSchema: { properties: { port: { type: "integer", default: 22 } } },
};
const open = (p: Program) => p.declare("a", { open: true });

function withPack(handlers: Handlers<typeof AnalyzerDefinition> = {}, config = {}): RunOptions {
  let level = POLICY.enforcementLevel;
  const policyPack = implement(AnalyzerDefinition, {
    getAnalyzerInfo: () => ({ name: "rules", version: "1.0.0", supportsConfig: true, policies: [POLICY] }),
    configure: ({ policyConfig }) => ((level = policyConfig.private!.enforcementLevel), {}),
    analyze: ({ properties }) => ({
      diagnostics: properties?.open ? [{ policyName: "private", message: "open", enforcementLevel: level }] : [],
    }),
    ...handlers,
  });
  return { policyPack, request: { policyPacks: [{ path: "rules", config }] } };
}
const levels = ({ events }: Awaited<ReturnType<Stack["up"]>>) =>
  events.flatMap(({ policyEvent }) => policyEvent?.enforcementLevel ?? []);

test("a mandatory violation stops the resource, and fails a preview at its end", async () => {
  expect(await new Stack().up(open, withPack())).toMatchObject({ code: "POLICY_VIOLATED", mutations: [] });
  expect(await new Stack().preview(open, withPack())).toMatchObject({ code: "POLICY_VIOLATED", steps: ["create a"] });
});

test("the config sets the level, and a policy's name beats `all`", async () => {
  const config = { all: { enforcementLevel: "disabled" }, private: { enforcementLevel: "advisory" }, other: {} };
  const run = await new Stack().up(open, withPack({}, config));
  expect([run.code, levels(run), run.warnings]).toEqual([
    undefined,
    ["advisory"],
    [expect.stringContaining('"other"')],
  ]);
});

test("config that does not fit the policy's schema is refused", async () => {
  expect((await new Stack().up(open, withPack({}, { private: { port: "ssh" } }))).message).toContain(
    "private.port must be integer",
  );
});

test("a remediation changes what is deployed", async () => {
  const stack = new Stack();
  const remediate = ({ type }: { type: string }) => ({
    remediations: type === "t:index:Thing" ? [{ policyName: "private", properties: { open: false } }] : [],
  });
  expect((await stack.up(open, withPack({ remediate }))).code).toBeUndefined();
  expect(stack.cloud.objects.get("a-1")).toEqual({ open: false });
});

test("nothing is deployed without the pack's verdict, even under --continue-on-error", async () => {
  const run = await new Stack().up(open, {
    ...withPack({ analyze: () => Promise.reject(new Error("broken")) }),
    continueOnError: true,
  });
  expect(run).toMatchObject({ code: "POLICY_PACK_FAILED", mutations: [] });
});

test("the state can be analyzed with no program", async () => {
  const run = await (await deployed(open)).run(Operation.OPERATION_ANALYZE, open, { ...withPack(), dryRun: true });
  expect([run.code, levels(run), run.steps]).toEqual(["POLICY_VIOLATED", ["mandatory"], []]);
});
