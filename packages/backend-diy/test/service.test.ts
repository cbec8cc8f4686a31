import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { implement } from "@purlin/protocol";
import { SecretsDefinition } from "@purlin/protocol/purlin/v1/secrets";
import { describeBackend, KEY } from "../../protocol/test/support/backend-suite.js";
import { closeBackends, openBackend } from "../../protocol/test/support/open-backend.js";
import { component } from "../src/component.js";

const root = mkdtempSync(join(tmpdir(), "purlin-service-"));
afterAll(() => closeBackends().then(() => rmSync(root, { recursive: true })));

describeBackend(() => openBackend(component, { url: `file://${root}` }));

describe("with every stack encrypted", () => {
  const unwrapped: string[] = [];
  const secrets = implement(SecretsDefinition, {
    decrypt: ({ ciphertexts }) => (unwrapped.push(...ciphertexts), { plaintexts: ciphertexts }),
  });
  async function open() {
    const request = { url: `file://${root}/encrypted`, secretsAddress: "" };
    const { client, info } = await openBackend(async (context: Parameters<typeof component>[0]) => {
      request.secretsAddress = (await context.network.listen([secrets], "memory")).address;
      return component(context);
    }, request);
    const newKey = () => JSON.stringify({ provider: KEY, wrapped: randomBytes(32).toString("base64") });
    const createStack: typeof client.createStack = (stack) => client.createStack({ ...stack, stateKeyJson: newKey() });
    return { info, client: { ...client, createStack } };
  }
  describeBackend(open);

  test("history is converted only to the keys that the caller expects", async () => {
    const { client } = await open();
    const name = { organization: "organization", project: "expected", stack: "dev" };
    await client.createStack({ name });
    const { json: stateKeyJson } = await client.getStateKey(name);
    for (const keys of [{}, { stateKeyJson, secretsProviderJson: JSON.stringify(KEY) }])
      await expect(client.convertHistory({ name, ...keys })).rejects.toMatchObject({ code: "STATE_KEY_MISMATCH" });
    expect(await client.convertHistory({ name, stateKeyJson })).toEqual({ converted: 0, unconverted: [] });
  });

  test("a key is unwrapped once, however often it is used", async () => {
    const { client } = await open();
    const name = { organization: "organization", project: "once", stack: "dev" };
    unwrapped.length = 0;
    await client.createStack({ name });
    await client.endUpdate({ ...(await client.beginUpdate({ name, kind: "update" })), result: 1 });
    await client.removeStack({ name });
    expect(unwrapped).toHaveLength(1);
  });
});
