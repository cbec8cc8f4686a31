import { type JsonObject, SIGNATURE_KEY, SIGNATURES, STACK_TYPE, stackUrn } from "@purlin/model";
import { Result } from "@purlin/protocol/pulumi/resource";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import { type Program, UNKNOWN } from "./support/program.js";
import { deployed, Stack, urnOf } from "./support/stack.js";

const secret = (value: unknown) => ({ [SIGNATURE_KEY]: SIGNATURES.secret, value }) as JsonObject;

function publish(stack: Stack, outputs: JsonObject, type = "passphrase") {
  stack.others.net = {
    secrets_providers: { type },
    resources: [{ urn: stackUrn("p", "net"), type: STACK_TYPE, custom: false, outputs }],
  };
}

describe("a secret output that cannot be decrypted", () => {
  const locked = () => {
    const stack = new Stack();
    publish(stack, { host: "db.internal", pw: { [SIGNATURE_KEY]: SIGNATURES.secret, ciphertext: '"x"' } }, "locked");
    return stack;
  };
  const using = (compute: (pw: string, host: string) => unknown) => async (p: Program) => {
    const ref = await p.reference("net");
    const value = compute((ref.outputs.pw as JsonObject).value as string, ref.outputs.host as string);
    await p.declare("app", { value } as JsonObject, { uses: { value: ref } });
  };

  test.each<[string, Parameters<typeof using>[0]]>([
    ["as it is", (pw) => secret(pw)],
    ["inside a text, with its mark removed", (pw, host) => `${host} pw=${pw}`],
    ["encoded", (pw) => secret(btoa(pw))],
    ["as an object that it is not", () => secret(null)],
    ["the same, inside a text", (_, host) => secret(`${host} pw=undefined`)],
  ])("is not deployed %s", async (_, compute) => {
    expect(await locked().up(using(compute))).toMatchObject({ code: "STACK_SECRET_UNREADABLE", mutations: [] });
  });

  test.each<[string, Parameters<typeof using>[0]]>([
    ["alone", (_, host) => host],
    ["beside a secret of the program's own", (_, host) => secret(`postgres://u:own@${host}`)],
  ])("does not stop a program that uses a plain output %s", async (_, compute) => {
    const stack = locked();
    expect(await stack.up(using(compute))).toMatchObject({ code: undefined, mutations: ["Create app"] });
    expect(JSON.stringify(stack.state)).not.toContain("unreadable-secret");
  });

  test.each<[string, (p: Program, pw: JsonObject) => unknown]>([
    ["exported", (p, pw) => (p.outputs = { pw })],
    ["a provider's config", (p, pw) => p.provider("p", { token: pw })],
    ["a trigger", (p, pw) => p.declare("a", {}, { replacementTrigger: pw })],
    ["an ID to read", (p, pw) => p.get("a", pw.value as string)],
    ["an argument", (p, pw) => p.monitor.invoke({ tok: "t:index:f", args: { pw } })],
  ])("is refused as %s", async (_, use) => {
    const run = await locked().up(async (p) => use(p, (await p.reference("net")).outputs.pw as JsonObject));
    expect(run).toMatchObject({
      message: expect.stringContaining("(pw), which cannot be decrypted: wrong passphrase"),
      mutations: [],
    });
  });

  test("may be handed to a component with the others", async () => {
    const stack = locked();
    expect((await stack.up(async (p) => p.group("g", {}, (await p.reference("net")).outputs))).code).toBeUndefined();
    expect(stack.entries("g")[0]?.inputs).toEqual({ host: "db.internal" });
  });
});

describe("what a program reads is read afresh", () => {
  let seen: unknown[] = [];
  const source = async (p: Program) => {
    const [ref, found] = [await p.reference("net"), await p.get("found", "outside")];
    seen = [ref.outputs.v, found.outputs.v];
    await p.declare("app", { seen } as JsonObject, { uses: { seen: ref } });
  };
  const changed = async () => {
    const stack = new Stack();
    const set = (v: number) => (publish(stack, { v }), stack.cloud.objects.set("outside", { v }));
    set(1);
    await stack.up(source);
    set(2);
    return stack;
  };

  test.each([{ targets: [urnOf("app")] }, { excludes: ["**::ref", "**::found"] }])(
    "in an update with %j",
    async (options) => {
      const stack = await changed();
      await stack.up(source, options);
      expect([stack.cloud.objects.get("app-1"), stack.entries("found")[0]?.outputs]).toEqual([
        { seen: [2, 2] },
        { v: 2 },
      ]);
    },
  );

  test.each([Operation.OPERATION_DESTROY, Operation.OPERATION_REFRESH, Operation.OPERATION_IMPORT])(
    "when operation %i runs the program",
    async (operation) => {
      const { code } = await (
        await changed()
      ).run(operation, source, {
        runProgram: true,
        targets: operation === Operation.OPERATION_IMPORT ? [] : [urnOf("app")],
      });
      expect([code, seen]).toEqual([undefined, [2, 2]]);
    },
  );

  test("and a destroy goes on without what is gone", async () => {
    const stack = await changed();
    stack.cloud.objects.delete("outside");
    expect(await stack.destroy(source)).toMatchObject({ code: undefined, mutations: ["Delete app-1"] });
  });
});

