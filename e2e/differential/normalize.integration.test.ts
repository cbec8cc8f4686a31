import { Secret, toStoredProperties } from "@purlin/model";
import { toWireProperties } from "@purlin/protocol";
import { normalizeCalls, normalizeState } from "./normalize.js";

test.each([
  [
    "state",
    (key) =>
      normalizeState({
        resources: [{ urn: "a", type: "t:i:T", custom: true, inputs: toStoredProperties({ key }) }],
      } as never),
  ],
  ["calls", (key) => normalizeCalls([{ method: "Create", name: "a", inputs: toWireProperties({ key }) }], true)],
])("the comparison of %s tells a secret from another, and from the same value in plain", (_, normalize) => {
  expect(normalize(new Secret("x"))).toEqual(normalize(new Secret("x")));
  for (const other of [new Secret("y"), "x"]) expect(normalize(other)).not.toEqual(normalize(new Secret("x")));
});
