import { integrityProblems, type Json, type JsonObject, SIGNATURE_KEY, SIGNATURES } from "@purlin/model";
import { StateMigrationRequest, StateMigrationResponse } from "@purlin/protocol/pulumi/resource";
import { dieAfter, refuse } from "./support/cloud.js";
import { type Options, type Program, type Resource, ROOT, UNKNOWN } from "./support/program.js";
import { deployed, gate, type Source, Stack, urnOf } from "./support/stack.js";

type Entry = Record<string, Json>;
type Migration = (
  entries: Entry[],
) => { state: unknown; successors?: Record<string, string> } | void | Promise<unknown>;

const GROUP = "urn:pulumi:dev::p::my:index:Group::g";
const inside = (name: string, kind = "Thing") => `urn:pulumi:dev::p::my:index:Group$t:index:${kind}::${name}`;
const secret = (value: Json) => ({ [SIGNATURE_KEY]: SIGNATURES.secret, value });

function migrating(p: Program, ...migrations: Migration[]): Options {
  const stateMigrations = migrations.map((migration) =>
    p.callback(async (bytes) => {
      const result = await migration(JSON.parse(Buffer.from(StateMigrationRequest.decode(bytes).oldState).toString()));
      const newState = result && Buffer.from(JSON.stringify(result.state));
      return StateMigrationResponse.encode(
        StateMigrationResponse.fromPartial({ newState, successors: result?.successors }),
      ).finish();
    }),
  );
  return { stateMigrations };
}

const rename =
  (from: string, to: string, kind = "Thing"): Migration =>
  (entries) => {
    if (!entries.some(({ urn }) => urn === inside(from))) return;
    const moved = { urn: inside(to, kind), type: `t:index:${kind}` };
    return {
      state: entries.map((entry) => (entry.urn === inside(from) ? { ...entry, ...moved } : entry)),
      successors: { [inside(from)]: moved.urn },
    };
  };

/** A group with one child, and a resource outside that depends on the child. */
const program =
  (child: string, ...migrations: Migration[]): Source =>
  async (p) => {
    const { urn: parent } = await p.group("g", migrating(p, ...migrations));
    await p.dependent("user", await p.declare(child, { size: 1, token: secret("hunter2-token") }, { parent }));
  };

