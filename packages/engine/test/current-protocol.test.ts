// What Pulumi's SDKs and providers have come to use between 3.256 and 3.280.
import { type JsonObject, SIGNATURE_KEY, SIGNATURES } from "@purlin/model";
import { RpcError, StatusCode } from "@purlin/protocol";
import { ErrorResourceInitFailed } from "@purlin/protocol/pulumi/provider";
import { ErrorHookResponse, type ReadResourceRequest, Result } from "@purlin/protocol/pulumi/resource";
import { refuse } from "./support/cloud.js";
import { type Program, ROOT, UNKNOWN } from "./support/program.js";
import { deployed, gate, type Source, Stack, urnOf } from "./support/stack.js";

const secret = (value: string) => ({ [SIGNATURE_KEY]: SIGNATURES.secret, value });
const withDetail = (status: number, type: string, value: Uint8Array = new Uint8Array()) =>
  RpcError.withDetail(status, "not yet", `pulumirpc.${type}`, value);
const read = (p: Program, request: Partial<ReadResourceRequest> = {}) =>
  p.monitor.readResource({ type: "t:index:Thing", name: "r", id: "shared", parent: ROOT, ...request });

function withSharedObject(): Stack {
  const stack = new Stack();
  stack.cloud.objects.set("shared", { size: 1 });
  return stack;
}

/** Runs a program, and gives what it returns beside the result of the run. */
async function answer<T>(stack: Stack, source: (p: Program) => Promise<T>, options = {}) {
  let reply: T | undefined;
  const result = await stack.up(async (p) => (reply = await source(p)), options);
  return { reply, ...result };
}

describe("a read", () => {
  test("gives the provider's ID in a preview too, and sends its properties as inputs and not as state", async () => {
    const requests: unknown[] = [];
    const handlers = () => ({ read: (request: object) => (requests.push(request), { id: "canonical" }) });
    const { reply } = await answer(new Stack(), (p) => read(p, { properties: { v: 1 } }), { dryRun: true, handlers });
    expect(reply).toMatchObject({ id: "canonical", unknown: false, result: Result.SUCCESS });
    await new Stack().up((p) => read(p, { properties: { __provider: "code" } }), { handlers });
    expect(requests).toMatchObject([
      { inputs: { v: 1 }, properties: undefined },
      { properties: { __provider: "code" } },
    ]);
  });

  test("waits for the update if a dependency, or a child of one, is to be created or replaced", async () => {
    const stack = withSharedObject();
    const source = (key: string) => async (p: Program) => {
      const group = await p.group("g");
      const a = await p.declare("a", { key }, { parent: group.urn });
      return [await read(p, { dependencies: [a.urn] }), await read(p, { name: "s", dependencies: [group.urn] })];
    };
    const unread = Array(2).fill({ id: "", unknown: true, properties: {} });
    const known = Array(2).fill({ id: "shared", unknown: false, properties: { size: 1 } });
    const faults = { "Read r": refuse, "Read s": refuse };
    expect((await answer(stack, source("1"), { dryRun: true, faults })).reply).toMatchObject(unread);
    expect((await answer(stack, source("1"))).reply).toMatchObject(known);
    expect((await answer(stack, source("1"), { dryRun: true })).reply).toMatchObject(known);
    expect((await answer(stack, source("2"), { dryRun: true, faults })).reply).toMatchObject(unread);
  });

  test("that is skipped after a failure has its values on record, and the rest unknown", async () => {
    const stack = withSharedObject();
    const source = (size: number) => async (p: Program) =>
      read(p, { dependencies: [(await p.declare("a", { size })).urn] });
    await stack.up(source(1));
    const { reply } = await answer(stack, source(2), { continueOnError: true, faults: { "Update a": refuse } });
    expect(reply).toMatchObject({ id: "shared", unknown: true, properties: { size: 1 } });
  });

  test.each([
    ["3.271.0", { result: Result.FAIL }],
    ["3.270.0", { message: expect.stringContaining("could not be read") }],
  ])(
    "that fails under --continue-on-error reaches the SDK %s in a form that it heeds",
    async (sdkVersion, expected) => {
      const stack = Object.assign(new Stack(), { sdkVersion });
      const { reply, code } = await answer(stack, (p) => read(p).catch((error) => error), { continueOnError: true });
      expect([code, reply]).toMatchObject(["RESOURCE_NOT_FOUND", expected]);
    },
  );

  test("passes on its ancestors' transforms, and the dependents of a target", async () => {
    const source = (size: number) => async (p: Program) => {
      const transforms = [p.transform(({ properties }) => ({ properties: { ...properties, tag: "t" } }))];
      const a = await p.declare("a", { size });
      const r = await read(p, { parent: (await p.group("g", { transforms })).urn, dependencies: [a.urn] });
      await p.declare("b", { size }, { parent: r.urn });
    };
    const stack = withSharedObject();
    await stack.up(source(1));
    await stack.up(source(2), { targets: [urnOf("a")], targetDependents: true });
    expect(stack.cloud.objects.get("b-1")).toEqual({ size: 2, tag: "t" });
  });
});

