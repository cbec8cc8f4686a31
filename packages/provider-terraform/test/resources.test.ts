import { revealSecrets, Secret, Unknown } from "@purlin/model";
import { fromWireProperties, RpcError, StatusCode, toWireProperties } from "@purlin/protocol";
import { DiffResponse_DiffChanges, ErrorResourceInitFailed } from "@purlin/protocol/pulumi/provider";
import { diagnostic, pack, startFake, UNKNOWN, unpack } from "./fake-provider.js";
import { cleanUp } from "./harness.js";

afterEach(cleanUp);

const NAMED = { name: "one" };
const INPUTS = {
  name: "one",
  weight: 2,
  tags: { cost_center: "red" },
  zones: ["a", "b"],
  bootDisk: { diskKind: "ssd", sizeGb: 10 },
  openPort: [{ portNumber: 80 }, { portNumber: 443 }],
};

test.each([5, 6])("an object goes through its whole life on protocol %i", async (protocol) => {
  const { server, objects, requests } = await startFake({ protocol });
  expect(await server.failures(INPUTS)).toEqual({});
  await server.create({ ...INPUTS, zones: ["b", "a", "b"] });
  expect(objects.get("one")).toMatchObject({ boot_disk: [{ disk_kind: "ssd", size_gb: 10 }], zones: ["b", "a"] });
  expect([server.id, server.plain]).toMatchObject(["one", { ...INPUTS, tagsAll: INPUTS.tags }]);
  expect(await server.read(INPUTS)).toEqual(INPUTS);
  await server.update({ ...INPUTS, weight: 3 });
  expect(objects.get("one").weight).toBe(3);
  await server.delete();
  expect(objects.size).toBe(0);
  expect(Buffer.from(requests.applyResourceChange.plannedPrivate).toString()).toBe("++");
});

test("an attribute that is not set is null among the outputs, so that a preview does not take it for unknown", async () => {
  const { server } = await startFake();
  await server.create(NAMED);
  expect(server.plain).toMatchObject({ weight: null, bootDisk: null });
});

test("the provider's plan decides between no change, an update and a replacement", async () => {
  const { server } = await startFake();
  await server.create(INPUTS);
  for (const [change, expected] of [
    [{}, {}],
    [
      { weight: null, password: "hunter2" },
      { weight: "DELETE", password: "ADD" },
    ],
    [{ tags: { cost_center: "blue" } }, { "tags.cost_center": "UPDATE" }],
    [{ openPort: [{ portNumber: 22 }] }, { openPort: "UPDATE" }],
    [{ bootDisk: { diskKind: "ssd", sizeGb: 20 } }, { "bootDisk.sizeGb": "UPDATE" }],
    [{ bootDisk: { diskKind: "tape", sizeGb: 10 } }, { "bootDisk.diskKind": "UPDATE_REPLACE" }],
    [{ bootDisk: null }, { bootDisk: "DELETE_REPLACE" }],
    [{ name: new Unknown() }, { name: "UPDATE_REPLACE" }],
  ])
    expect(await server.diff({ ...INPUTS, ...change })).toEqual(expected);
  await expect(server.update({ ...INPUTS, name: "two" })).rejects.toThrow("plans a replacement, because of name");
});

test("a preview plans and does not apply", async () => {
  const { server, requests } = await startFake();
  await server.create({ name: "one", zones: [new Unknown()] }, { preview: true });
  expect(server.outputs).toMatchObject({ name: "one", zones: [expect.any(Unknown)], serial: expect.any(Unknown) });
  expect(requests.applyResourceChange).toBeUndefined();
});

test("an integer that a double cannot hold keeps its digits, as an input and as an output", async () => {
  const { server } = await startFake();
  await server.create({ name: "one", weight: "0.12345678901234567890123" });
  expect(server.plain).toMatchObject({ serial: "9007199254740993", weight: 0.12345678901234568 });
  await server.create({ name: "one", weight: "9007199254740993" });
  expect(await server.diff({ name: "one", weight: "9007199254740993" })).toEqual({});
  expect(await server.diff({ name: "one", weight: "9007199254740992" })).toEqual({ weight: "UPDATE" });
  expect(await server.diff(NAMED, { ignoreChanges: ["weight"] })).toEqual({});
});

