import type { EngineEvent } from "@purlin/model";
import { fromEventMessage, toEventMessage } from "../src/index.js";

function stepEvent(before: object, after: object): EngineEvent {
  const [urn, type] = ["urn:pulumi:dev::p::t:index:Thing::a", "t:index:Thing"];
  const state = (values: object) => ({ urn, type, id: "a", parent: "", provider: "", inputs: values, outputs: values });
  const metadata = { op: "update", urn, type, provider: "", old: state(before), new: state(after), detailedDiff: null };
  return { sequence: 1, timestamp: 2, resourcePreEvent: { metadata } };
}

test("a small event is its JSON", () => {
  const event = stepEvent({ text: "a" }, { text: "b" });
  expect(toEventMessage(event)).toEqual({ json: JSON.stringify(event), largeTexts: {} });
});

test("each large text travels once, and the event arrives as it was", () => {
  const [one, other] = ["a", "b"].map((letter) => letter.repeat(300_000));
  const odd = JSON.parse('{"__proto__": "constructor"}');
  const event = stepEvent({ one, odd }, { list: [one, other, "toString"] });
  const message = toEventMessage(event);
  expect(message.json.length).toBeLessThan(2000);
  expect(Object.keys(message.largeTexts)).toHaveLength(2);
  expect(JSON.stringify(fromEventMessage(message)) === JSON.stringify(event)).toBe(true);
});

test("a step that no message can hold is reported without its values", () => {
  const values = { lines: Array(550).fill("x".repeat(200_000)) };
  const { metadata } = fromEventMessage(toEventMessage(stepEvent(values, values))).resourcePreEvent!;
  expect([metadata.op, metadata.new!.inputs, metadata.old!.outputs]).toEqual(["update", {}, {}]);
});