describe("ExistsResource", () => {
  const exists = (p: Program, id: string, rest = {}) =>
    p.monitor.existsResource({ type: "t:index:Thing", id, ...rest });

  test("asks the provider, and records nothing", async () => {
    const stack = withSharedObject();
    const { reply, steps } = await answer(stack, async (p) => [
      await exists(p, "shared"),
      await exists(p, "missing"),
      await exists(p, ""),
      await exists(p, "shared", { provider: await p.provider("west", { region: "west" }) }),
    ]);
    expect(reply).toEqual([true, false, false, false].map((found) => ({ exists: found, unknown: false })));
    expect(steps).toEqual(["create west"]);
  });

  test("is unknown while its ID, an input or its provider's config is", async () => {
    const source = async (p: Program) => [
      await exists(p, UNKNOWN),
      await exists(p, "shared", { properties: { v: UNKNOWN } }),
      await exists(p, "shared", { provider: await p.provider("p", { region: UNKNOWN }) }),
    ];
    const { reply } = await answer(withSharedObject(), source, { dryRun: true });
    expect(reply).toEqual(Array(3).fill({ exists: false, unknown: true }));
  });

  test("fails in a way that the program can catch, with secrets masked", async () => {
    const source = (p: Program) =>
      exists(p, "x", { properties: { v: secret("hunter2") } }).catch((error) => error.message);
    const faults = { "Read exists": () => Promise.reject(new Error("hunter2 is denied")) };
    expect(await answer(new Stack(), source, { faults })).toMatchObject({
      code: undefined,
      reply: "cannot tell whether a t:index:Thing exists: [secret] is denied",
    });
  });
});

describe("a function that depends on", () => {
  const isCalled = async (p: Program, { urn }: { urn: string }, rest = {}) =>
    !(await p.monitor.invoke({ tok: "t:index:f", dependsOn: [urn], ...rest })).unknown;

  test("a component is called only once the objects at any depth of it exist", async () => {
    const stack = new Stack();
    const source = async (p: Program) => {
      const outer = await p.group("outer");
      await p.declare("a", {}, { parent: (await p.group("inner", { parent: outer.urn })).urn });
      return isCalled(p, outer);
    };
    const outcomes = [];
    for (const options of [{ dryRun: true }, { targets: ["**::outer", "**::inner"] }, {}, { dryRun: true }])
      outcomes.push((await answer(stack, source, options)).reply);
    expect(outcomes).toEqual([false, false, true, true]);
  });

  test("a custom resource does not wait for that one's children", async () => {
    const stack = await deployed((p) => p.declare("a"));
    const source = async (p: Program) => {
      const a = await p.declare("a");
      await p.declare("child", {}, { parent: a.urn });
      return isCalled(p, a);
    };
    expect((await answer(stack, source, { dryRun: true })).reply).toBe(true);
  });

  test("a component waits for a remote child that is being constructed, unless that child makes the call", async () => {
    let running: Program;
    const began = gate();
    const handlers = () => ({
      async construct({ name, parent, stackTraceHandle: parentStackTraceHandle }: Record<string, JsonObject>) {
        began.open();
        await isCalled(running, { urn: parent }, { parentStackTraceHandle });
        const { urn } = await running.group(name, { parent, type: "t:index:Remote" });
        await running.declare("a", {}, { parent: urn });
        return { urn };
      },
    });
    const source: Source = async (p) => {
      const outer = await (running = p).group("outer");
      const remote = p.group("remote", { parent: outer.urn, remote: true, type: "t:index:Remote" });
      await began;
      await Promise.all([isCalled(p, outer), remote]);
    };
    expect((await new Stack().up(source, { handlers })).mutations).toEqual(["Invoke", "Create a", "Invoke"]);
  });

  test("a component is not called in a destroy if an object of it is gone", async () => {
    const stack = await deployed((p) => p.group("g"));
    const { mutations } = await stack.destroy(async (p) => {
      const group = await p.group("g");
      await p.declare("a", {}, { parent: group.urn });
      await isCalled(p, group);
    });
    expect(mutations).toEqual([]);
  });
});