describe("a state migration", () => {
  test("gives an object another name and type with no provider call, and what refers to it follows", async () => {
    const stack = await deployed(program("a"));
    const next = program("Named b", rename("a", "b", "Named"));
    const before = stack.state;
    expect(await stack.preview(next)).toMatchObject({ code: undefined, steps: [] });
    expect(stack.state).toEqual(before);
    const { steps, mutations, events } = await stack.up(next);
    expect([steps, mutations]).toEqual([[], []]);
    expect(JSON.stringify(events)).toContain(`${inside("a")} becomes ${inside("b", "Named")}`);
    expect([stack.entries("a"), stack.entries("b")[0]?.id]).toEqual([[], "a-1"]);
    expect(await stack.up(next, { targets: [urnOf("user")] })).toMatchObject({ code: undefined, steps: [] });
    expect((await stack.destroy()).mutations).toEqual(["Delete user-1", "Delete a-1"]);
  });

  test("is in the state as a whole before the program goes on, and no write has half of it", async () => {
    const stack = await deployed(program("a"));
    const written: string[][] = [];
    const { code } = await stack.up(
      async (p) => {
        await p.group("g", migrating(p, rename("a", "b")));
        expect(written).toHaveLength(1);
        throw new Error("crash");
      },
      {
        afterWrite(state) {
          expect(integrityProblems(state)).toEqual([]);
          written.push(state.resources!.filter(({ id }) => id === "a-1").map(({ urn }) => urn));
        },
      },
    );
    expect([code, new Set(written.map(String))]).toEqual(["PROGRAM_FAILED", new Set([inside("b")])]);
    expect(stack.entries("user")[0]).toMatchObject({
      dependencies: [inside("b")],
      propertyDependencies: { key: [inside("b")] },
    });
  });

  test("gets the root first and secrets in plain, and each one gets the result of the last", async () => {
    const stack = await deployed(program("a"));
    const seen: Entry[][] = [];
    const watch: Migration = (entries) => void seen.push(entries);
    const reverse: Migration = (entries) => ({ state: entries.toReversed() });
    const next = program("c", watch, rename("a", "b"), reverse, watch, rename("b", "c"));
    expect((await stack.up(next)).steps).toEqual([]);
    expect(seen.map((entries) => entries.map(({ urn }) => urn))).toEqual([
      [GROUP, inside("a")],
      [GROUP, inside("b")],
    ]);
    expect(seen[0]![1]!.inputs.token).toEqual({ [SIGNATURE_KEY]: SIGNATURES.secret, plaintext: '"hunter2-token"' });
  });

  test("does not run for a new resource, nor in a destroy", async () => {
    const failing = program("a", () => Promise.reject(new Error("called")));
    const stack = await deployed(failing);
    expect((await stack.destroy(failing)).code).toBeUndefined();
  });

  test("splits an entry, merges two, and adds a level", async () => {
    const stack = await deployed(program("a"));
    const split: Migration = ([root, a]) => ({ state: [root, a, { ...a, urn: inside("b"), dependencies: [a!.urn] }] });
    const inputs = { size: 1, token: secret("hunter2-token") };
    const both: Source = async (p) => {
      const { urn: parent } = await p.group("g", migrating(p, split));
      const a = await p.declare("a", inputs, { parent });
      await p.dependent("user", await p.declare("b", inputs, { parent, dependencies: [a.urn] }));
    };
    expect(await stack.up(both)).toMatchObject({ code: undefined, mutations: [] });

    const level = "urn:pulumi:dev::p::my:index:Group$my:index:Group::level";
    const merged = "urn:pulumi:dev::p::my:index:Group$my:index:Group$t:index:Thing::c";
    const merge: Migration = ([root, , b]) => ({
      state: [root, { ...b, urn: merged, parent: level }, { urn: level, type: "my:index:Group", parent: GROUP }],
      successors: { [inside("a")]: merged, [inside("b")]: merged },
    });
    const one: Source = async (p) => {
      const { urn: parent } = await p.group("level", { parent: (await p.group("g", migrating(p, merge))).urn });
      await p.dependent("user", await p.declare("c", inputs, { parent }));
    };
    expect(await stack.up(one)).toMatchObject({ code: undefined, steps: [] });
    expect(stack.cloud.ids).toEqual(["a-1", "user-1"]);
  });

  test("finds the entries through an alias, also for a remote component", async () => {
    const stack = await deployed(program("a"));
    const aliases = [{ alias: { $case: "urn" as const, value: GROUP } }];
    let running: Program;
    const handlers = () => ({
      async construct({ name }: { name: string }) {
        const { urn } = await running.group(name, { aliases });
        await running.declare("b", { size: 1, token: secret("hunter2-token") }, { parent: urn });
        return { urn };
      },
    });
    const source: Source = (p) =>
      (running = p).group("h", { remote: true, aliases, ...migrating(p, rename("a", "b")) });
    expect((await stack.up(source, { handlers })).mutations).toEqual(["Delete user-1"]);
  });

  test("rewrites a reference to the resource in a value", async () => {
    const reference = (urn: string) => ({ [SIGNATURE_KEY]: SIGNATURES.reference, urn, id: "a-1" });
    const stack = await deployed(async (p) => {
      await program("a")(p);
      await p.group("other", {}, { of: reference(inside("a")) });
    });
    await stack.up(async (p) => {
      await p.group("g", migrating(p, rename("a", "b")));
      throw new Error("stop");
    });
    expect(stack.entries("other")[0]?.inputs?.of).toMatchObject({ urn: inside("b"), id: "a-1" });
  });

  test("cannot make a secret plain, nor show one in its error", async () => {
    const stack = await deployed(program("a"));
    const copy: Migration = ([root, a]) => ({
      state: [{ ...root, outputs: { url: `https://${JSON.parse(a!.inputs.token.plaintext)}@host` } }, a],
    });
    await stack.up(async (p) => {
      await p.group("g", migrating(p, copy));
      throw new Error("stop");
    });
    expect(stack.entries("g")[0]?.outputs?.url).toMatchObject({ [SIGNATURE_KEY]: SIGNATURES.secret });
    const { events, code } = await stack.up(program("a", (all) => Promise.reject(new Error(JSON.stringify(all[1])))));
    expect(code).toBe("STATE_MIGRATION_FAILED");
    expect(JSON.stringify(events)).not.toContain("hunter2");
  });
});

