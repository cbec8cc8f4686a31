import { type AccessTable, type Row, T } from "../access-table.js";
import { type Receiver, startReceiver } from "../receiver.js";

const HOOK = { name: "hook", payloadUrl: "" };
let receiver: Receiver;
beforeAll(async () => {
  receiver = await startReceiver();
  // This server does not allow loopback. It refuses an address at once, and a name only at each attempt.
  HOOK.payloadUrl = `http://localhost:${receiver.port}/`;
});
afterAll(() => {
  receiver.close();
  expect(receiver.requests).toEqual([]);
});

export const table: AccessTable = {
  rows: Object.entries({ organization: "/api/orgs/:organization/hooks", stack: `${T}/hooks` }).flatMap(
    ([scope, path]): Row[] => {
      const need = `${scope} admin` as Row[1];
      return [
        [`GET ${path}`, need, 200],
        [`POST ${path}`, need, 409, HOOK],
        [`GET ${path}/:hook`, need, 200],
        [`PATCH ${path}/:hook`, need, 200],
        [`DELETE ${path}/:hook`, need, 204],
        [`POST ${path}/:hook/ping`, need, 200],
        [`GET ${path}/:hook/deliveries`, need, 200],
        [`POST ${path}/:hook/deliveries/:event/redeliver`, need, 404],
      ];
    },
  ),
  async prepare(harness) {
    for (const scope of ["orgs/acme", "stacks/acme/p/dev"])
      await harness.send(`POST /api/${scope}/hooks`, { ...HOOK, active: false });
    return { hook: "hook", event: "none" };
  },
};
