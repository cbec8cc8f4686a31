import {
  Archive,
  Asset,
  ByteString,
  OutputValue,
  ResourceReference,
  Secret,
  stackUrn,
  Unknown,
  UNKNOWN_SENTINELS,
  valuesEqual,
} from "@purlin/model";
import { CheckRequest } from "../src/generated/pulumi/provider.js";
import { fromWireProperties, toWireProperties } from "../src/index.js";

const urn = stackUrn("p", "s");
const values = {
  ...JSON.parse('{"__proto__": {"kept": 1}}'),
  secret: new Secret([NaN, null]),
  unknown: new Unknown("array"),
  archive: new Archive({ assets: { a: new Asset({ text: "x" }, "1") } }, "2"),
  reference: new ResourceReference(urn, "id"),
  output: new OutputValue("v", true, [urn]),
  deep: Array.from({ length: 200 }).reduce((inner) => ({ inner }), "bottom"),
};

test("every kind of value survives the wire", () => {
  const sent = { ...values, bytes: new ByteString("/w==") };
  const { news } = CheckRequest.decode(
    CheckRequest.encode(CheckRequest.fromPartial({ news: toWireProperties(sent) })).finish(),
  );
  expect(valuesEqual(fromWireProperties(news), sent)).toBe(true);
  expect(Object.keys(news!)).toContain("__proto__");
});

test("values are lowered for a peer that knows less, and bytes are refused", () => {
  const plain = { secrets: false, references: false, outputs: false, byteStrings: false, unknowns: true };
  expect(toWireProperties(values, plain)).toMatchObject({
    secret: [NaN, null],
    unknown: UNKNOWN_SENTINELS.array,
    reference: "id",
    output: "v",
  });
  expect(() => toWireProperties({ bytes: new ByteString("/w==") }, plain)).toThrow("not valid UTF-8");
});
