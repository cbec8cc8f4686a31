import { EventEmitter } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { watchCompletion } from "../src/in-program/completion.js";
import { fakeLoader } from "./fake-sdk.js";

const never = new Promise(() => undefined);

/** A program's process, on a stand-in for the parts of the SDK that the launcher watches. */
function program(change: (sdk) => unknown = () => undefined) {
  const said: string[] = [];
  class Output {
    constructor(readonly isSecret: Promise<unknown>) {}
    apply(work) {
      return new Output(this.isSecret.then(work));
    }
  }
  const store = { leakCandidates: new Set() };
  const sdk = {
    "./runtime/stack": { runInPulumiStack: async (init) => init() },
    "./runtime/state": { getStore: () => store },
    "./runtime/settings": { signalAndWaitForShutdown: async () => void said.push("announced its end") },
    "./log": { error: async (message: string) => void said.push(`logged: ${message}`) },
    "./output": { Output },
  };
  change(sdk);
  const process = new EventEmitter();
  const console = {
    error: (..._: unknown[]) => void said.push("printed"),
    warn: (text: string) => void said.push(text),
  };
  watchCompletion(fakeLoader(sdk), { process, console, report: (verdict) => said.push(verdict) });
  return {
    process,
    console,
    store,
    output: new Output(Promise.resolve()),
    /** Runs the entry point, and ends as Node does when it has run out of work. */
    async run(entry: () => unknown = () => undefined, code = 0) {
      void sdk["./runtime/stack"].runInPulumiStack(entry);
      await nextTurn();
      process.emit("beforeExit", code);
      await sdk["./runtime/settings"].signalAndWaitForShutdown();
      process.emit("exit", code);
      return said;
    },
  };
}

test("a program whose entry point and `apply` calls have ended is complete", async () => {
  const { run, output } = program();
  expect(await run(() => void output.apply(() => 1))).toEqual(["announced its end", "complete"]);
});

test.each([
  ["while its entry point or one of its exports was still waiting", () => never],
  ["while an `apply` was still waiting", ({ output }) => void output.apply(() => never)],
  ["while a resource or one of its inputs was still waiting", ({ store }) => void store.leakCandidates.add(never)],
  ["after it had received SIGHUP", ({ process }) => void process.emit("SIGHUP")],
])("a program that ends %s does not tell the engine that it is done", async (verdict, entry) => {
  const started = program();
  expect(await started.run(() => entry(started))).toEqual([verdict]);
});

test("an exit before Node has run out of work is not the end", async () => {
  const { run, process } = program();
  expect((await run(() => process.emit("exit", 0)))[0]).toBe("by a call of `process.exit`");
});

test.each(["unhandledRejection", "uncaughtExceptionMonitor"])("there is no verdict after %s", async (event) => {
  const { run, process } = program();
  expect(await run(() => process.removeAllListeners().emit(event, new Error("boom")))).toEqual([]);
});

test("there is no verdict with an exit code other than 0", async () => {
  expect(await program().run(undefined, 1)).not.toContain("complete");
});

test("an exception that is printed is logged as an error once, and text is not", async () => {
  const { run, console } = program();
  const said = await run(() => {
    console.error("only text");
    console.error("failed:", new Error("boom"));
    console.error(new Error("again"));
  });
  expect(said.slice(0, 4)).toEqual([
    "printed",
    "printed",
    expect.stringMatching(/^logged: .*console\.error/),
    "printed",
  ]);
});

test.each([
  ["entry point", (sdk) => Object.freeze(sdk["./runtime/stack"])],
  ["`apply` calls", (sdk) => delete sdk["./output"]],
  ["inputs", (sdk) => delete sdk["./runtime/state"]],
])("an SDK that hides its %s brings a warning", async (what, change) => {
  expect((await program(change).run()).slice(1)).toEqual([
    expect.stringContaining(`cannot check that the program's ${what} finished`),
    "complete",
  ]);
});
