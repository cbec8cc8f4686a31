import { createUrn, SIGNATURE_KEY, SIGNATURES } from "@purlin/model";
import { notesOf, Viewer } from "../src/index.js";

export const urnOf = (name: string, stack = "dev") => createUrn({ stack, project: "p", type: "a:b:C", name });
export const thing = (name: string, fields: object = {}, stack = "dev") => ({
  urn: urnOf(name, stack),
  type: "a:b:C",
  custom: true,
  id: name,
  ...fields,
});
export const secret = (plaintext: string) => ({
  [SIGNATURE_KEY]: SIGNATURES.secret,
  plaintext: JSON.stringify(plaintext),
});

/** A stack whose version N has left the Nth of the states. Each update has the same events. */
export function stackOf(states: object[][], payloads: object[] = [], facts: object = {}) {
  const events = payloads.map((payload, sequence) => ({ sequence, timestamp: sequence, ...payload }));
  const state = (at: number) => ({ key: `${at}`, read: async () => ({ resources: states[at] ?? [] }) });
  const updates = states
    .map((_, at) => ({
      facts: { id: `${at + 1}`, kind: "update", result: "failed", ...facts },
      config: [{ key: "p:key", text: undefined }],
      origin: {},
      before: state(at - 1),
      after: state(at),
      events: { notes: async () => events.flatMap(notesOf), read: async () => events },
    }))
    .reverse();
  const source = {
    current: async () => state(states.length - 1),
    updates: async ({ skip, limit }) => updates.slice(skip, skip + limit),
    update: async (id: string) => updates.find(({ facts }) => facts.id === id),
  };
  const viewer = new Viewer();
  return { source, view: (name: string, query = {}) => viewer.stackView(source, name, query) };
}
