import { UNDECIDED_TOKEN } from "../src/monitor/undecided-range.js";
import type { Program } from "./support/program.js";
import { deployed, urnOf } from "./support/stack.js";

const args = { type: "t:index:Thing", name: "web" };
const undecided = (p: Program) => p.monitor.invoke({ tok: UNDECIDED_TOKEN, args });

async function instances(p: Program) {
  const first = await p.declare("web-0", {}, { protect: true });
  await p.declare("child", {}, { parent: first.urn });
  await p.declare("website");
}

test("a preview lists the instances of an unknown range and their children as undecided, and warns", async () => {
  const { code, events, warnings } = await (await deployed(instances)).preview(undecided);
  const listed = events.find(({ summaryEvent }) => summaryEvent)?.summaryEvent?.undecided;
  expect([code, listed]).toEqual([undefined, [expect.stringMatching(/::child$/), urnOf("web-0")]]);
  expect(warnings).toEqual([expect.stringContaining('the instances of "web" (t:index:Thing) are not known yet')]);
});

test("an update keeps them, and deletes what else is not declared", async () => {
  expect((await (await deployed(instances)).up(undecided)).mutations).toEqual(["Delete website-1"]);
});

test("a call without a name fails", async () => {
  let failures;
  await deployed(async (p) => ({ failures } = await p.monitor.invoke({ tok: UNDECIDED_TOKEN })));
  expect(failures).toHaveLength(1);
});
