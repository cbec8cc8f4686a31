// What the plugin offers besides resources: its parameters, settings, functions, schema and mapping.
import { type PropertyMap, Secret, Unknown } from "@purlin/model";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import { checkPackage, parseSchema } from "@purlin/schema";
import { identityOf, readParameters } from "../src/parameters.js";
import { startFake, unpack } from "./fake-provider.js";
import { cleanUp } from "./harness.js";

let fake: Awaited<ReturnType<typeof startFake>>;

beforeAll(async () => void (fake = await startFake({ config: { version: "1.2.3", labels: '{"team":"red"}' } })));
afterAll(cleanUp);

async function invoke(name: string, args: PropertyMap) {
  const reply = await fake.provider.invoke({ tok: `cloud:index/${name}:${name}`, args: toWireProperties(args) });
  return reply.failures.length > 0 ? reply.failures : fromWireProperties(reply.return);
}

test("settings that come as JSON text are decoded, and sensitive ones become secrets", async () => {
  expect(unpack(fake.requests.configureProvider.config)).toEqual({ labels: { team: "red" }, token: null });
  const { inputs } = await fake.provider.checkConfig({ news: { token: "hunter2", labels: "{}" } });
  expect(fromWireProperties(inputs)).toEqual({ token: expect.any(Secret), labels: "{}" });
  const { failures } = await fake.provider.checkConfig({ news: { labels: "red" } });
  expect(failures).toEqual([{ property: "labels", reason: "it has to be a map" }]);
});

test("a data source is read once its arguments are known", async () => {
  expect(await invoke("getImage", {})).toEqual([{ property: "osName", reason: "it is required" }]);
  expect([await invoke("getImage", { osName: new Unknown() }), fake.requests.readDataSource]).toEqual([{}, undefined]);
  expect(await invoke("getImage", { osName: new Secret("x") })).toEqual({
    osName: expect.any(Secret),
    imageId: "image-1",
  });
});

test("a function takes its variadic arguments as a list, and keeps a secret", async () => {
  expect(await invoke("joinWords", { separator: "+", words: ["a", "b"] })).toEqual({ result: "a+b" });
  expect(await invoke("joinWords", { separator: "+", words: [new Secret("a")] })).toEqual({
    result: expect.any(Secret),
  });
  await expect(invoke("joinWords", { separator: "+" })).rejects.toThrow("No words");
  await expect(invoke("other", {})).rejects.toMatchObject({ code: "UNKNOWN_TYPE" });
});

test("the schema is valid, and says what can be set, what is always there and what is secret", async () => {
  const { schema } = await fake.provider.getSchema({});
  expect(await checkPackage(await parseSchema(schema, "cloud"), async () => undefined)).toEqual([]);
  const { resources, functions } = JSON.parse(schema);
  const server = resources["cloud:index/server:Server"];
  expect(server).toMatchObject({
    requiredInputs: ["name"],
    required: ["name", "namePrefix", "serial", "tagsAll"],
    inputProperties: {
      bootDisk: { $ref: "#/types/cloud:index/serverBootDisk:ServerBootDisk" },
      openPort: { type: "array" },
      password: { secret: true },
      oneTime: { secret: true },
    },
  });
  expect([server.inputProperties.serial, server.properties.oneTime]).toEqual([undefined, undefined]);
  expect(Object.keys(functions)).toEqual(["cloud:index/getImage:getImage", "cloud:index/joinWords:joinWords"]);
});

test("the mapping gives converters both names of everything", async () => {
  const { data } = await fake.provider.getMapping({ key: "terraform" });
  expect(JSON.parse(Buffer.from(data).toString())).toMatchObject({
    package: { name: "cloud", parameters: ["./terraform-provider-cloud_v1.2.3", "1.2.3"] },
    provider: { resources: { cloud_server: { open_port: { type: 7, block: true }, password: { sensitive: true } } } },
    resources: {
      cloud_server: {
        tok: "cloud:index/server:Server",
        fields: {
          boot_disk: { name: "bootDisk", maxItemsOne: true, element: { fields: { size_gb: { name: "sizeGb" } } } },
        },
      },
    },
    functions: { join_words: { parameters: ["separator"], variadic: "words" } },
  });
  expect((await fake.provider.getMapping({ key: "helm" })).data).toHaveLength(0);
});

test("the parameter is read back as it was written, and in the format of Pulumi's plugin", () => {
  const read = (value: Buffer | string) =>
    readParameters({ parameters: { $case: "value", value: { name: "", version: "", value: Buffer.from(value) } } });
  const pinned = { source: "example.com/team/a", version: "1.0.0", checksums: { "linux-amd64": "ab" } };
  const { parameter } = identityOf({ ...pinned, name: "a", command: "" });
  expect(read(Buffer.from(parameter, "base64"))).toEqual({ ...pinned, isExplicit: false });
  expect(read('{"remote": {"url": "team/a", "version": "2.0.0"}}')).toMatchObject({
    source: "team/a",
    version: "2.0.0",
  });
  expect(() => read('{"format": 2}')).toThrow("a newer @purlin/provider-terraform");
  expect(() => read("{")).toThrow("names no provider");
});