test("a function takes the provider of a custom parent", async () => {
  const regions: unknown[] = [];
  const handlers = () => {
    let config: JsonObject | undefined;
    return {
      configure: ({ args }: { args?: JsonObject }) => ((config = args), {}),
      invoke: () => (regions.push(config?.region), {}),
    };
  };
  const source: Source = async (p) => {
    const { urn: parent } = await p.declare("a", {}, { provider: await p.provider("p", { region: "west" }) });
    await p.monitor.invoke({ tok: "t:index:f", parent });
  };
  await new Stack().up(source, { handlers });
  expect(regions).toEqual(["west"]);
});

describe("a resource that its provider has to wait for", () => {
  const wait = () => Promise.reject(withDetail(StatusCode.deadlineExceeded, "ErrorResourceAwaitFailed"));
  const source: Source = async (p) => {
    const a = await p.declare("a", { size: 2 });
    expect(a).toMatchObject({ result: Result.SUCCESS, outputs: {} });
    await p.dependent("b", a);
    await p.declare("c");
  };

  test("stops only what depends on it, withholds deletions, and leaves nothing in doubt", async () => {
    const stack = await deployed((p) => p.declare("old"));
    const { code, mutations, withheld, events } = await stack.up(source, { faults: { "Create a": wait } });
    expect([code, mutations, stack.state.pending_operations]).toEqual(["RESOURCE_AWAITING", ["Create c"], undefined]);
    expect(withheld).toEqual({ old: expect.stringContaining("not ready yet") });
    expect(events.flatMap(({ resOpFailedEvent }) => resOpFailedEvent?.awaited ?? [])).toEqual([true]);
    expect(events.filter(({ diagnosticEvent }) => diagnosticEvent?.severity === "error")).toEqual([]);
  });

  describe("under a name that was drawn", () => {
    const db: Source = (p) => p.declare("Auto db");
    async function begun() {
      const stack = new Stack();
      await stack.up(db, { faults: { "Create db": (effect) => (effect(), wait()) } });
      return { stack, name: stack.cloud.ids[0] };
    }

    test("is created again under that name until it is ready, and is not adopted before", async () => {
      const { stack, name } = await begun();
      const again = await stack.up(db, { faults: { "Create db": wait } });
      expect([again.code, stack.entries("db"), stack.state.pending_operations?.length]).toEqual([
        "RESOURCE_AWAITING",
        [],
        1,
      ]);
      const create = ({ properties }: Record<string, JsonObject>) => ({ id: "opaque", properties });
      await stack.up(db, { handlers: () => ({ create }) });
      expect([stack.entries("db")[0]?.inputs?.name, stack.state.pending_operations]).toEqual([name, undefined]);
    });

    test("is named once the program drops it, and deleted by a destroy", async () => {
      const { stack, name } = await begun();
      expect((await stack.up()).warnings).toEqual([expect.stringMatching(`had to wait.*"${name}"`)]);
      expect((await stack.destroy()).mutations).toEqual([`Delete ${name}`]);
    });
  });

  test("with only constant defaults leaves no doubt for the next run", async () => {
    const stack = new Stack();
    const handlers = () => ({ check: () => ({ inputs: { tier: "standard" } }) });
    await stack.up((p) => p.declare("a"), { handlers, faults: { "Create a": wait } });
    expect([(await stack.up(undefined, { handlers })).warnings, stack.state.pending_operations]).toEqual([
      [],
      undefined,
    ]);
  });

  test("keeps its entry as it was, and a real failure beside it is what the run reports", async () => {
    const stack = await deployed((p) => p.declare("a", { size: 1 }));
    const before = stack.entries("a");
    const { code } = await stack.up(source, { faults: { "Update a": wait, "Create c": refuse } });
    expect([code, stack.entries("a")]).toEqual(["PROVIDER_ERROR", before]);
  });
});

