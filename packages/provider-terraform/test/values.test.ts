import { Nesting } from "@purlin/protocol/terraform/messages";
import { Attribute } from "@purlin/protocol/terraform/tfplugin6";
import fc from "fast-check";
import { proposeState } from "../src/resources/propose.js";
import { findStored } from "../src/resources/stored.js";
import { typeOfBlock } from "../src/schema/blocks.js";
import { Catalog } from "../src/schema/catalog.js";
import { toConfiguration } from "../src/values/configuration.js";
import { toProperties } from "../src/values/properties.js";
import { numberFrom, toJsonText } from "../src/values/value.js";
import { decodeValue, encodeValue } from "../src/values/wire.js";

const attribute = (name: string, type: unknown, rest: object = { optional: true }) =>
  Attribute.fromPartial({ name, type: Buffer.from(JSON.stringify(type)), ...rest });

test("any JSON goes through a dynamic attribute unchanged, in both of the protocol's forms", () => {
  const type = typeOfBlock({ attributes: [attribute("any", "dynamic")] }, "resource");
  const property = fc.property(fc.jsonValue(), (generated) => {
    const inputs = JSON.parse(JSON.stringify({ any: [generated] }));
    const { config } = toConfiguration(type, inputs);
    const asJson = { msgpack: new Uint8Array(), json: Buffer.from(toJsonText(type, config)) };
    for (const wire of [encodeValue(type, config), asJson])
      expect(toProperties(type, decodeValue(type, wire))).toEqual(inputs);
  });
  fc.assert(property, { seed: 1, numRuns: 200, examples: [[JSON.parse('{"__proto__": 1e300, "a": 4294967296}')]] });
});

test.each([
  ["0.1", 0.1],
  ["0.00000001", 1e-8],
  ["1200", 1200],
  ["+007", 7],
  ["9007199254740993", "9007199254740993"],
  ["-00.12345678901234567890123", "-0.12345678901234567890123"],
  ["1e999", "1e999"],
])("the number %s is kept as %p", (text, kept) => {
  expect(numberFrom(text)).toBe(kept);
});

test("names that clash, or that the engine uses, give way", () => {
  const attributes = ["a1", "a_1", "id", "urn", "version"].map((name) => attribute(name, "string", { required: true }));
  const names = (owner: "resource" | "provider" | "dataSource") =>
    typeOfBlock({ attributes }, owner).fields.map(({ property }) => property);
  expect(names("resource")).toEqual(["a1", "a_1", "resourceId", "resourceUrn", "version"]);
  expect(names("provider")).toEqual(["a1", "a_1", "providerId", "providerUrn", "providerVersion"]);
  expect(names("dataSource")).toEqual(["a1", "a_1", "id", "urn", "version"]);

  const schemas = (...keys: string[]) =>
    Object.fromEntries(keys.map((key) => [key, { version: 0n, block: undefined }]));
  const catalog = new Catalog("google-beta", {
    provider: undefined,
    resourceSchemas: schemas("google_disk", "google_provider", "google_3d"),
    dataSourceSchemas: schemas("google_disk", "google"),
    functions: {},
  });
  expect([...catalog.resources.values(), ...catalog.dataSources.values()].map(({ title }) => title)).toEqual([
    "Google3d",
    "Disk",
    "GoogleProvider",
    "getGoogle",
    "getDisk",
  ]);
});

test("a data source may be asked for by its id", () => {
  const attributes = [attribute("id", "string", { optional: true, computed: true })];
  expect(toConfiguration(typeOfBlock({ attributes }, "dataSource"), { id: "x" }).failures).toEqual([]);
  expect(toConfiguration(typeOfBlock({ attributes }, "resource"), { id: "x" }).failures).toHaveLength(1);
});

test("an item of a set keeps what was computed for it, wherever it stands", () => {
  const attributes = [attribute("port", "number"), attribute("serial", "string", { computed: true })];
  const rules = Attribute.fromPartial({
    name: "rules",
    optional: true,
    nestedType: { attributes, nesting: Nesting.SET },
  });
  const type = typeOfBlock({ attributes: [rules] }, "resource");
  const prior = { rules: [1, 2].map((port) => ({ port, serial: `s${port}` })) };
  expect(proposeState(type, prior, toConfiguration(type, { rules: [{ port: 3 }, { port: 1 }] }).config)).toEqual({
    rules: [
      { port: 3, serial: null },
      { port: 1, serial: "s1" },
    ],
  });
});

test("a stored state of a newer format, or a damaged one, is refused", () => {
  expect(() => findStored({ __terraform: { version: 2 } })).toThrow("format 2");
  expect(() => findStored({ __terraform: { version: 1, attributes: {} } })).toThrow("is damaged");
});
