// The finer points of the features that the monitor advertises.
import { type JsonObject, SIGNATURE_KEY, SIGNATURES } from "@purlin/model";
import {
  ErrorHookRequest,
  ErrorHookResponse,
  ResourceHookRequest,
  ResourceHookResponse,
} from "@purlin/protocol/pulumi/resource";
import { refuse } from "./support/cloud.js";
import { type Options, type Program, ROOT, UNKNOWN } from "./support/program.js";
import { deployed, type Source, Stack } from "./support/stack.js";

const secret = (value: unknown) => ({ [SIGNATURE_KEY]: SIGNATURES.secret, value }) as JsonObject;
const output = (value?: string) => ({ [SIGNATURE_KEY]: SIGNATURES.output, ...(value && { value }) });

describe("a hook", () => {
  const KINDS = ["beforeCreate", "afterCreate", "beforeUpdate", "afterUpdate", "beforeDelete", "afterDelete"];

  /** Registers a hook of each kind, under the kind's name. */
  async function hooksOf(p: Program, calls: Record<string, ResourceHookRequest>, failing = "", settings = {}) {
    for (const name of KINDS) {
      const callback = p.callback(async (bytes) => {
        calls[name] = ResourceHookRequest.decode(bytes);
        return ResourceHookResponse.encode({ error: name === failing ? "no" : "" }).finish();
      });
      await p.monitor.registerResourceHook({ name, callback, ...settings });
    }
    return { hooks: Object.fromEntries(KINDS.map((name) => [name, [name]])) } as unknown as Options;
  }

  test("gets the values and the options that its step has at that time", async () => {
    const calls: Record<string, ResourceHookRequest> = {};
    const source = (v: number) => async (p: Program) =>
      p.declare("a", { v }, { ...(await hooksOf(p, calls)), ignoreChanges: [`x${v}`] });
    const stack = await deployed(source(1));
    await stack.up(source(2));
    await stack.up((p) => hooksOf(p, calls));
    const seen = KINDS.map((kind) => {
      const { oldInputs, oldOutputs, newInputs, newOutputs, oldOptions, newOptions } = calls[kind]!;
      const values = [oldInputs, oldOutputs, newInputs, newOutputs].map((each) => each?.v ?? "-");
      return [...values, ...[oldOptions, newOptions].map((each) => each?.ignoreChanges[0] ?? "-")].join(" ");
    });
    expect(seen).toEqual([
      "- - 1 - - x1",
      "- - 1 1 - x1",
      "1 1 2 - x1 x2",
      "1 1 2 2 x1 x2",
      "2 2 - - x2 -",
      "2 2 - - x2 -",
    ]);
  });

  test.each([
    ["beforeCreate", {}, "HOOK_FAILED", []],
    ["afterCreate", {}, "HOOK_FAILED", ["a-1"]],
    ["beforeCreate", { ignoreErrors: true }, undefined, ["a-1", "b-1"]],
    ["afterCreate", { ignoreErrors: true }, undefined, ["a-1", "b-1"]],
  ])("%s that fails with %j gives %s, and the state has what exists", async (failing, settings, code, ids) => {
    const stack = new Stack();
    const result = await stack.up(async (p) => {
      await p.declare("a", {}, await hooksOf(p, {}, failing, settings));
      await p.declare("b");
    });
    const recorded = [...stack.entries("a"), ...stack.entries("b")].map(({ id }) => id);
    expect([result.code, stack.cloud.ids, recorded]).toEqual([code, ids, ids]);
  });

  test.each([
    ["beforeDelete", 1],
    ["afterDelete", 0],
  ])("%s that fails leaves %d object and as many entries", async (failing, left) => {
    const stack = await deployed(async (p) => p.declare("a", {}, await hooksOf(p, {})));
    const { code } = await stack.up((p) => hooksOf(p, {}, failing));
    expect([code, stack.cloud.ids.length, stack.entries("a").length]).toEqual(["HOOK_FAILED", left, left]);
  });

  test.each([
    [false, []],
    [true, ["beforeCreate", "afterCreate"]],
  ])("with onDryRun %s is called in a preview for %j", async (onDryRun, expected) => {
    const calls = {};
    await new Stack().preview(async (p) => p.declare("a", {}, await hooksOf(p, calls, "", { onDryRun })));
    expect(Object.keys(calls)).toEqual(expected);
  });

  test("of a component gets the outputs that it has registered", async () => {
    const calls: Record<string, ResourceHookRequest> = {};
    const stack = await deployed(async (p) => {
      const { urn } = await p.group("g", await hooksOf(p, calls), { v: 1 });
      await p.monitor.registerResourceOutputs({ urn, outputs: { v: 2 } });
    });
    await stack.up((p) => hooksOf(p, calls));
    expect(calls).toMatchObject({
      afterCreate: { newOutputs: { v: 2 } },
      afterDelete: { oldInputs: { v: 1 }, oldOutputs: { v: 2 } },
    });
  });
});

