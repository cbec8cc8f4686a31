import { Secret, stackUrn, toStoredValue } from "@purlin/model";
import { diffStates } from "../src/state/diff.js";
import { parseExport } from "../src/state/read.js";

test("a diff says that a secret has changed, and not to what", () => {
  const state = (key: string) => ({
    resources: [
      { urn: stackUrn("p", "s"), type: "t", custom: false, outputs: { key: toStoredValue(new Secret(key)) } },
    ],
  });
  const changes = diffStates(state("first"), state("second"));
  expect(changes).toMatchObject([{ kind: "changed", fields: [{ path: ["outputs", "key"] }] }]);
  expect(JSON.stringify(changes)).not.toMatch(/first|second/);
});

test("a broken export is not quoted in the error", () => {
  expect(() => parseExport('{\n"plaintext": "hush-hush" oops}', "state.json")).toThrow(
    /^state.json:2: this is not valid JSON$/,
  );
});
