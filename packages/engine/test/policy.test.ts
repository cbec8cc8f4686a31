import { type Handlers, implement } from "@purlin/protocol";
import { AnalyzerDefinition, EnforcementLevel } from "@purlin/protocol/pulumi/analyzer";
import { Operation, type PolicyException } from "@purlin/protocol/purlin/v1/deployment";
import { type Program, ROOT } from "./support/program.js";
import { deployed, type RunOptions, Stack, urnOf } from "./support/stack.js";

const POLICY = {
  name: "private",
  enforcementLevel: EnforcementLevel.MANDATORY,
  configSchema: { properties: { port: { type: "integer", default: 22 } } },
};
const open = (p: Program) => p.declare("a", { open: true });

function withPack(
  handlers: Handlers<typeof AnalyzerDefinition> = {},
  config = {},
  exceptions: PolicyException[] = [],
): RunOptions {
  let level = POLICY.enforcementLevel;
  const policyPack = implement(AnalyzerDefinition, {
    getAnalyzerInfo: () => ({ name: "rules", version: "1.0.0", supportsConfig: true, policies: [POLICY] }),
    configure: ({ policyConfig }) => ((level = policyConfig.private!.enforcementLevel), {}),
    analyze: ({ properties }) => ({
      diagnostics: properties?.open ? [{ policyName: "private", message: "open", enforcementLevel: level }] : [],
    }),
    ...handlers,
  });
  return { policyPack, request: { policyPacks: [{ path: "rules", config, exceptions }] } };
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

describe("an exception", () => {
  const exempting = (...matches: [policy: string, target: string][]) => [
    { id: "EXC-1", reason: "why", matches: matches.map(([policy, urn]) => ({ policies: [policy], targets: [urn] })) },
  ];

  test("lets through its own resource only, and the violation is still reported", async () => {
    const source = async (p: Program) => [await open(p), await p.declare("b", { open: true })];
    const run = await new Stack().up(
      source,
      withPack({}, {}, exempting(["private", urnOf("a")], ["other", urnOf("b")])),
    );
    expect(run).toMatchObject({
      code: "POLICY_VIOLATED",
      mutations: ["Create a"],
      warnings: [expect.stringContaining('"other"')],
    });
    expect(run.events.flatMap(({ policyEvent }) => (policyEvent ? [policyEvent.exceptions] : []))).toEqual([
      [{ id: "EXC-1", reason: "why" }],
      undefined,
    ]);
  });

  test("for the stack's URN exempts a violation that names no resource", async () => {
    const analyzeStack = () => ({
      diagnostics: [{ policyName: "private", message: "all", enforcementLevel: POLICY.enforcementLevel }],
    });
    const codeWith = async (urn: string) =>
      (await new Stack().up(undefined, withPack({ analyzeStack }, {}, exempting(["private", urn])))).code;
    expect([await codeWith(ROOT), await codeWith(urnOf("a"))]).toEqual([undefined, "POLICY_VIOLATED"]);
  });
});
