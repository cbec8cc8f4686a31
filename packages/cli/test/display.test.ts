import { PassThrough } from "node:stream";
import { openDisplay } from "../src/display/open.js";
import { Report } from "../src/display/report.js";
import { Terminal } from "../src/terminal.js";

const STACK = "pulumi:pulumi:Stack";
const urnOf = (name: string, type = "k8s:apps:Deployment") => `urn:pulumi:dev::p::${type}::${name}`;
const step = (name: string) => ({ metadata: { op: "create", urn: urnOf(name), logical: true, new: { custom: true } } });
const status = (name: string, message: string, severity = "info") => ({
  diagnosticEvent: { urn: name && urnOf(name), message: `${message}\n`, severity, ephemeral: true },
});
const summary = (result = "succeeded") => ({
  summaryEvent: { result, resourceChanges: { same: 4 }, durationSeconds: 1 },
});
const SECRET = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", ciphertext: "[secret]" };
const OUTPUTS = {
  resOutputsEvent: {
    metadata: {
      op: "same",
      urn: urnOf("p-dev", STACK),
      type: STACK,
      old: { outputs: { kept: 1, url: "a", key: SECRET, db: { port: 1, host: "h" }, gone: "x" } },
      new: { outputs: { kept: 1, url: "b", key: SECRET, db: { port: 2, host: "h" }, fresh: true } },
      outputDiffs: ["url", "key", "db.port", "gone", "fresh"],
    },
  },
};

async function openTerminal(color = "never", isTerminal = false) {
  let text = "";
  const sink = {
    isTerminal,
    open: () => new PassThrough(),
    write: (data) => void (text += data),
    flush: async () => undefined,
  };
  const terminal = new Terminal(sink, sink);
  await terminal.configure({ color, nonInteractive: true }, {});
  return { terminal, written: () => text };
}

async function shown(events: object[], flags = {}, phase = "preview") {
  const { terminal, written } = await openTerminal();
  const occasion = { words: ["update", "Updating"], subject: "p/dev", stack: "p/dev" };
  const display = await openDisplay({ terminal, globals: {}, env: {} }, { previewOnly: true, ...flags }, occasion);
  events.forEach((event, sequence) => display.handle({ sequence, timestamp: 1, ...event }, phase));
  display.close();
  return written();
}

test("a log gets each status as it comes, and the last state of a progress bar", async () => {
  const events = [
    { resourcePreEvent: step("web") },
    ...[status("web", "\x1b[32mbuilding\x1b[0m\r"), status("web", ""), status("web", "10%\r90%\r")],
    ...[status("web", "no image\x1b[2J", "warning"), status("web", "noise", "debug")],
  ];
  expect((await shown(events, {}, "update")).split("\n").slice(2, -1)).toEqual([
    "  k8s:apps:Deployment web: building",
    "  k8s:apps:Deployment web: 90%",
    "  warning: k8s:apps:Deployment web: no image\\x1b[2J",
  ]);
});

test("a live screen has the latest status of each resource, and keeps the warnings for the end", () => {
  const printed: string[] = [];
  let draw;
  const screen = { isLive: true, print: (text) => printed.push(text), setLive: (given) => (draw = given) };
  const report = new Report(screen, { paint: (_, text) => text, preview: true, noun: "update" }, "Heading");
  const play = (...events) => events.forEach((event) => report.handle({ sequence: 1, timestamp: 1, ...event }));
  const lines = (rows: number, columns: number) => draw({ rows, columns }).slice(0, -1);
  play({ resourcePreEvent: step("a") }, { resourcePreEvent: step("b") });
  for (const name of ["a", "b"]) play(status(name, "first", "warning"), status(name, "last", "warning"));
  play(status("a", "old"), status("a", "Waiting for\t0/1 Pods"), status("chart", "rendering"), status("", "compiling"));
  expect(lines(24, 120)).toEqual([
    "  + create      k8s:apps:Deployment a: Waiting for 0/1 Pods",
    "  + create      k8s:apps:Deployment b: warning: last",
    "  k8s:apps:Deployment chart: rendering",
    "  compiling",
  ]);
  expect(lines(24, 60).slice(0, 2)).toEqual(["  + create      k8s:apps:Deployment a", "      Waiting for 0/1 Pods"]);
  expect(lines(7, 60)).toEqual(lines(24, 120));
  play({ resOutputsEvent: step("a") }, { resOpFailedEvent: step("b") }, status("a", "late"));
  expect(lines(24, 120).join()).not.toMatch(/Waiting|last|late/);
  play(summary("failed"));
  expect(printed.join("\n").match(/\w: (first|last)/g)).toEqual(["a: last", "b: first", "b: last"]);
});

