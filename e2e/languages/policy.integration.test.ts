import { removeSandboxes, type Sandbox, urnOf } from "../support/sandbox.js";
import { borrowSdk, projectIn } from "../support/toolchains.js";

afterAll(removeSandboxes);

const PACKS = {
  typescript: [
    "index.js",
    `const { PolicyPack } = require("@pulumi/policy");
    const isThing = ({ type }) => type === "test:index:Thing";
    new PolicyPack("rules", { policies: [
      { name: "size", description: "Small", enforcementLevel: "mandatory", configSchema: { properties: { most: { type: "integer", default: 5 } } },
        validateResource(args, report) {
          if (args.props.size === 13) process.exit(3);
          if (args.props.size > args.getConfig().most) report("too large, with " + args.props.token);
        } },
      { name: "owner", description: "Owned", enforcementLevel: "remediate", remediateResource: (args) => (args.name === "a" ? { ...args.props, owner: "ops" } : undefined) },
      { name: "few", description: "Few", enforcementLevel: "advisory", validateStack: ({ resources }, report) => resources.filter(isThing).length > 1 && report("too many") },
    ] });`,
  ],
  python: [
    "__main__.py",
    `import os
from pulumi_policy import *

def size(args, report):
    if args.props.get("size") == 13:
        os._exit(3)
    if args.props.get("size", 0) > args.get_config()["most"]:
        report(f"too large, with {args.props.get('token')}")

def few(args, report):
    if sum(resource.resource_type == "test:index:Thing" for resource in args.resources) > 1:
        report("too many")

PolicyPack("rules", [
    ResourceValidationPolicy("size", "Small", size, enforcement_level=EnforcementLevel.MANDATORY, config_schema=PolicyConfigSchema({"most": {"type": "integer", "default": 5}})),
    ResourceValidationPolicy("owner", "Owned", remediate=lambda args: {**args.props, "owner": "ops"} if args.name == "a" else None, enforcement_level=EnforcementLevel.REMEDIATE),
    StackValidationPolicy("few", "Few", few, enforcement_level=EnforcementLevel.ADVISORY),
])`,
  ],
} as const;

const violations = (log: string) =>
  log
    .split("\n")
    .flatMap((line) => (line && JSON.parse(line).policyEvent) || [])
    .map((event) => `${event.enforcementLevel} ${event.policyName}`);

test.concurrent.each(["typescript", "python"] as const)(
  "a pack in %s checks, remediates and blocks",
  async (language) => {
    const box: Sandbox = await projectIn("python");
    const [file, source] = PACKS[language];
    box.write("../pack/PulumiPolicy.yaml", `runtime: ${borrowSdk(box, language, undefined, "../pack")}\n`);
    box.write(`../pack/${file}`, source);
    const flags = "--policy-pack ../pack";
    await box.ok("config set --secret token hush-hush");

    const blocked = await box.fails(`up --skip-preview ${flags} -c size=9`);
    expect([box.mutations(), blocked]).toEqual([
      [],
      expect.stringMatching(/too large, with \[secret\][^]*blocked by the mandatory policy size/),
    ]);
    const match = [{ policies: ["size"], targets: [urnOf("a")] }];
    box.write("config.json", JSON.stringify({ version: 2, exceptions: { "EXC-1": { reason: "Agreed", match } } }));
    const [showing, shown] = {
      typescript: ["", /exempted: rules\/size: 1 violation/] as const,
      python: [" --show-policy-exceptions", /exempted, mandatory: rules\/size[^]*EXC-1: Agreed/] as const,
    }[language];
    expect((await box.ok(`preview ${flags} --policy-pack-config config.json${showing}`)).stdout).toMatch(shown);
    box.write("config.json", '{"size": {"most": "ten"}}');
    expect(await box.fails(`preview ${flags} --policy-pack-config config.json`)).toContain("size.most must be integer");
    box.write("config.json", '{"size": {"most": 10}}');
    expect((await box.ok(`up --skip-preview ${flags} --policy-pack-config config.json`)).stdout).toMatch(
      /owner[^]*too many/,
    );
    expect((await box.resource("a")).inputs).toMatchObject({
      owner: "ops",
      size: 9,
      token: { "4dabf18193072939515e22adb298388d": expect.any(String) },
    });

    const analysis = await box.run(`policy analyze ${flags} --json`);
    expect([analysis.code, violations(analysis.stdout)]).toEqual([1, ["mandatory size", "advisory few"]]);
    await box.ok("stack export --file state.json");
    box.write("config.json", '{"all": "advisory"}');
    const ofFile = await box.ok(`policy analyze ${flags} --policy-pack-config config.json --file state.json --json`, {
      env: { PULUMI_CONFIG_PASSPHRASE: undefined },
    });
    expect(violations(ofFile.stdout)).toEqual(expect.arrayContaining(["advisory size", "advisory few"]));

    box.calls();
    expect(await box.fails(`up --skip-preview --continue-on-error ${flags} -c size=13 -c withB=false`)).toMatch(
      /the policy pack "rules" (exited with code 3|failed)/,
    );
    box.write("config.json", '{"size": "disabled", "owner": "disabled", "few": "mandatory"}');
    expect(await box.fails(`up --yes ${flags} --policy-pack-config config.json -c size=1 -c withB=true`)).toContain(
      "a mandatory policy violation",
    );
    expect(box.mutations()).toEqual([]);
  },
);

test.concurrent.each(["typescript", "python"])("policy new %s makes a pack that runs", async (template) => {
  const box = await projectIn("python");
  box.write("__main__.py", 'import pulumi\npulumi.CustomResource("test:index:Thing", "Loud")\n');
  await box.ok(`policy new ${template} --dir ../pack`);
  expect((await box.ok("preview --policy-pack ../pack")).stdout).toContain("Call it loud.");
});