test("a secret stays one under any name, and its keys stay out of a diff", async () => {
  const { server } = await startFake();
  const tags = { open: "plain", pin: new Secret("42"), word: new Secret("sesame"), hidden: "sesame" };
  await server.create({ name: "one", tags, password: "hunter2" });
  const secret = expect.any(Secret);
  expect(server.outputs).toMatchObject({ name: "one", password: secret, __terraform: { attributes: secret } });
  expect(server.outputs.tagsAll).toEqual({ open: "plain", pin: secret, word: secret, hidden: secret });
  expect(await server.diff({ name: "one", password: "hunter2", tags: new Secret({ other: "a" }) })).toEqual({
    tags: "UPDATE",
  });
});

test("a write-only attribute reaches the provider, is a secret input, and is no output", async () => {
  const { provider, server, requests } = await startFake();
  const inputs = { name: "one", oneTime: "only once" };
  const checked = await provider.check({ urn: server.urn, news: inputs });
  expect(fromWireProperties(checked.inputs)).toEqual({ name: "one", oneTime: expect.any(Secret) });
  await server.create(inputs);
  expect(unpack(requests.applyResourceChange.config).one_time).toBe("only once");
  expect(JSON.stringify(server.plain)).not.toContain("only once");
});

test("bad inputs are named by their property paths, and never quoted", async () => {
  const { server, printed } = await startFake();
  const bad = { weight: "hunter2", serial: 1, boot_disk: {}, openPort: [{}], zones: "a", tags: { a: [] } };
  expect(await server.failures(bad)).toEqual({
    name: "it is required",
    weight: "it has to be a number",
    serial: "the provider computes it, and it cannot be set",
    boot_disk: "there is no such property. Write bootDisk",
    "openPort[0].portNumber": "it is required",
    zones: "it has to be a list",
    "tags.a": "it has to be a string",
  });
  const ports = [1, 2, 3].map((portNumber) => ({ portNumber }));
  expect(await server.failures({ ...NAMED, openPort: ports })).toEqual({ openPort: "it takes at most 2 items" });
  expect(await server.failures({ ...NAMED, openPort: [null] })).toEqual({ openPort: "none of its items can be null" });
  const withDisk = (diskKind: string) => server.failures({ ...NAMED, bootDisk: { diskKind } });
  expect(await withDisk("floppy")).toEqual({ "bootDisk.diskKind": "Unknown kind of disk" });
  expect([await withDisk("tape"), await withDisk("tape")]).toEqual([{}, {}]);
  expect(printed).toEqual(["warning: bootDisk.diskKind: Tapes are slow\n"]);
});

describe("a read", () => {
  test("finds drift and loss, and ignoreChanges keeps what the object has", async () => {
    const { server, objects } = await startFake();
    await server.create(NAMED);
    Object.assign(objects.get("one"), { weight: 7, name_prefix: "computed" });
    expect(await server.read(NAMED)).toEqual({ name: "one", weight: 7 });
    expect(await server.diff(NAMED)).toEqual({ weight: "DELETE" });
    await server.update({ name: "one", zones: ["a"] }, { ignoreChanges: ["weight"] });
    expect(objects.get("one")).toMatchObject({ weight: 7, zones: ["a"] });
    objects.clear();
    await server.read(NAMED);
    expect(server.id).toBe("");
  });

  test("imports by ID, and leaves out one of two inputs that conflict", async () => {
    const { server } = await startFake({ objects: new Map([["one", { id: "one", name: "one", name_prefix: "o" }]]) });
    server.id = "one";
    expect(await server.read()).toEqual(NAMED);
  });

  test("adopts an instance of a state file, with its sensitive paths and its taint, and needs no importer", async () => {
    const state = { id: "one", name: "one", tags: { open: "plain", closed: "x" } };
    const { provider, server, requests } = await startFake({ objects: new Map([["one", state]]) });
    const path = [
      { type: "get_attr", value: "tags" },
      { type: "index", value: { value: "closed", type: "string" } },
    ];
    const stored = { version: 1, attributes: JSON.stringify(state), sensitiveAttributes: [path], tainted: true };
    const inputs = await server.read({ __terraform: stored });
    expect(inputs).toEqual({ name: "one", tags: { open: "plain", closed: expect.any(Secret) } });
    expect([server.id, server.outputs.tags, requests.importResourceState]).toEqual(["one", inputs.tags, undefined]);
    const diff = await provider.diff({ urn: server.urn, olds: server.wire, news: toWireProperties(inputs) });
    expect(diff).toMatchObject({ replaces: ["id"], deleteBeforeReplace: true });
  });
});