test("an update names the properties that it changes, --diff adds the ID and the provider, and failures are counted", async () => {
  const metadata = {
    ...step("rel").metadata,
    op: "update",
    diffs: ["values", "version"],
    provider: `${urnOf("cluster", "pulumi:providers:k8s")}::1234`,
    old: { id: "ns/rel", inputs: { version: 1 } },
    new: { custom: true, inputs: { version: 2 } },
  };
  const events = [{ resourcePreEvent: { metadata } }, { resOpFailedEvent: { metadata } }, summary("failed")];
  const text = await shown(events, {}, "update");
  expect(text).toContain("rel (updating)\n      changes: values, version\n");
  expect(text).toContain("Update failed. Resources until then: 4 unchanged, 1 failed");
  expect(await shown(events, { diff: true }, "update")).toContain("\n      ID: ns/rel, provider: cluster\n");
});

test("outputs are compared, as text, in Markdown and in JSON", async () => {
  const changes = [
    '~ url: "a" => "b"',
    "~ key: [secret] => [secret]",
    '~ db: {port: 2, host: "h"}',
    "    ~ db.port: 1 => 2",
    "+ fresh: true",
    '- gone: "x"',
  ];
  expect(await shown([OUTPUTS, summary()])).toContain(["Outputs:", "  kept: 1", ...changes].join("\n  "));
  const markdown = await shown([OUTPUTS, summary()], { output: "markdown" });
  expect(markdown).toMatch(
    /^### Preview of `p\/dev`: 4 unchanged, 1 output to add, 3 outputs to change, 1 output to remove\n/,
  );
  expect(markdown).toContain('\n+ + fresh: true\n- - gone: "x"\n```');
  expect(markdown).not.toContain("kept");
  for (const flags of [{ json: true }, { output: "json" }])
    expect(JSON.parse(await shown([OUTPUTS, summary()], flags)).outputChanges).toContainEqual({
      name: "gone",
      kind: "removed",
      before: "x",
    });
});

test.each([
  [{}, "update"],
  [{ output: "markdown" }, "preview"],
  [{ output: "json" }, "preview"],
  [{ json: true }, "preview"],
  [{ json: true }, "update"],
])("--suppress-outputs holds with %j in the %s", async (flags, phase) => {
  const events = [{ resourcePreEvent: OUTPUTS.resOutputsEvent }, OUTPUTS, summary()];
  expect(await shown(events, { ...flags, showSames: true }, phase)).toContain("gone");
  expect(await shown(events, { ...flags, showSames: true, suppressOutputs: true }, phase)).not.toMatch(
    /gone|fresh|url/,
  );
});

test("a failed preview says so first, and its comment has the error however long it is", async () => {
  const noise = { diagnosticEvent: { severity: "info", message: "x".repeat(100_000) } };
  const events = [noise, { diagnosticEvent: { severity: "error", message: "the program crashed" } }, summary("failed")];
  expect(await shown(events)).toContain("\nPreview failed. Resources until then: 4 unchanged\n");
  const markdown = await shown(events, { output: "markdown" });
  expect(markdown).toMatch(/^### Preview of `p\/dev` failed\n\n```diff\n {2}error: the program crashed\n```/);
  expect(markdown.length).toBeLessThan(65_536);
});

test("only our own colours reach a terminal, and a script gets a value as it is", async () => {
  const text = "\x1b[31m\x1b]0;x\x07\x9b\r\u202e";
  const escaped = "\\x1b[31m\\x1b]0;x\\x07\\x9b\\x0d\\u202e";
  const { terminal, written } = await openTerminal("always", true);
  terminal.print(terminal.paint("green", text));
  terminal.note(text);
  terminal.printValue(text);
  expect(written()).toBe(`\x1b[32m${escaped}\x1b[39m\n${escaped}\n${escaped}\n`);
  const piped = await openTerminal();
  piped.terminal.printValue(text);
  piped.terminal.printJson(text);
  expect(piped.written()).toBe(`${text}\n"\\u001b[31m\\u001b]0;x\\u0007\\u009b\\r\\u202e"\n`);
});