test("an error hook's retry updates the object that a create has left unready", async () => {
  const partial = ErrorResourceInitFailed.encode(ErrorResourceInitFailed.fromPartial({ id: "a-1" })).finish();
  const faults = {
    "Create a": (effect: () => unknown) => {
      effect();
      throw withDetail(StatusCode.unknown, "ErrorResourceInitFailed", partial);
    },
  };
  const stack = new Stack();
  const source: Source = async (p) => {
    const callback = p.callback(async () => ErrorHookResponse.encode({ retry: true, error: "" }).finish());
    await p.monitor.registerErrorHook({ name: "again", callback });
    await p.declare("a", { size: 1 }, { hooks: { onError: ["again"] } as never });
  };
  expect(await stack.up(source, { faults })).toMatchObject({ code: undefined, mutations: ["Create a", "Update a-1"] });
  expect(stack.entries("a").map(({ id, initErrors, outputs }) => [id, initErrors, outputs])).toEqual([
    ["a-1", undefined, { size: 1 }],
  ]);
});

describe("a provider", () => {
  test("gets the old outputs in the Check of an update only, and a secret that it copies from them stays one", async () => {
    const create = () => ({ id: "a-1", properties: { key: 1, token: secret("hunter2") } });
    const stack = await deployed((p) => p.declare("a", { key: 1 }), { handlers: () => ({ create }) });
    const seen: unknown[] = [];
    const handlers = () => ({
      handshake: ({ sendsOldOutputsToCheck }: Record<string, JsonObject>) => (seen.push(sendsOldOutputsToCheck), {}),
      check: ({ news, oldOutputs }: Record<string, JsonObject>) => (
        seen.push(oldOutputs?.key),
        { inputs: { ...news, copy: oldOutputs?.token } }
      ),
    });
    await stack.up((p) => p.declare("a", { key: 1 }), { handlers });
    expect(stack.entries("a")[0]?.inputs?.copy).toMatchObject({ [SIGNATURE_KEY]: SIGNATURES.secret });
    await stack.up((p) => p.declare("a", { key: 2 }), { handlers });
    expect(seen).toEqual([true, 1, true, 1, undefined]);
  });

  test("that has CheckConfig2 is asked that alone, and its advice is shown", async () => {
    const failure = {
      property: "profile",
      reason: "the session has expired",
      remediations: [{ description: "Log in", command: ["cloud", "login", "my team"], env: { PROFILE: "dev" } }],
      hint: { kind: 1, message: "Use short-lived credentials." },
    };
    const handlers = () => ({
      checkConfig: refuse as never,
      checkConfig2: ({ newInputs, oldOutputs }: Record<string, JsonObject>) =>
        oldOutputs?.checked ? { failures: [failure] } : { inputs: { ...newInputs, checked: true } },
    });
    const stack = await deployed((p) => p.provider("p", { profile: "dev" }), { handlers });
    expect((await stack.up((p) => p.provider("p", { profile: "dev" }), { handlers })).message).toContain(
      "profile: the session has expired\n    Log in: `PROFILE=dev cloud login 'my team'`\n    Use short-lived credentials.",
    );
  });

  test("whose new config is refused fails itself, and keeps its old config on record", async () => {
    const source = (token: string) => async (p: Program) =>
      p.declare("a", {}, { provider: await p.provider("p", { token }) });
    const stack = await deployed(source("good"));
    const { events } = await stack.up(source("bad"), { handlers: () => ({ configure: refuse as never }) });
    const errors = events.flatMap(({ diagnosticEvent: event }) => (event?.severity === "error" ? event.urn : []));
    expect([errors, stack.entries("p")[0]?.inputs?.token]).toEqual([
      ["urn:pulumi:dev::p::pulumi:providers:t::p"],
      "good",
    ]);
  });

  test.each([
    ["kubernetes", undefined],
    ["t", "PROVIDER_ERROR"],
  ])("%s that cannot compare a kubeconfig's path gives %s", async (name, code) => {
    const source: Source = (p) => p.declare("p", { kubeconfig: "~/config" }, { type: `pulumi:providers:${name}` });
    const diffConfig = () => Promise.reject(new Error("json: cannot unmarshal string into Go value of type struct {}"));
    expect((await (await deployed(source)).up(source, { handlers: () => ({ diffConfig }) })).code).toBe(code);
  });

  test("whose config is unknown previews no update of its remote component", async () => {
    let running: Program;
    const type = "t:index:Chart";
    const handlers = () => ({ construct: ({ name }: { name: string }) => running.group(name, { type }) });
    const source = (kubeconfig: string) => async (p: Program) =>
      (running = p).group("chart", { type, remote: true, provider: await p.provider("p", { kubeconfig }) }, { v: 1 });
    const stack = await deployed(source("one"), { handlers });
    expect((await stack.preview(source(UNKNOWN), { handlers })).steps).toEqual(["update p"]);
  });
});