test("a newer schema updates the outputs without an apply, and an older one is refused", async () => {
  const { provider, server } = await startFake();
  await server.create(NAMED);
  const newer = await startFake({ schemaVersion: 2n });
  server.provider = newer.provider;
  const { changes } = await newer.provider.diff({ urn: server.urn, olds: server.wire, news: NAMED });
  expect([changes, newer.requests.upgradeResourceState.version]).toEqual([DiffResponse_DiffChanges.DIFF_SOME, 1n]);
  await server.update(NAMED);
  expect([await server.diff(NAMED), newer.requests.applyResourceChange]).toEqual([{}, undefined]);
  server.provider = provider;
  await expect(server.delete()).rejects.toMatchObject({ code: "STATE_TOO_NEW" });
});

test("customTimeouts go into the timeouts block, and a call without a setting there is cancelled", async () => {
  const { server, handlers, requests } = await startFake();
  await server.create(NAMED, { timeout: 90 });
  expect(unpack(requests.applyResourceChange.config).timeouts).toEqual({ create: "90s", delete: null });
  expect(await server.diff(NAMED)).toEqual({});
  await server.delete({ timeout: 7 });
  expect(unpack(requests.applyResourceChange.priorState).timeouts).toEqual({ create: null, delete: "7s" });
  handlers.applyResourceChange = () => new Promise(() => undefined);
  await expect(server.update({ name: "one", weight: 1 }, { timeout: 0.01 })).rejects.toMatchObject({
    status: StatusCode.unavailable,
    message: "the update took longer than its time-out of 0.01 s",
  });
});

describe("a provider that fails", () => {
  const diagnostics = [diagnostic("ERROR", "It never became ready")];

  test("half-way through a create has its object recorded as tainted", async () => {
    const { server, handlers } = await startFake();
    handlers.applyResourceChange = () => ({ newState: pack({ id: "one", serial: UNKNOWN }), diagnostics });
    const error = await server.create(NAMED).catch((thrown) => thrown);
    const failure = ErrorResourceInitFailed.decode(error.detail("pulumirpc.ErrorResourceInitFailed"));
    expect(failure).toMatchObject({ id: "one", reasons: ["It never became ready"] });
    expect(revealSecrets(fromWireProperties(failure.properties))).toMatchObject({ __terraform: { tainted: true } });
  });

  test.each([
    ["create", "an error", { diagnostics }, { code: "PROVIDER_ERROR", message: "It never became ready" }],
    ["create", "nothing", {}, { status: StatusCode.unavailable }],
    ["create", "a value of the wrong type", { newState: pack({ id: 1 }) }, { status: StatusCode.unavailable }],
    ["delete", "an error", { diagnostics }, { code: "PROVIDER_ERROR" }],
    ["delete", "a state", { newState: pack({ id: "one" }) }, { code: "PROVIDER_BAD_REPLY" }],
  ])("a %s with %s is a failure, or is in doubt", async (operation, _, reply, expected) => {
    const { server, handlers } = await startFake();
    await server.create(NAMED);
    handlers.applyResourceChange = () => reply;
    await expect(operation === "create" ? server.create(NAMED) : server.delete()).rejects.toMatchObject(expected);
  });

  test("to plan an object does not get to delete it", async () => {
    const { server, handlers, objects } = await startFake();
    await server.create(NAMED);
    handlers.planResourceChange = () => ({ plannedState: pack(null) });
    await expect(server.update({ name: "one", weight: 1 })).rejects.toMatchObject({ code: "PROVIDER_BAD_REPLY" });
    expect(objects.size).toBe(1);
  });

  test("by crashing leaves the create in doubt, with the start of its crash report", async () => {
    const { server, handlers, crash } = await startFake();
    const message = 'the Terraform provider "cloud" exited with code 2:\npanic: on fire';
    const lostConnection = () => Promise.reject(new RpcError(StatusCode.unavailable, "connection dropped"));
    handlers.applyResourceChange = () => (crash(), lostConnection());
    await expect(server.create(NAMED)).rejects.toMatchObject({ status: StatusCode.unavailable, message });
    handlers.validateResourceConfig = lostConnection;
    await expect(server.failures(NAMED)).rejects.toMatchObject({ code: "PROVIDER_DIED", message });
  });
});
