import { passLargeConfig } from "../src/in-program/large-config.js";
import { loadSdkLazily } from "../src/in-program/lazy-modules.js";
import { dropDebugMessages, reuseMappedStacks, skipDebugStacks } from "../src/in-program/speed-patches.js";
import { fakeLoader } from "./fake-sdk.js";

test("the SDK's rarely used libraries load at their first use, and the program gets the real ones", async () => {
  const loaded: string[] = [];
  const execa = { run: () => "ran" };
  const load = fakeLoader({
    "./runtime/stack": {},
    "./cmd/run/tracing": {},
    "./index": (require) => ({ execa: require("execa"), yaml: require("js-yaml") }),
    "./runtime/closure/v8Hooks": () => (loaded.push("debugger"), { getSessionAsync: async () => "session" }),
    execa: () => (loaded.push("execa"), execa),
    "js-yaml": () => (loaded.push("yaml"), { __esModule: true, default: "parser" }),
  });
  loadSdkLazily(load);
  const hooks = load("./runtime/closure/v8Hooks");
  await hooks.isInitializedAsync();
  expect(loaded).toEqual([]);

  expect(load("execa")).toBe(execa);
  const sdk = load("./index");
  expect([sdk.execa.run(), sdk.execa.default, sdk.yaml.default]).toEqual(["ran", execa, "parser"]);
  expect(await hooks.getSessionAsync()).toBe("session");
  expect(loaded).toEqual(["execa", "yaml", "debugger"]);
});

test.each([true, false])("semver is deferred for the SDK's runner (%s), and for nothing else", (isRunner) => {
  const semver = { parse: () => "parsed" };
  const sdk = { "./runtime/stack": {}, "./cmd/run/tracing": {}, "./index": {}, "./cmd/run/run": {} };
  const load = fakeLoader({ ...sdk, semver });
  loadSdkLazily(load);
  if (isRunner) load.cache["./cmd/run/run"] = { loaded: false };
  const first = load("semver");
  expect([first === semver, first.parse(), load("semver") === semver]).toEqual([!isRunner, "parsed", true]);
});

test("a library that was loaded before the SDK stays as it is", () => {
  const load = fakeLoader({ "./runtime/stack": {}, "./cmd/run/tracing": {}, "./index": {}, tmp: () => ({}) });
  const before = load("tmp");
  loadSdkLazily(load);
  expect(load("tmp")).toBe(before);
});

test("internal promises get no stack, and other errors keep theirs", () => {
  const load = fakeLoader({ "./runtime/debuggable": { debuggablePromise: () => Error.stackTraceLimit } });
  const limit = Error.stackTraceLimit;
  skipDebugStacks(load);
  expect([load("./runtime/debuggable").debuggablePromise(), Error.stackTraceLimit]).toEqual([0, limit]);
});

test("debug messages are dropped", async () => {
  const load = fakeLoader({ "./log": { debug: () => Promise.reject(new Error("sent")) } });
  dropDebugMessages(load);
  await expect(load("./log").debug("detail")).resolves.toBeUndefined();
});

test("a repeated stack is mapped once, unless its error has a message", () => {
  const original = Error.prepareStackTrace;
  let calls = 0;
  try {
    Error.prepareStackTrace = () => ++calls;
    reuseMappedStacks(fakeLoader({ "source-map-support/register": {} }));
    const format = (message: string, frame: string) => Error.prepareStackTrace(new Error(message), [frame]);
    expect([format("", "a"), format("", "a"), format("", "b"), format("boom", "a")]).toEqual([1, 1, 2, 3]);
  } finally {
    Error.prepareStackTrace = original;
  }
});

test("large config is set just before the program runs", () => {
  const given: unknown[] = [];
  const load = fakeLoader({
    "./runtime/stack": { runInPulumiStack: (init) => init() },
    "./runtime/config": { setAllConfig: (...args) => given.push(...args) },
  });
  passLargeConfig(load, { values: { "p:a": "1" }, secretKeys: ["p:a"] });
  expect(load("./runtime/stack").runInPulumiStack(() => [...given])).toEqual([{ "p:a": "1" }, ["p:a"]]);
});
