import { PurlinError } from "@purlin/model";
import { toPlain } from "../src/index.js";
import { run } from "./support.js";

/** Logs when each call starts and ends. */
function logging() {
  const log: string[] = [];
  const open = async ({ inputs }) => {
    log.push(`start ${inputs.id}`);
    await new Promise(setImmediate);
    if (inputs.fails) throw new PurlinError("ENVIRONMENT_PROVIDER_FAILED", `refused ${inputs.fails}`);
    return (log.push(`end ${inputs.id}`), inputs);
  };
  const outputs = { type: "object", properties: { id: { type: "string" }, more: true }, additionalProperties: false };
  return { log, providers: { slow: { inputs: { required: ["id"] }, outputs, open } } };
}

const call = (id: string, more = "") => `{fn::open::slow: {id: "${id}"${more}}}`;

test("independent providers run at the same time and once each, across imports", async () => {
  const { log, providers } = logging();
  const others = { a: "imports: [base]", b: "imports: [base]", base: `values: {one: ${call("1")}}` };
  await run(`imports: [a, b]\nvalues: {two: ${call("2")}, three: ${call("3 after ${one.id}")}}`, others, { providers });
  expect(log).toEqual(["start 1", "start 2", "end 1", "end 2", "start 3 after 1", "end 3 after 1"]);
});

test("a provider waits for the part of its inputs that another one merges in", async () => {
  const { providers } = logging();
  const others = { a: `values: {inputs: ${call("a", ", more: 1")}}` };
  const { shown } = await run('imports: [a]\nvalues: {inputs: {id: own}, it: {fn::open::slow: "${inputs}"}}', others, {
    providers,
  });
  expect(shown.it).toEqual({ id: "own", more: 1 });
});

test("a check calls nothing, and judges by the providers' schemas", async () => {
  const { log, providers } = logging();
  const text = `values:\n  a: ${call("1")}\n  b: \${a.di}\n  c: {fn::concat: ["\${a.id}"]}\n  d: {fn::open::slow: {}}`;
  const { shown, problems } = await run(text, {}, { providers, mode: "check" });
  expect([log, shown.a]).toEqual([[], "[unknown]"]);
  expect(problems).toEqual([
    'root.yaml:3:9 there is no key "di": the keys here are id, more',
    "root.yaml:4:20 expected a list, and this is a string",
    'root.yaml:5:23 the key "id" is missing',
  ]);
});

test("with `only`, just the providers that one key needs are called", async () => {
  const { log, providers } = logging();
  const text = `values: {a: ${call("a")}, b: ${call("b${a.id}")}, c: ${call("c")}, wanted: {x: "is \${b.id}"}}`;
  expect((await run(text, {}, { providers, only: "wanted" })).shown.wanted).toEqual({ x: "is ba" });
  expect(log.filter((line) => line.startsWith("start"))).toEqual(["start a", "start ba"]);
});

test("a failure is reported at its call with no secret in it, and what depends on it is not called", async () => {
  const { log, providers } = logging();
  const text = `values:\n  a: ${call("a", ", fails: {fn::secret: s3cr3t}")}\n  b: ${call("${a.id}")}`;
  expect((await run(text, {}, { providers })).problems).toEqual(["root.yaml:2:6 refused [secret]"]);
  expect(log).toEqual(["start a"]);
});

test("an error that is no PurlinError ends the evaluation", async () => {
  const load = () => Promise.reject(new Error("the database is gone"));
  await expect(run("imports: [a]", {}, { load })).rejects.toThrow("the database is gone");
});

test("a rotator gets its rotate-only inputs only when it rotates, which gives a patch", async () => {
  const counter = {
    inputs: { required: ["admin"], rotateOnly: ["admin"] },
    state: true,
    outputs: true,
    open: async ({ inputs }, state) => ({ ...state, given: Object.keys(inputs) }),
    rotate: async (_, { count }) => ({ count: Number(count) + 1 }),
  };
  const text = "values: {a: [{fn::rotate::counter: {inputs: {admin: x}, state: {count: 1}}}]}";
  expect((await run(text, {}, { rotators: { counter } })).shown.a).toEqual([{ count: 1, given: [] }]);
  const { shown, patches } = await run(text, {}, { rotators: { counter }, mode: "rotate" });
  expect(shown.a).toEqual([{ count: 2, given: ["admin"] }]);
  expect(patches.map(({ path, state }) => [path, String(toPlain(state, true).count)])).toEqual([
    [["a", 0, "fn::rotate::counter", "state"], "2"],
  ]);
});
