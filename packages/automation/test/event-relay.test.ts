import { EventRelay } from "../src/deploy/event-relay.js";

const step = (op: string) => ({
  resourcePreEvent: { metadata: { op, urn: "urn", type: "t", provider: "", new: { inputs: { key: "a value" } } } },
});

function relayTo(recordEvents: (request: { eventsJson: string[] }) => Promise<unknown>, showsSecrets = false) {
  const notices: string[] = [];
  const stack = { backend: { client: { recordEvents } }, workspace: { notify: (text: string) => notices.push(text) } };
  return { notices, relay: new EventRelay({ stack, updateId: "1" }, showsSecrets) };
}

test.each([
  [false, [true, false, true]],
  [true, [false, false]],
])("with secrets shown being %s, these events reach the server with their values", async (showsSecrets, expected) => {
  const sent: string[] = [];
  const { relay } = relayTo(async ({ eventsJson }) => sent.push(...eventsJson), showsSecrets);
  const messages = ["info", "debug"].map((severity) => ({ diagnosticEvent: { severity, message: "a value" } }));
  for (const event of [step("create"), step("same"), ...messages]) relay.add(event);
  await relay.flush();
  expect(sent.map((json) => json.includes("a value"))).toEqual(expected);
});

test("a server that fails is reported once, and what was queued behind the failure is dropped", async () => {
  let calls = 0;
  const { relay, notices } = relayTo(() => (calls++, Promise.reject(new Error("down"))));
  const send = () => (relay.add(step("create")), relay.flush());
  await Promise.all([send(), send()]);
  await send();
  expect([calls, notices]).toEqual([2, [expect.stringContaining("down")]]);
});
