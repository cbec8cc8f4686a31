import { SIGNATURE_KEY, SIGNATURES, UNKNOWN_SENTINELS } from "@purlin/model";
import * as display from "../src/index.js";

const urn = "urn:pulumi:dev::p::a:b:C::web";
const step = (fields: object) => ({ op: "update", urn, logical: true, detailedDiff: null, ...fields }) as never;

test("a step's changes are those that its provider names, with what forces a replacement and what is hidden", () => {
  const old = { inputs: { size: 1, zone: "a", key: "x", other: 1 } };
  const next = { inputs: { size: 2, zone: "b", key: "y", other: 2 }, hideDiffs: ["key"] };
  expect(display.changesOfStep(step({ old, new: next, diffs: ["size", "key"], keys: ["zone"] }), false)).toEqual([
    { path: ["size"], before: 1, after: 2, hidden: false },
    { path: ["key"], before: "x", after: "y", hidden: true },
    { path: ["zone"], before: "a", after: "b", hidden: false, remark: " (forces replacement)" },
  ]);
  expect(display.changesOfStep(step({ old, new: next }), false)).toHaveLength(4);
  expect(display.changesOfStep(step({ old, new: null }), false)).toEqual([]);
});

test("a line diff has the changed line with its neighbours, and lays JSON out", () => {
  const script = (line: string) => Array.from({ length: 400 }, (_, at) => (at === 389 ? line : `${at}`)).join("\n");
  expect(display.lineDiffOf({ path: [], before: script("a"), after: script("b") })?.lines).toEqual([
    " 387",
    " 388",
    "-a",
    "+b",
    " 390",
    " 391",
  ]);
  expect(display.lineDiffOf({ path: [], before: '{"a":[1]}', after: '{"a":[2]}' })).toMatchObject({
    format: "JSON",
    lines: expect.arrayContaining(["-    1", "+    2"]),
  });
  expect(display.lineDiffOf({ path: [], before: "a", after: "b" })).toBeUndefined();
  expect(display.lineDiffOf({ path: [], before: "a\n", after: "b\n", hidden: true })).toBeUndefined();
});

test("a cause is told unless the diff says it all", () => {
  const why = { text: "`zone` changed", chain: [{ urn, op: "replace", source: "index.ts:3" }] };
  expect(display.causeOf(step({ op: "replace", why }))).toBe("replaced because `zone` changed (index.ts:3)");
  expect(display.causeOf(step({ why, reason: { kind: "properties" } }))).toBe("");
});

test("steps, names and durations have their words", () => {
  const old = { custom: true, id: "1", type: "a:b:C" };
  expect(display.lookOfStep(step({ op: "delete", old: { ...old, retainOnDelete: true } })).words[2]).toBe("forgot");
  expect(display.isDestructive(step({ op: "delete", old }))).toBe(true);
  expect([display.lookOf("other" as never).mark, display.nameOf(urn), display.duration(61)]).toEqual([
    "?",
    "a:b:C web",
    "1 min 1 s",
  ]);
});

test("a value is one line, with no secret and no control character", () => {
  const secret = { [SIGNATURE_KEY]: SIGNATURES.secret, ciphertext: "v1:hush" };
  const asset = { [SIGNATURE_KEY]: SIGNATURES.asset, path: "a.txt", hash: "0123456789" };
  expect(display.showValue({ "\x1b": [secret, asset, UNKNOWN_SENTINELS.string] })).toBe(
    "{\\x1b: [[secret], asset(a.txt 0123456), [unknown]]}",
  );
  expect(display.printableOutput("\x1b[31mred\x1b[2J\r\n")).toBe("red\\x1b[2J\n");
});
