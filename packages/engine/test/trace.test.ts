import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openTelemetry, type ZipkinSpan } from "@purlin/telemetry";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import { deployed, type Source, Stack, urnOf } from "./support/stack.js";

const NAMES = ["a", "b", "c", "d", "e", "f"];
const all: Source = (p) => Promise.all(NAMES.map((name) => p.declare(name, {})));

async function trace(stack: Stack, operation: Operation) {
  const folder = mkdtempSync(join(tmpdir(), "trace-"));
  const file = join(folder, "spans");
  const telemetry = (await openTelemetry({ PURLIN_TRACING: `file:${file}` }, "test"))!;
  const beforeWrite = () => telemetry.span("write", undefined, () => new Promise(setImmediate));
  await telemetry.span("root", undefined, () => stack.run(operation, all, { parallel: 2, telemetry, beforeWrite }));
  await telemetry.close();
  const spans = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line) as ZipkinSpan);
  rmSync(folder, { recursive: true });
  const resourceOf = (span: ZipkinSpan | undefined): ZipkinSpan | undefined =>
    !span || span.name === "resource" ? span : resourceOf(spans.find(({ id }) => id === span.parentId));
  return { named: (name: string) => spans.filter((span) => span.name.endsWith(name)), resourceOf };
}

test.each([
  ["Create", Operation.OPERATION_UPDATE],
  ["Read", Operation.OPERATION_REFRESH],
  ["Delete", Operation.OPERATION_DESTROY],
])("a %s that waited for a slot is in the span of its own resource", async (method, operation) => {
  const { named, resourceOf } = await trace(method === "Create" ? new Stack() : await deployed(all), operation);
  const calls = named(`ResourceProvider/${method}`);
  expect(calls).toHaveLength(NAMES.length);
  for (const name of NAMES) {
    expect(resourceOf(calls.find(({ tags }) => tags?.subject === urnOf(name)))?.tags).toMatchObject({
      "resource.urn": urnOf(name),
      "resource.type": "t:index:Thing",
      "resource.name": name,
    });
  }
  const waiting = new Set(named("wait for slot").map((span) => resourceOf(span)?.tags?.["resource.name"]));
  expect(waiting.size).toBeGreaterThanOrEqual(NAMES.length - 2);
  expect(waiting).not.toContain(undefined);
});

test("a write of the journal belongs to no resource, and each resource has its wait for it", async () => {
  const { named, resourceOf } = await trace(new Stack(), Operation.OPERATION_UPDATE);
  expect(new Set(named("write").map(resourceOf))).toEqual(new Set([undefined]));
  const waiting = named("wait for journal").map((span) => resourceOf(span)?.tags?.["resource.name"]);
  expect(waiting).toEqual(expect.arrayContaining(NAMES));
});
