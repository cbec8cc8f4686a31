// The engine under load: slow reads, very many resources, large values and long logs.
import type { Sandbox } from "../../e2e/support/sandbox.js";
import { meter } from "../meter.js";
import { openProject, THING } from "./projects.js";
import { serveRawProgram } from "./raw-program.js";
import { DESTROY, type Field, openEach, rounds, UP } from "./rounds.js";

export const SCALE_STEPS = {
  refresh: "Refresh 1,000, reads of 100 ms",
  drift: "Drift of 1,000, reads of 100 ms",
  raw: "Create 10,000 from a raw gRPC client",
  rawSame: "No-change `up` of 10,000 from a raw gRPC client",
  rawDestroy: "Destroy those 10,000",
  huge: "Create 100,000 from a raw gRPC client",
  hugeSame: "No-change `up` of 100,000 from a raw gRPC client",
  hugeDestroy: "Destroy those 100,000",
  createValues: "Create 5 resources with a property of 5 MB each",
  sameValues: "No-change `up` of those 5",
  logs: "A million log lines",
} as const;

type ScaleStep = keyof typeof SCALE_STEPS;
type ScaleField = Field<ScaleStep>;

export const LARGE = 10_000;
export const HUGE = 100_000;
const NO_CHANGE = [...UP, "--expect-no-changes"];

async function fromRawClient(
  field: ScaleField,
  size: number,
  runs: number,
  [create, same, destroy]: readonly [ScaleStep, ScaleStep, ScaleStep],
): Promise<void> {
  const program = await serveRawProgram(size);
  const client = `--client=${program.address}`;
  try {
    await rounds(field, runs, await openEach([field.purlin], (each) => openProject(each, "typescript", 0)), {
      [create]: (box: Sandbox) => meter(box, [...UP, client]),
      [same]: (box: Sandbox) => meter(box, [...NO_CHANGE, client]),
      [destroy]: (box: Sandbox) => meter(box, DESTROY),
    });
  } finally {
    await program.close();
  }
}

/** Gives Purlin's sandbox, with this as its program. */
function withProgram(field: ScaleField, source: string): ReturnType<typeof openEach> {
  return openEach([field.purlin], async (contender) => {
    const box = await openProject(contender, "typescript", 0);
    box.write("index.ts", source);
    return box;
  });
}

export const SCALE_CASES: Readonly<Record<string, (field: ScaleField) => Promise<void>>> = {
  async refresh(field) {
    const boxes = await openEach([field.purlin, field.pulumi], async (contender) => {
      const box = await openProject(contender, "typescript", 1000);
      await box.ok(UP, { env: field.unchecked.env });
      return box;
    });
    const isOurs = (box: Sandbox): boolean => box === boxes.get(field.purlin);
    await rounds(field, 3, boxes, {
      refresh: (box) => meter(box, ["refresh", "--yes", "--skip-preview", "--expect-no-changes"]),
      drift: (box) => meter(box, isOurs(box) ? ["drift"] : ["refresh", "--preview-only", "--expect-no-changes"]),
    });
  },

  engine: (field) => fromRawClient(field, LARGE, 3, ["raw", "rawSame", "rawDestroy"]),
  // One round takes several minutes, whatever `--runs` says.
  huge: (field) => fromRawClient({ ...field, runs: 1 }, HUGE, 1, ["huge", "hugeSame", "hugeDestroy"]),

  async values(field) {
    const source = `import * as pulumi from "@pulumi/pulumi";
class Thing extends pulumi.CustomResource {}
for (let i = 0; i < 5; i++) new Thing("${THING}", "r" + i, { filler: String(i).repeat(5_000_000) });
`;
    for (let run = 0; run < (field.runs ?? 3); run++) {
      await rounds({ ...field, runs: 1 }, 1, await withProgram(field, source), {
        createValues: (box) => meter(box, UP),
        sameValues: (box) => meter(box, NO_CHANGE),
      });
    }
  },

  async logs(field) {
    const source = `for (let i = 0; i < 1_000_000; i++) console.log("line " + i + " of a program with much to say");\n`;
    await rounds(field, 3, await withProgram(field, source), { logs: (box) => meter(box, UP) });
  },
};
