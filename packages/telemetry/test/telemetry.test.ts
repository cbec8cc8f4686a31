import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PurlinError } from "@purlin/model";
import { createClient, createNetwork, implement } from "@purlin/protocol";
import { EngineDefinition } from "@purlin/protocol/pulumi/engine";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { LOG_LEVELS, openTelemetry, type ZipkinSpan } from "../src/index.js";

const root = mkdtempSync(join(tmpdir(), "purlin-telemetry-"));
afterAll(() => rmSync(root, { recursive: true }));
let files = 0;
const newFile = () => join(root, String(files++));
const linesOf = (path: string) => readFileSync(path, "utf8").trimEnd().split("\n");

test("nothing is opened unless a log or a trace is asked for", async () => {
  expect(await openTelemetry({ PURLIN_LOG_LEVEL: "0" }, "cli")).toBeUndefined();
  await expect(openTelemetry({ PURLIN_TRACING: "somewhere" }, "cli")).rejects.toMatchObject({ code: "USAGE" });
});

test("a log is private, has one line for each message, and leaves out higher levels", async () => {
  const log = newFile();
  const telemetry = (await openTelemetry({ PURLIN_LOG_LEVEL: "3", PURLIN_LOG_FILE: log }, "cli"))!;
  telemetry.log(LOG_LEVELS.messages, "one\ntwo \x1b[31m\x7f\n");
  telemetry.log(LOG_LEVELS.decisions, "hidden");
  expect(linesOf(log)).toEqual([expect.stringMatching(/^\S+Z cli\[\d+\] v3 one\\ntwo \\u001b\[31m\?$/)]);
  expect(statSync(log).mode & 0o777).toBe(0o600);
});

test("a log that cannot be written stops nothing, and a trace that cannot is reported at the end", async () => {
  const path = join(root, "absent/file");
  const env = { PURLIN_LOG_LEVEL: "11", PURLIN_LOG_FILE: path, PURLIN_TRACING: `file:${path}` };
  const telemetry = (await openTelemetry(env, "cli"))!;
  expect(await telemetry.span("work", undefined, async () => 7)).toBe(7);
  await expect(telemetry.close()).rejects.toMatchObject({ code: "ENOENT" });
  expect(existsSync(path)).toBe(false);
});

test.each([
  ["memory", []],
  ["token", ["SERVER pulumirpc.Engine/Log < CLIENT", "SERVER pulumirpc.LanguageRuntime/InstallDependencies < CLIENT"]],
] as const)("calls over %s form one trace, with no payload and no error's message", async (reach, served) => {
  const [log, trace] = [newFile(), newFile()];
  const env = { PURLIN_LOG_LEVEL: "11", PURLIN_LOG_FILE: log, PURLIN_TRACING: `file:${trace}` };
  const telemetry = (await openTelemetry(env, "cli"))!;
  const network = telemetry.observe(createNetwork());
  const listener = await network.listen(
    [
      implement(EngineDefinition, { log: ({ message }) => Promise.reject(new Error(message)) }),
      implement(LanguageRuntimeDefinition, { installDependencies: () => [{ stdout: Buffer.from("hush") }] }),
    ],
    reach,
  );
  const channel = network.connect(listener.address);
  const run = telemetry.span("up", undefined, async () => {
    for await (const { stdout } of createClient(LanguageRuntimeDefinition, channel).installDependencies({}))
      expect(Buffer.from(stdout).toString()).toBe("hush");
    await expect(createClient(EngineDefinition, channel).log({ message: "hush", urn: "urn:a" })).rejects.toThrow(
      "hush",
    );
    throw new PurlinError("CANCELLED", "hush");
  });
  await expect(run).rejects.toMatchObject({ code: "CANCELLED" });
  channel.close();
  await listener.close();
  await telemetry.close();

  const spans = linesOf(trace).map((line) => JSON.parse(line) as ZipkinSpan);
  const parentOf = ({ parentId }: ZipkinSpan) => spans.find(({ id }) => id === parentId);
  expect(
    spans
      .flatMap((span) =>
        span.kind ? `${span.kind} ${span.name} < ${parentOf(span)?.kind ?? parentOf(span)?.name}` : [],
      )
      .sort(),
  ).toEqual([
    "CLIENT pulumirpc.Engine/Log < up",
    "CLIENT pulumirpc.LanguageRuntime/InstallDependencies < up",
    ...served,
  ]);
  expect(spans.at(-1)).toMatchObject({
    name: "up",
    tags: { error: "CANCELLED" },
    localEndpoint: { serviceName: "cli" },
  });
  expect(readFileSync(log, "utf8")).toMatch(/v11 called pulumirpc\.Engine\/Log urn:a: status 2 in [\d.]+ ms/);
  expect([...linesOf(log), ...linesOf(trace)].join()).not.toContain("hush");
});

test("a span joins the trace in TRACEPARENT, and can be written as OTLP", async () => {
  const trace = newFile();
  const [traceId, parentSpanId] = ["0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"];
  const env = { PURLIN_TRACING: `otlp+file:${trace}`, TRACEPARENT: `00-${traceId}-${parentSpanId}-01` };
  const telemetry = (await openTelemetry(env, "cli"))!;
  await telemetry.span("work", undefined, async () => undefined);
  await telemetry.close();
  expect(JSON.parse(linesOf(trace)[0]!).resourceSpans[0].scopeSpans[0].spans).toMatchObject([
    { name: "work", traceId, parentSpanId },
  ]);
});
