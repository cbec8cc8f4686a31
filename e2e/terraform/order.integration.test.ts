import { cpSync } from "node:fs";
import { join } from "node:path";
import { FIXTURES, removeSandboxes, type Sandbox } from "../support/sandbox.js";
import { conversionSandbox, convertTo, sampledLanguages, sourceOf, tofu } from "./conversion.js";
import {
  dependenciesInTofu,
  type Mutation,
  mutationsIn,
  orderIn,
  planOfTofu,
  type Timeline,
  timelineOf,
  timelineOfTofu,
} from "./mutations.js";

afterAll(removeSandboxes);

const TIMEOUT = 900_000;

function sandbox(): Sandbox {
  const box = conversionSandbox();
  cpSync(join(FIXTURES, "terraform/ordering"), sourceOf(box), { recursive: true });
  return box;
}

const runs: { plan: Mutation[]; timeline: Timeline }[] = [];
let pairs: [string, string][];
let destroyed: Timeline;

beforeAll(async () => {
  const box = sandbox();
  await tofu(box, "init");
  for (const variable of ["-var=generation=1", "-var=generation=2"])
    runs.push({ plan: await planOfTofu(box, variable), timeline: await timelineOfTofu(box, variable) });
  pairs = await dependenciesInTofu(box);
  destroyed = await timelineOfTofu(box, "-destroy");
}, TIMEOUT);

/** Gives the pairs in which the first depends on the second, directly or not. */
async function recordedPairs(box: Sandbox): Promise<string[][]> {
  const reached = new Map<string, Set<string>>();
  for (const { urn, parent, dependencies = [] } of (await box.export()).resources ?? []) {
    const direct = [...dependencies, ...(parent ? [parent] : [])];
    reached.set(urn, new Set(direct.flatMap((other) => [other, ...(reached.get(other) ?? [])])));
  }
  return [...reached].flatMap(([urn, all]) => [...all].map((it) => [urn, it].map((each) => each.split("::").at(-1)!)));
}

test.each(sampledLanguages())(
  "%s previews what OpenTofu plans, and creates, replaces and deletes in its order",
  async (language) => {
    const box = sandbox();
    expect(await convertTo(box, language)).not.toContain("warning");
    // Terraform's instance depends on all instances of a resource, and a program's on those whose values it uses.
    const usesOnlySome = ([dependent]: [string, string]) => /^(workers-worker|rules-typed)-/.test(dependent);
    const kept = pairs.filter((pair) => !usesOnlySome(pair));
    expect(kept).toContainEqual(["report", "workers-late-a"]);

    for (const [at, { plan, timeline }] of runs.entries()) {
      await box.ok(`config set generation ${at + 1}`);
      expect(mutationsIn(await timelineOf(box, "preview"))).toEqual(plan);
      expect(box.read(join(box.root, "events.jsonl"))).not.toContain("hunter");
      const ours = await timelineOf(box, "up --yes --skip-preview");
      expect(mutationsIn(ours)).toEqual(mutationsIn(timeline));
      expect(orderIn(ours, kept)).toEqual(orderIn(timeline, kept));
    }
    expect((await box.ok("stack output read")).stdout).toBe("ready\n");
    expect(JSON.stringify(await box.export())).not.toContain("hunter");
    const recorded = new Set((await recordedPairs(box)).map(String));
    expect(kept.filter((pair) => !recorded.has(String(pair)))).toEqual([]);
    expect(orderIn(await timelineOf(box, "destroy --yes --skip-preview"), kept)).toEqual(orderIn(destroyed, kept));
  },
  TIMEOUT,
);