test.each<[string, (entry: Entry) => Entry]>([
  ["unwraps a secret map", ({ outputs }) => ({ outputs: { login: JSON.parse(outputs.login.plaintext) } })],
  ["unwraps a secret flag", () => ({ outputs: { flag: true } })],
  ["moves a member of a secret map", () => ({ outputs: { password: "hunter2-inner" } })],
  ["makes a secret the trigger", () => ({ replacementTrigger: "hunter2-inner" })],
])("a secret output stays one where a state migration %s", async (_, change) => {
  const properties = { login: secret({ password: "hunter2-inner" }), flag: secret(true) };
  const stack = await deployed((p) => p.declare("a"), {
    handlers: () => ({ create: () => ({ id: "a-1", properties }) }),
  });
  const migration: Migration = ([a]) => ({ state: [{ ...a, ...change(a!), importID: "migrated" }] });
  await stack.up((p) => p.declare("a", { invalid: true }, migrating(p, migration)));
  const [{ importID, outputs, replacementTrigger } = {}] = stack.entries("a") as Entry[];
  expect(importID).toBe("migrated");
  for (const value of [...Object.values(outputs), ...(replacementTrigger ? [replacementTrigger] : [])])
    expect(value).toMatchObject({ [SIGNATURE_KEY]: SIGNATURES.secret });
});

describe("beside a delete-before-replace", () => {
  const source =
    (key: string, child: string, together = false, ...migrations: Migration[]): Source =>
    async (p) => {
      const base = p.declare("base", { key, deleteFirst: true });
      if (!together) await base;
      const { urn: parent } = await p.group("g", migrating(p, ...migrations));
      await p.dependent(child, await base, { parent });
    };
  const expected = ["Delete a-1", "Delete base-1", "Create base", "Create b"];

  test("an object that is deleted already is created under its new name", async () => {
    const stack = await deployed(source("1", "a"));
    expect(await stack.up(source("2", "b", false, rename("a", "b")))).toMatchObject({ mutations: expected, gone: [] });
  });

  test("a migration whose entries were deleted while it ran runs again", async () => {
    const stack = await deployed(source("1", "a"));
    const [called, deleted] = [gate(), gate()];
    let calls = 0;
    const slow: Migration = async (entries) => (calls++, called.open(), await deleted, rename("a", "b")(entries));
    const faults = { "Delete a": () => called, "Delete base": () => deleted.open() };
    expect((await stack.up(source("2", "b", true, slow), { faults })).mutations).toEqual(expected);
    expect(calls).toBe(2);
  });

  test("a replacement that begins afterwards deletes the migrated entry first", async () => {
    const stack = await deployed(source("1", "a"));
    const { mutations } = await stack.up(async (p) => {
      const { urn: parent } = await p.group("g", migrating(p, rename("a", "b")));
      await p.dependent("b", await p.declare("base", { key: "2", deleteFirst: true }), { parent });
    });
    expect(mutations).toEqual(expected);
  });
});

