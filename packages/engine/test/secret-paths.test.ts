// The less usual ways by which a secret could reach the state or an event.
import { type JsonObject, SIGNATURE_KEY, SIGNATURES } from "@purlin/model";
import { implement } from "@purlin/protocol";
import { AnalyzerDefinition } from "@purlin/protocol/pulumi/analyzer";
import { refuse } from "./support/cloud.js";
import type { Program } from "./support/program.js";
import { deployed, type RunOptions, type Source, Stack } from "./support/stack.js";

const HUSH = "hunter2-hunter2";
const pw = { [SIGNATURE_KEY]: SIGNATURES.secret, value: HUSH };
const quote = () => Promise.reject(new Error(`cannot use ${HUSH}`));
const withSecret = (p: Program) => p.declare("a", { pw });
/** The tests' key leaves a ciphertext readable. */
const inPlain = (value: unknown) => JSON.stringify(value, (key, part) => (key === "ciphertext" ? "" : part));
const pack = (handlers: object): RunOptions => ({
  policyPack: implement(AnalyzerDefinition, {
    getAnalyzerInfo: () => ({ name: "rules" }),
    analyze: () => ({}),
    ...handlers,
  }),
  request: { policyPacks: [{ path: "rules" }] },
});
const ofThing =
  (answer: object) =>
  ({ type }: { type: string }) =>
    type === "t:index:Thing" ? answer : {};

test.each<[string, Source, RunOptions, string]>([
  [
    "a policy's message",
    withSecret,
    pack({ analyze: ofThing({ diagnostics: [{ policyName: "p", message: `weak: ${HUSH}` }] }) }),
    "weak: [secret]",
  ],
  [
    "a policy's remediation",
    withSecret,
    pack({ remediate: ofThing({ remediations: [{ policyName: "p", properties: { pw: HUSH, url: `u:${HUSH}@h` } }] }) }),
    '"url"',
  ],
  [
    "a method's error",
    (p) => p.monitor.call({ tok: "t:index:Thing/m", args: { pw } }),
    { handlers: () => ({ call: quote }) },
    "cannot use [secret]",
  ],
  [
    "a transform's error",
    (p) =>
      p.declare(
        "a",
        { pw },
        {
          transforms: [
            p.transform(() => {
              throw new Error(`cannot use ${HUSH}`);
            }),
          ],
        },
      ),
    {},
    "cannot use [secret]",
  ],
  [
    "a provider's checked config",
    (p) => p.provider("p", { pw }),
    { handlers: () => ({ checkConfig: () => ({ inputs: { pw: HUSH, header: `Bearer ${HUSH}` } }) }) },
    '"header"',
  ],
])("%s does not give it away", async (_, source, options, shown) => {
  const stack = new Stack();
  const { events, message } = await stack.up(source, options);
  expect(JSON.stringify(events)).toContain(shown);
  expect(inPlain([events, message, stack.state])).not.toContain(HUSH);
});

test.each<[string, JsonObject, string]>([
  ["waits for its deletion", { key: 2 }, "Delete a"],
  ["waits for its replacement", { key: 2, deleteFirst: true }, "Create a"],
  ["could not be updated", { key: 1 }, "Update a"],
])("an old entry that %s is encrypted once the program makes its value secret", async (_, inputs, call) => {
  const stack = await deployed((p) => p.declare("a", { key: 1, pw: HUSH }));
  expect((await stack.up((p) => p.declare("a", { ...inputs, pw }), { faults: { [call]: refuse } })).code).toBe(
    "PROVIDER_ERROR",
  );
  expect(inPlain(stack.state)).not.toContain(HUSH);
});