test("an update that fails keeps the stack's outputs, also if --replace matches the stack itself", async () => {
  const stack = await deployed(async (p) => (p.outputs = { n: 1 }));
  await stack.up(() => Promise.reject(new Error("crash")), { replaces: ["**"] });
  expect(stack.outputs).toEqual({ n: 1 });
});

test("a refresh that runs the program keeps a provider's ignored config, and so does not lose its objects", async () => {
  const program = (region: string) => async (p: Program) => {
    const { urn, id } = await p.declare("p", { region }, { type: "pulumi:providers:t", ignoreChanges: ["region"] });
    await p.declare("a", {}, { provider: `${urn}::${id}` });
  };
  const stack = await deployed(program("east"));
  await stack.run(Operation.OPERATION_REFRESH, program("west"), { runProgram: true });
  expect(stack.entries("a")).toHaveLength(1);
});

describe("outside a preview, an unknown value", () => {
  const skipping = { targets: [urnOf("a"), "**::g"] };

  test.each([
    ["unknown", UNKNOWN],
    ["missing", undefined],
    ["empty", ""],
  ])("leaves a stack output as it was when that is %s", async (_, value) => {
    const stack = await deployed(async (p) => (p.outputs = { url: (await p.declare("a")).id, n: 1 }));
    await stack.up(
      async (p) => [await p.declare("a"), await p.declare("new"), (p.outputs = { url: value!, n: 2 })],
      skipping,
    );
    expect(stack.outputs).toEqual({ url: "a-1", n: 2 });
  });

  test("fires no trigger", async () => {
    const stack = await deployed((p) => p.declare("a", {}, { replacementTrigger: "one" }));
    expect(await stack.up((p) => p.declare("a", {}, { replacementTrigger: UNKNOWN }))).toMatchObject({
      code: "UNKNOWN_INPUT",
      mutations: [],
    });
  });

  test("is not stored as a component's input, the ID of a read, or a provider's answer", async () => {
    const stack = await deployed((p) => p.group("g", {}, { v: 1 }));
    const handlers = () => ({ create: () => ({ id: "a-1", properties: { v: [UNKNOWN] } }) });
    const source = async (p: Program) => [
      await p.group("g", {}, { v: UNKNOWN }),
      await p.get("r", UNKNOWN),
      await p.declare("a"),
    ];
    expect((await stack.up(source, { ...skipping, handlers })).code).toBeUndefined();
    expect([stack.entries("g")[0]?.inputs, stack.entries("r"), stack.entries("a")[0]?.outputs]).toEqual([
      { v: 1 },
      [],
      { v: [null] },
    ]);
    expect((await stack.up(source)).code).toBe("UNKNOWN_INPUT");
  });

  test("in a provider's config on record does not count a delete as done", async () => {
    const source = async (p: Program) => p.declare("a", {}, { provider: await p.provider("p", { token: "one" }) });
    const stack = await deployed(source);
    stack.state = JSON.parse(JSON.stringify(stack.state).replaceAll('"one"', `"${UNKNOWN}"`));
    expect([(await stack.destroy()).code, stack.entries("a").length]).toEqual(["UNKNOWN_INPUT", 1]);
    expect((await stack.destroy(source)).mutations).toEqual(["Delete a-1"]);
  });

  test("calls no function", async () => {
    let reply;
    const { mutations } = await new Stack().up(
      async (p) => (reply = await p.monitor.invoke({ tok: "t:index:f", args: { v: UNKNOWN } })),
    );
    expect([mutations, reply]).toMatchObject([[], { unknown: true }]);
  });

  test.each([
    ["nodejs", "3.248.0", Result.FAIL],
    ["nodejs", "3.253.0", Result.SUCCESS],
    ["python", "3.125.0", Result.SUCCESS],
  ])("reaches the %s SDK %s in the form that it takes for unknown", async (runtime, sdkVersion, expected) => {
    let result;
    await Object.assign(new Stack(), { sdkVersion }).up(async (p) => ({ result } = await p.declare("a")), {
      excludes: [urnOf("a")],
      request: { project: { runtime } },
    });
    expect(result).toBe(expected);
  });
});
