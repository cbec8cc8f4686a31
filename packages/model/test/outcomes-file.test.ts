import { decodeOutcomes } from "../src/index.js";

/** Version 1. It never changes: a new format gets a new sample. */
const STORED = Buffer.from(
  [
    "eyJwdXJsaW5PdXRjb21lcyI6MSwiZW5jcnlwdGVkS2V5Ijoid3JhcHBlZCIsInNlY3JldHNQcm92aWRlciI6eyJ0eXBlIjoic2VydmljZSJ9LC",
    "Jub25jZSI6IjdlaDJSNXhNS1E0c1ZOaVoiLCJ0YWciOiJjYURYT3FuTXFRWWxINjRaMlQzc2lRPT0ifQo7el7RRF3p93mvS6KID1pPIi6m25g6",
    "H8CfS+KBhqe8KQOwUbTztYnbrunXtWvD7UnLjiCms4GJguLSiLJLWw3Jzni/cUUmAR+aRXmowe3kxHTNjDvts6dAdkKoKPDLrtppkD1te7F3id",
    "IYyaZd7ICoNSmFjLlLB21gXS9gFApOvWo=",
  ].join(""),
  "base64",
);
const keyOf = (byte: number) => async () => Buffer.alloc(32, byte).toString("base64");

test("a file of version 1 opens", async () => {
  expect(await decodeOutcomes(STORED, keyOf(1))).toMatchObject({
    secretsProvider: { type: "service" },
    outcomes: [{ urn: "urn:pulumi:dev::p::t:i:T::a", createdId: "a-1", resources: [{ id: "a-1" }] }],
  });
});

test.each([
  ["cut short", STORED.subarray(0, -1), 1, "STATE_UNREADABLE"],
  ["empty", Buffer.alloc(0), 1, "STATE_UNREADABLE"],
  ["under another key", STORED, 2, "STATE_UNREADABLE"],
  ["of a newer version", Buffer.from('{"purlinOutcomes":2}\n'), 1, "STATE_TOO_NEW"],
])("one that is %s is refused", (_, file, key, code) =>
  expect(decodeOutcomes(file, keyOf(key))).rejects.toMatchObject({ code }),
);