describe("a bad state migration is refused, and changes nothing", () => {
  const whole =
    (...migrations: Migration[]): Source =>
    async (p) => {
      const { urn: parent } = await p.group("g", migrating(p, ...migrations));
      const own = await p.declare("p", {}, { type: "pulumi:providers:t", parent });
      const a = await p.declare(
        "a",
        { token: secret("hunter2-token") },
        { parent, protect: true, retainOnDelete: true },
      );
      await p.declare("b", {}, { parent, provider: `${own.urn}::${own.id}` });
      await p.dependent("user", a);
    };
  const edit =
    (name: string, fields: JsonObject, successor?: string): Migration =>
    (entries) => ({
      state: entries.map((entry) => (entry.urn.endsWith(`::${name}`) ? { ...entry, ...fields } : entry)),
      successors: successor ? { [inside(name)]: successor } : {},
    });
  const add =
    (fields: JsonObject): Migration =>
    (entries) => ({ state: [...entries, { ...entries.at(-1), urn: inside("c"), ...fields }] });
  const dropB =
    (successors: Record<string, string>): Migration =>
    (entries) => ({ state: entries.slice(0, -1), successors });
  const stack = new Stack();
  beforeAll(() => stack.up(whole()));
  const byUrn = () => Object.fromEntries(stack.state.resources!.map((entry) => [entry.urn, entry]));

  test.each<[string, Migration]>([
    ["failed: boom", () => Promise.reject(new Error("boom"))],
    ["as a list of entries", () => ({ state: { a: 1 } })],
    ["neither keeps", () => ({ state: [] })],
    ["neither keeps", dropB({})],
    ["which it does not return", dropB({ [inside("b")]: inside("c") })],
    ["into a component", dropB({ [inside("b")]: GROUP })],
    ["changes `id`", dropB({ [inside("b")]: inside("a") })],
    ["both keeps", edit("b", {}, inside("a"))],
    ["which it was not given", (state) => ({ state, successors: { [urnOf("user")]: inside("a") } })],
    ["twice", add({ urn: inside("b") })],
    ["changes `id`", edit("b", { id: "other" })],
    ["changes `provider`", edit("b", { provider: null })],
    ["changes `external`", edit("b", { external: true })],
    ["changes `pendingReplacement`", edit("b", { pendingReplacement: true })],
    ["changes `taint`", edit("b", { taint: true })],
    ["as a replaced entry", edit("b", { delete: true })],
    ["drops `protect`", edit("a", { protect: false })],
    ["drops `retainOnDelete`", edit("a", { retainOnDelete: false })],
    ["drops `protect`", (all) => add({ ...all[2], urn: inside("c"), protect: false })(all)],
    ["none of its entries had", add({ id: "somebody-else's" })],
    ["only a resource with an object has", edit("g", { id: "x" })],
    ["changes the provider", edit("p", { inputs: { region: "west" } })],
    ["changes the provider", (all) => add({ ...all[1], urn: `${all[1]!.urn}2` })(all)],
    ["changes the parent", edit("g", { parent: null })],
    ["not a descendant", edit("b", { urn: urnOf("c"), parent: ROOT }, urnOf("c"))],
    ["under its parent would be", edit("b", { urn: urnOf("c") }, urnOf("c"))],
    ["which its URN does not have", edit("b", { type: "t:index:Named" })],
    ["malformed `dependencies`", edit("b", { dependencies: "a" })],
    ["without a `urn`", (entries) => ({ state: [...entries, 7] })],
    ["cannot be read", edit("b", { inputs: { v: { [SIGNATURE_KEY]: SIGNATURES.secret } } })],
    ["with an unknown value", edit("b", { outputs: { v: UNKNOWN } })],
    ["a secret into `initErrors`", edit("b", { initErrors: ["hunter2-token is denied"] })],
    ["a secret into `backup`", edit("g", { backup: { token: "hunter2-token" } })],
    ["is missing", edit("b", { dependencies: [urnOf("nobody")] })],
    ["comes after it", edit("a", { dependencies: [urnOf("user")] })],
  ])("%s (%#)", async (message, migration) => {
    const before = byUrn();
    for (const dryRun of [true, false]) {
      const result = await stack.up(whole(migration), { dryRun });
      expect(result).toMatchObject({ code: "STATE_MIGRATION_FAILED", mutations: [] });
      expect(result.message).toContain(message);
    }
    expect(byUrn()).toEqual(before);
  });

  const next = program("b", rename("a", "b"));
  const inGroup = async (p: Program, name: string, inputs: JsonObject): Promise<Resource> =>
    p.declare(name, inputs, { parent: (await p.group("g")).urn });

  test.each<[string, (stack: Stack) => Promise<{ message?: string }>]>([
    ["a partial update", (own) => own.up(next, { targets: [GROUP] })],
    [
      "still to be deleted",
      async (own) => (
        await own.up((p) => inGroup(p, "a", { key: 2 }), { faults: { "Delete a": refuse } }),
        own.up(next)
      ),
    ],
    [
      "is in doubt",
      async (own) => (await own.up((p) => inGroup(p, "c", {}), { faults: { "Create c": dieAfter } }), own.up(next)),
    ],
    [
      "has claimed already",
      (own) =>
        own.up(async (p) => {
          const aliases = [{ alias: { $case: "urn" as const, value: inside("a") } }];
          await p.declare("z", { size: 1, token: secret("hunter2-token") }, { aliases });
          await p.group(
            "g",
            migrating(p, ([root]) => ({ state: [{ ...root, outputs: { v: 2 } }] })),
          );
        }),
    ],
  ])("one that has to wait: %s", async (message, act) => {
    const own = await deployed(program("a"));
    expect((await act(own)).message).toContain(message);
    expect([own.entries("b"), own.cloud.ids]).toEqual([[], expect.arrayContaining(["a-1"])]);
  });
});
