// The parts of the protocol that only some providers use. e2e/terraform-providers has them on real ones.
import { toWireProperties } from "@purlin/protocol";
import { pack, startFake, unpack } from "./fake-provider.js";
import { cleanUp } from "./harness.js";

afterEach(cleanUp);

const NAMED = { name: "one" };
const LONG = "9007199254740993";

function extend(handlers, method: string, extra: (request, response) => object) {
  const original = handlers[method];
  handlers[method] = (request) => {
    const response = original(request);
    return { ...response, ...extra(request, response) };
  };
}

test.each([5, 6])("an identity comes back whole on protocol %i, and is upgraded by the provider", async (protocol) => {
  const { server, handlers, requests, objects } = await startFake({ protocol, identityVersion: 1n });
  extend(handlers, "applyResourceChange", () => ({ newIdentity: { identityData: pack({ number: LONG }) } }));
  await server.create(NAMED);
  await server.read(NAMED);
  await server.diff(NAMED);
  const sent = [requests.readResource.currentIdentity, requests.planResourceChange.priorIdentity];
  expect(sent.map(({ identityData }) => unpack(identityData))).toEqual([{ number: LONG }, { number: LONG }]);

  const newer = await startFake({ protocol, identityVersion: 2n, objects });
  const older = server.provider;
  server.provider = newer.provider;
  await server.read(NAMED);
  expect(Buffer.from(newer.requests.upgradeResourceIdentity.rawState.json).toString()).toBe(`{"number":${LONG}}`);
  expect(server.plain.__terraform).toMatchObject({ identity: '{"number":2}', identitySchemaVersion: 2 });
  server.provider = older;
  await expect(server.diff(NAMED)).rejects.toThrow("its identity is from a newer version");
});

test("a replacement for an unchanged write-only value counts only if the provider insists", async () => {
  const { server, handlers } = await startFake();
  const inputs = { ...NAMED, oneTime: "a" };
  const diff = (oneTime: string) => server.diff({ ...NAMED, oneTime }, { oldInputs: toWireProperties(inputs) });
  await server.create(inputs);
  let insists = false;
  const path = { steps: [{ selector: { $case: "attributeName", value: "one_time" } }] };
  extend(handlers, "planResourceChange", ({ proposedNewState }) => ({
    requiresReplace: insists || unpack(proposedNewState).one_time ? [path] : [],
  }));
  expect([await diff("a"), await diff("b")]).toEqual([{}, { oneTime: "UPDATE_REPLACE" }]);
  insists = true;
  expect(await diff("a")).toEqual({ oneTime: "UPDATE_REPLACE" });
});

test("what a legacy provider plans at an ignored path is undone, and nothing else", async () => {
  const { server, handlers } = await startFake();
  const inputs = { ...NAMED, tags: { kept: "a", other: "a" }, bootDisk: { diskKind: "ssd", sizeGb: 1 } };
  await server.create(inputs);
  const rewritten = { tags: { other: "b", added: "b" }, boot_disk: [{ disk_kind: "SSD", size_gb: 2 }] };
  extend(handlers, "planResourceChange", (_, { plannedState }) => ({
    legacyTypeSystem: true,
    plannedState: pack({ ...unpack(plannedState), ...rewritten }),
  }));
  const ignoreChanges = ["tags.kept", "tags.added", "bootDisk.diskKind"];
  expect(await server.diff(inputs, { ignoreChanges })).toEqual({ "tags.other": "UPDATE", "bootDisk.sizeGb": "UPDATE" });
  expect(await server.diff(inputs, { ignoreChanges: ["*"] })).toEqual({});
});

test("a deferred answer is an error, and never means that an object is gone or unchanged", async () => {
  const { server, handlers, provider } = await startFake();
  await server.create(NAMED);
  handlers.readResource = () => ({ newState: pack(null), deferred: {} });
  for (const method of ["planResourceChange", "readDataSource"]) extend(handlers, method, () => ({ deferred: {} }));
  await expect(server.read(NAMED)).rejects.toThrow("has deferred");
  await expect(server.diff(NAMED)).rejects.toThrow("has deferred");
  await expect(provider.invoke({ tok: "cloud:index/getImage:getImage", args: { osName: "a" } })).rejects.toThrow(
    "has deferred",
  );
});