describe("error hooks", () => {
  async function hooksOf(p: Program, calls: string[], retries: number): Promise<Options> {
    for (const name of ["never", "again"]) {
      const callback = p.callback(async (bytes) => {
        const { failedOperation, errors } = ErrorHookRequest.decode(bytes);
        calls.push(`${name} ${failedOperation} ${errors.length}`);
        return ErrorHookResponse.encode({ retry: name === "again" && errors.length <= retries, error: "" }).finish();
      });
      await p.monitor.registerErrorHook({ name, callback });
    }
    return { hooks: { onError: ["never", "again"] } } as Options;
  }

  test.each(["Create", "Update", "Delete"])(
    "are all asked after each failed %s, and one can retry it",
    async (method) => {
      const calls: string[] = [];
      const source = (v: number) => async (p: Program) => {
        const options = await hooksOf(p, calls, 1);
        if (v === 1 || method !== "Delete") await p.declare("a", { v }, options);
      };
      const stack = method === "Create" ? new Stack() : await deployed(source(1));
      const { code } = await stack.up(source(2), { faults: { [`${method} a`]: refuse } });
      const expected = [1, 2].flatMap((count) => ["never", "again"].map((name) => `${name} ${method} ${count}`));
      expect([code, calls]).toEqual(["PROVIDER_ERROR", expected.map((call) => call.toLowerCase())]);
    },
  );

  test("cannot retry for ever", async () => {
    const calls: string[] = [];
    const source: Source = async (p) => p.declare("a", {}, await hooksOf(p, calls, Infinity));
    const { code } = await new Stack().up(source, { faults: { "Create a": refuse } });
    expect([code, calls.at(-1)]).toEqual(["PROVIDER_ERROR", "again create 100"]);
  });

  test("reach the provider of a remote component", async () => {
    const seen: unknown[] = [];
    const construct = ({ resourceHooks }: Record<string, JsonObject>) => (
      seen.push(resourceHooks.onError),
      { urn: ROOT }
    );
    const source: Source = async (p) => p.group("g", { type: "t:index:R", remote: true, ...(await hooksOf(p, [], 0)) });
    await new Stack().up(source, { handlers: () => ({ construct }) });
    expect(seen).toEqual([["never", "again"]]);
  });
});

test.each<[unknown, unknown, string[]]>([
  ["one", secret("one"), []],
  [{ v: "one" }, { v: secret("one") }, []],
  ["one", output("one"), []],
  [undefined, "one", []],
  ["one", undefined, []],
  ["one", output("two"), ["replace a"]],
  ["one", output(), ["replace a"]],
  ["one", UNKNOWN, ["replace a"]],
])("a trigger that goes from %j to %j previews %j", async (before, after, steps) => {
  const source = (replacementTrigger: unknown) => (p: Program) => p.declare("a", {}, { replacementTrigger } as Options);
  const result = await (await deployed(source(before))).preview(source(after));
  expect(result.steps.filter((step) => /^(replace|update) /.test(step))).toEqual(steps);
});

test("a reference gets its name and type, and is an ID or a URN for an SDK that takes none", async () => {
  const seen: unknown[] = [];
  const handlers = () => ({ handshake: () => ({ acceptResources: true }) });
  const source: Source = async (p) => {
    const [{ urn, id }, group] = [await p.declare("a"), await p.group("g")];
    const signature = { [SIGNATURE_KEY]: SIGNATURES.reference };
    const inputs = { custom: { ...signature, urn, id }, component: { ...signature, urn: group.urn } };
    for (const acceptResources of [true, false])
      seen.push((await p.declare(`r${acceptResources}`, inputs, { acceptResources })).outputs);
  };
  await new Stack().up(source, { handlers });
  expect(seen).toMatchObject([
    { custom: { id: "a-1", name: "a", type: "t:index:Thing" }, component: { name: "g" } },
    { custom: "a-1", component: expect.stringMatching(/^urn:.*::g$/) },
  ]);
});

test("a function takes its provider from those of a component above its parent", async () => {
  const regions: unknown[] = [];
  const handlers = () => {
    let config: JsonObject | undefined;
    return {
      configure: ({ args }: { args?: JsonObject }) => ((config = args), {}),
      invoke: () => (regions.push(config?.region), {}),
    };
  };
  const source: Source = async (p) => {
    const outer = await p.group("outer", { providers: { t: await p.provider("p", { region: "west" }) } });
    const { urn: parent } = await p.group("inner", { parent: outer.urn });
    await p.monitor.invoke({ tok: "t:index:f", parent });
    await p.monitor.invoke({ tok: "t:index:f", parent, provider: await p.provider("q", { region: "east" }) });
    await p.monitor.invoke({ tok: "t:index:f" });
  };
  await new Stack().up(source, { handlers });
  expect(regions).toEqual(["west", "east", undefined]);
});
