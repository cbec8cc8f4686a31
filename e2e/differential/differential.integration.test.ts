import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { decryptSecrets } from "@purlin/model";
import { Keyring } from "@purlin/secrets";
import { asPeer, PEER_MINOR } from "../support/peer.js";
import { IS_LONG, sampleOf } from "../support/sample.js";
import { faults, isMutation, removeSandboxes, REPOSITORY, Sandbox, urnOf } from "../support/sandbox.js";
import { normalizeCalls, normalizeState } from "./normalize.js";
import { type Scenario, SCENARIOS } from "./scenarios.js";

afterAll(removeSandboxes);

const runnable = SCENARIOS.filter(({ needs = 125 }) => needs <= PEER_MINOR);
const played = sampleOf(runnable, 2);
const stepKinds = new Set<string>();

async function play({ steps, config = {}, ordered, asksDifferently }: Scenario, isPeer: boolean) {
  const box = new Sandbox();
  const using = (options = {}) => (isPeer ? asPeer(box, options) : options);
  await box.ok("stack init dev", using());
  box.write("Pulumi.dev.yaml", `${box.read("Pulumi.dev.yaml")}config: ${JSON.stringify(config)}\n`);
  const keyring = new Keyring({ env: box.env as Record<string, string>, cwd: box.project });
  const seen = [];
  for (const given of steps) {
    const {
      program,
      run = "up",
      faults: injected = {},
      cloud = {},
      fails = false,
    } = typeof given === "string" ? { program: given } : given;
    if (program !== undefined) box.program(program);
    for (const [id, values] of Object.entries(cloud)) {
      if (values) box.write(join(box.cloud, `${id}.json`), JSON.stringify(values));
      else rmSync(join(box.cloud, `${id}.json`));
    }
    const args = run.split(" ").map((word) => (word.startsWith("@") ? urnOf(word.slice(1)) : word));
    if (!/preview/.test(run)) args.push("--yes", ...(args[0] === "state" ? [] : ["--skip-preview"]));
    if (args[0] === "import" && isPeer) args.push("--generate-code=false");
    if (args[0] !== "state" && !isPeer) args.push("--json");
    const { code, all } = await box.run(args, using(faults(injected)));
    if ((code !== 0) !== fails)
      throw new Error(`${isPeer ? "pulumi" : "purlin"} ${run} exited with ${code}:\n${all.slice(-3000)}`);
    if (!isPeer) for (const [, op] of all.matchAll(/"op":"([\w-]+)"/g)) stepKinds.add(op!);
    const calls = box.calls();
    const stored = JSON.parse(readFileSync(box.checkpoint, "utf8")).checkpoint.latest ?? {};
    const state = await decryptSecrets(stored, (texts) => keyring.open(stored.secrets_providers).decrypt(texts));
    seen.push({
      calls: normalizeCalls(calls, asksDifferently !== undefined),
      order: ordered && calls.filter(isMutation).map(({ method, name }) => `${method} ${name}`),
      objects: box.objects(),
      state: normalizeState(state),
    });
  }
  return seen;
}

test.concurrent.each(played)("$name", async (scenario) => {
  expect(await play(scenario, false)).toEqual(await play(scenario, true));
});

test(`these scenarios have ${IS_LONG ? "every kind" : "most kinds"} of step`, () => {
  process.stderr.write(
    `Differential: ${played.length} of ${SCENARIOS.length} scenarios ran, and Pulumi 3.${PEER_MINOR} can run ${runnable.length}.\n`,
  );
  expect(runnable.length).toBeGreaterThanOrEqual(60);
  if (IS_LONG) expect([...stepKinds]).toHaveLength(15);
  else expect(stepKinds.size).toBeGreaterThanOrEqual(10);
});

test("each deliberate difference is in the docs", () => {
  const docs = readFileSync(join(REPOSITORY, "docs/compatibility.md"), "utf8");
  for (const { asksDifferently = "" } of SCENARIOS) expect(docs).toContain(asksDifferently);
});
