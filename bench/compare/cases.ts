// What is measured.
import type { Sandbox } from "../../e2e/support/sandbox.js";
import { type Cost, meter } from "../meter.js";
import { ROUND_TRIP_MS, startDistantStore } from "./distant-store.js";
import { EVERYDAY_CASES, EVERYDAY_STEPS } from "./everyday.js";
import { type Contender, openProject, type Program } from "./projects.js";
import { clearCaches, deployed, DESTROY, type Field as FieldOf, openEach, rounds, UNCHANGED, UP } from "./rounds.js";
import { LARGE, SCALE_CASES, SCALE_STEPS } from "./scale.js";

export type Field = FieldOf<Step>;

export const STEPS = {
  ...EVERYDAY_STEPS,
  typescriptWarm: "Preview of 10, TypeScript, warm",
  typescriptCold: "Preview of 10, TypeScript, cold",
  awsWarm: "Preview of 10, with `@pulumi/aws`, warm",
  awsCold: "Preview of 10, with `@pulumi/aws`, cold",
  pythonWarm: "Preview of 10, Python, warm",
  pythonCold: "Preview of 10, Python, cold",
  goWarm: "Preview of 10, Go, warm",
  goCold: "Preview of 10, Go, cold",
  create: "Create 1,000, files",
  same: "No-change `up` of 1,000, files",
  destroy: "Destroy 1,000, files",
  createDistant: `Create 1,000, S3 at ${ROUND_TRIP_MS} ms`,
  destroyDistant: `Destroy 1,000, S3 at ${ROUND_TRIP_MS} ms`,
  createLarge: "Create 10,000, files",
  sameLarge: "No-change `up` of 10,000, files",
  destroyLarge: "Destroy 10,000, files",
  ...SCALE_STEPS,
  bareNode: "Node, with an empty file",
  version: "`version`",
  stackLs: "`stack ls`",
  configGet: "`config get`",
} as const;

export type Step = keyof typeof STEPS;

export const USUAL = 1000;

async function preview(field: Field, program: Program): Promise<void> {
  await rounds(field, 5, await deployed(field, program), {
    [`${program}Cold`]: (box: Sandbox) => (clearCaches(box), meter(box, UNCHANGED)),
    [`${program}Warm`]: (box: Sandbox) => meter(box, UNCHANGED),
  });
}

async function warmedUp(opening: Promise<Sandbox>): Promise<Sandbox> {
  const box = await opening;
  await box.ok("preview");
  return box;
}

async function onDistantStore(field: Field, peer: Contender, runs: number): Promise<void> {
  const store = await startDistantStore();
  async function take(box: Sandbox, args: readonly string[]): Promise<Cost> {
    store.takeSentBytes();
    const cost = await meter(box, args);
    return { ...cost, writtenBytes: store.takeSentBytes() };
  }
  try {
    const boxes = await openEach([field.purlin, peer], (each) =>
      warmedUp(openProject(each, "typescript", USUAL, store.backend())),
    );
    await rounds(field, runs, boxes, {
      createDistant: (box) => take(box, UP),
      destroyDistant: (box) => take(box, DESTROY),
    });
  } finally {
    await store.close();
  }
}

export const CASES: Readonly<Record<string, (field: Field) => Promise<void>>> = {
  ...EVERYDAY_CASES,
  typescript: (field) => preview(field, "typescript"),
  aws: (field) => preview(field, "aws"),
  python: (field) => preview(field, "python"),
  go: (field) => preview(field, "go"),

  async files(field) {
    const contenders = [field.purlin, field.pulumi, field.unchecked];
    const boxes = await openEach(contenders, (each) => warmedUp(openProject(each, "typescript", USUAL)));
    await rounds(field, 3, boxes, {
      create: (box) => meter(box, UP),
      same: (box) => meter(box, [...UP, "--expect-no-changes"]),
      destroy: (box) => meter(box, DESTROY),
    });
  },

  s3: (field) => onDistantStore(field, field.unchecked, 3),
  // Each round takes Pulumi a quarter of an hour.
  "s3-checkpoints": (field) => onDistantStore(field, field.pulumi, 1),

  // Pulumi's time is quadratic, and would be hours here.
  async large(field) {
    const boxes = await openEach([field.purlin], (each) => warmedUp(openProject(each, "typescript", LARGE)));
    await rounds(field, 3, boxes, {
      createLarge: (box) => meter(box, UP),
      sameLarge: (box) => meter(box, [...UP, "--expect-no-changes"]),
      destroyLarge: (box) => meter(box, DESTROY),
    });
  },

  ...SCALE_CASES,

  async start(field) {
    const commands = { version: ["version"], stackLs: ["stack", "ls"], configGet: ["config", "get", "key"] };
    const boxes = await openEach([field.purlin, field.pulumi], async (contender) => {
      const box = await openProject(contender, "typescript", 10);
      box.write("empty.js", "");
      for (const args of [UP, ["config", "set", "key", "value"], ...Object.values(commands)]) await box.ok(args);
      return box;
    });
    await rounds(field, 21, boxes, {
      bareNode: (box) => meter(box, ["empty.js"], { tool: process.execPath }),
      version: (box) => meter(box, commands.version),
      stackLs: (box) => meter(box, commands.stackLs),
      configGet: (box) => meter(box, commands.configGet),
    });
  },
};