test("a plan holds although the provider's own keys differ from one check to the next", async () => {
  let checks = 0;
  const handlers = () => ({
    check: ({ news }: Record<string, JsonObject>) => ({ inputs: { ...news, __defaults: [checks++] } }),
  });
  const stack = new Stack();
  const source: Source = (p) => p.declare("a", { size: 1 });
  const { planJson } = await stack.preview(source, { handlers, generatePlan: true });
  expect(await stack.up(source, { handlers, planJson })).toMatchObject({ code: undefined, mutations: ["Create a"] });
});

test("a stash that is imported starts empty, and then takes its input", async () => {
  const stack = new Stack();
  const { steps } = await stack.up((p) => p.declare("s", { input: 1 }, { type: "pulumi:index:Stash", importId: "x" }));
  expect([steps, stack.entries("s")]).toMatchObject([
    ["import s", "update s"],
    [{ id: "x", outputs: { input: 1, output: null } }],
  ]);
});

test("an unknown that is marked secret is unknown in a preview, and refused in an update", async () => {
  const source = (v: JsonObject) => (p: Program) => p.declare("a", { v });
  const stack = await deployed(source(secret("one")));
  expect((await answer(stack, source(secret(UNKNOWN)), { dryRun: true })).reply?.outputs.v).toEqual(secret(UNKNOWN));
  expect(await stack.up(source(secret(UNKNOWN)))).toMatchObject({ code: "UNKNOWN_INPUT", mutations: [] });
});

test("what a snippet of the state declares is kept by an update, and deleted by a destroy", async () => {
  const stack = await deployed(async (p) => [await p.declare("a"), await p.declare("b")]);
  const resources = stack.state.resources!.map((entry) => (entry.id === "a-1" ? { ...entry, snippetID: "1" } : entry));
  stack.state = { ...stack.state, resources, snippets: [{ uuid: "1", name: "a" }] };
  expect(await stack.up()).toMatchObject({
    code: undefined,
    mutations: ["Delete b-1"],
    withheld: { a: expect.stringContaining("state promote") },
  });
  expect((await stack.destroy()).mutations).toEqual(["Delete a-1"]);
});
