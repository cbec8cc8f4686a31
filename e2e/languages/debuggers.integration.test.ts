import { existsSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import inspect from "chrome-remote-interface";
import { eventually, removeSandboxes, type Sandbox } from "../support/sandbox.js";
import { projectIn } from "../support/toolchains.js";

afterAll(removeSandboxes);

const lineOf = (box: Sandbox, file: string, text: string) =>
  box
    .read(file)
    .split("\n")
    .findIndex((line) => line.includes(text)) + 1;

/** Gives what the event tells a debug client, once its port is open. */
async function startWaiting(box: Sandbox, flags = "") {
  box.write("../events.jsonl", "");
  const { done } = box.start(`up --skip-preview --attach-debugger --event-log ../events.jsonl ${flags}`.trim());
  const announced = () => /"startDebuggingEvent":(.*)}\n/.exec(box.read("../events.jsonl"))?.[1];
  await Promise.race([
    eventually(announced, "the program waits"),
    done.then(({ all }) => Promise.reject(new Error(all))),
  ]);
  return { done, config: JSON.parse(announced() ?? "").config };
}

/** A port is probed by the client itself, since a debugger takes any connection for its client. */
async function attachBy(config: { port?: number; connect?: { port: number }; type: string }) {
  const client = new DebugClient("", "", config.type);
  client.defaultTimeout = 60_000;
  await eventually(
    () =>
      new Promise((resolve) => {
        const socket = connect(config.connect?.port ?? config.port ?? 0, "127.0.0.1", () =>
          resolve((client["connect"](socket, socket), true)),
        ).on("error", () => resolve(false));
      }),
    "the debugger listens",
  );
  return client;
}

test.concurrent.each([
  ["python", "__main__.py", 'config.get("fail") == "raise"', "a._name", "'a'"],
  ["go", "main.go", "var a thing", "len(inputs)", "2"],
] as const)("a debug client stops a program in %s at a breakpoint", async (language, file, text, expression, value) => {
  const box = await projectIn(language);
  async function debug(flags: string) {
    const { done, config } = await startWaiting(box, flags);
    const client = await attachBy(config);
    await client.initializeRequest({
      adapterID: config.type,
      linesStartAt1: true,
      columnsStartAt1: true,
      pathFormat: "path",
    });
    const [initialized, stopped] = [client.waitForEvent("initialized"), client.waitForEvent("stopped")];
    const attached = client.attachRequest(config);
    await Promise.race([initialized, attached.then(() => initialized)]);
    await client.setBreakpointsRequest({
      source: { path: join(box.project, file) },
      breakpoints: [{ line: lineOf(box, file, text) }],
    });
    await Promise.all([client.configurationDoneRequest(), attached]);
    const { threadId } = (await stopped).body;
    const [frame] = (await client.stackTraceRequest({ threadId })).body.stackFrames;
    expect([
      frame?.line,
      (await client.evaluateRequest({ expression, frameId: frame?.id, context: "watch" })).body.result,
    ]).toEqual([lineOf(box, file, text), value]);
    // Delve stops at a panic too.
    client.on("stopped", () => void client.continueRequest({ threadId }));
    await client.continueRequest({ threadId });
    return (await done).code;
  }
  expect([await debug(""), box.objects()]).toEqual([0, ["a-1", "b-1"]]);
  // A debugger that ends well must not make a program that has failed look complete.
  expect([await debug("-c fail=raise"), box.objects()]).toEqual([1, ["a-1", "b-1"]]);
});

test.concurrent.each(["--attach-debugger", "NODE_OPTIONS"])(
  "the inspector stops a TypeScript program, by %s",
  async (how) => {
    const box = await projectIn("typescript");
    box.write("index.ts", `${box.read("index.ts")}\nconst marker: string = "here";\ndebugger;\nconsole.log(marker);\n`);
    let port = 0;
    const running =
      how === "NODE_OPTIONS"
        ? box.start("up --skip-preview", { env: { NODE_OPTIONS: "--inspect-brk=127.0.0.1:0 --no-deprecation" } })
        : await startWaiting(box);
    if ("config" in running) port = running.config.port;
    else
      running.child.stdout?.on(
        "data",
        (text: string) => (port ||= Number(/ws:\/\/127\.0\.0\.1:(\d+)/.exec(text)?.[1] ?? 0)),
      );
    await eventually(
      () => port && inspect.List({ host: "127.0.0.1", port }).catch(() => undefined),
      "the inspector listens",
    );
    const client = await inspect({ host: "127.0.0.1", port, local: true });
    const scripts = new Map();
    const stops: string[] = [];
    client.Debugger.scriptParsed((script) => scripts.set(script.scriptId, script));
    client.Debugger.paused(async ({ callFrames: [{ callFrameId, location }], hitBreakpoints = [] }) => {
      const { url, sourceMapURL } = scripts.get(location.scriptId);
      const { result } = await client.Debugger.evaluateOnCallFrame({ callFrameId, expression: "typeof marker" });
      if (hitBreakpoints.length > 0)
        stops.push(`breakpoint in ${url.split("/").at(-1)}, ${sourceMapURL ? "mapped" : "unmapped"}`);
      else if (url.endsWith("index.ts")) stops.push(result.value);
      await client.Debugger.resume();
    });
    client.on("NodeRuntime.waitingForDisconnect", () => client.close());
    await Promise.all([
      client.Debugger.enable(),
      client.send("NodeRuntime.notifyWhenWaitingForDisconnect", { enabled: true }),
    ]);
    await client.Debugger.setBreakpointByUrl({ urlRegex: "project/index\\.ts$", lineNumber: 0 });
    await client.Runtime.runIfWaitingForDebugger();
    const { code, stderr } = await running.done;
    expect([code, stderr, stops, existsSync(join(box.cloud, "b-1.json"))]).toEqual([
      0,
      "",
      ["breakpoint in index.ts, mapped", "string"],
      true,
    ]);
  },
);

test.concurrent("PULUMI_PYTHON_DEBUG shows the whole traceback, and turns on asyncio's checks", async () => {
  const box = await projectIn("python");
  box.write(
    "__main__.py",
    "import asyncio, faulthandler\nraise ValueError(asyncio.get_event_loop().get_debug(), faulthandler.is_enabled())\n",
  );
  expect(await box.fails("preview", { env: { PULUMI_PYTHON_DEBUG: "1" } })).toMatch(
    /run_program\.py[^]*ValueError: \(True, True\)/,
  );
  expect(await box.fails("preview")).toMatch(/last\):\s+File ".*__main__\.py", line 2[^]*ValueError: \(False, False\)/);
});
