// Webhooks on PostgreSQL, across instances that die, over TLS, and through both CLIs.
import pg from "pg";
import { Harness, newSqlite, S } from "../../packages/server/test/support/harness.js";
import { LOOPBACK, type Receiver, startReceiver } from "../../packages/server/test/support/receiver.js";
import { describeWebhooks } from "../../packages/server/test/support/webhooks-suite.js";
import { selfSigned } from "../support/certificate.js";
import { describeWithCorpus } from "../support/corpus.js";
import { checkAnswer, OPENAPI_FILE } from "../support/openapi.js";
import { asPeer, PEER_MINOR } from "../support/peer.js";
import { eventually, removeSandboxes } from "../support/sandbox.js";
import {
  ADMIN_TOKEN,
  newFolder,
  type Postgres,
  sandboxOn,
  serve,
  serveOn,
  startPostgres,
  stopProcesses,
} from "./support/processes.js";

const ALLOW = ["--allow-webhook-network", "127.0.0.1"];
let postgres: Postgres;
let receiver: Receiver;
beforeAll(async () => void (postgres = await startPostgres()));
beforeEach(async () => void (receiver = await startReceiver()));
afterEach(() => receiver.close());
afterAll(stopProcesses);
afterAll(removeSandboxes);

describe("on PostgreSQL", () => describeWebhooks(async () => ({ database: await postgres.createDatabase() })));

test("a delivery that a killed instance was sending is sent by the next", async () => {
  const database = await postgres.createDatabase();
  const first = await serveOn(database, ...ALLOW);
  const post = (path: string, body: object) =>
    fetch(first.url + path, {
      method: "POST",
      body: JSON.stringify(body),
      headers: { authorization: `token ${ADMIN_TOKEN}` },
    });
  receiver.answer = () => undefined;
  await post("/api/orgs/admin/hooks", { payloadUrl: receiver.url });
  await post("/api/stacks/admin/p", { stackName: "dev" });
  await eventually(() => receiver.requests.length > 0, "the request arrives");
  await first.stop("SIGKILL");
  receiver.answer = (response) => response.end();
  const client = new pg.Client(database);
  await client.connect();
  // The dead instance's claim lasts a minute, which the test does not wait for.
  await client.query("update webhook_deliveries set due = due - 60000").finally(() => client.end());
  const second = await serveOn(database, ...ALLOW);
  await eventually(() => receiver.requests.length > 1, "it arrives again");
  expect(receiver.requests[1]).toEqual(receiver.requests[0]);
  expect(await second.stop()).toBe(0);
});

test("the certificate has to be trusted, and for the URL's name and not the address that is dialled", async () => {
  const [named, unnamed] = [selfSigned(newFolder(), "localhost"), selfSigned(newFolder())];
  for (const [tls, trusted, expected] of [
    [named, named, "thanks"],
    [named, unnamed, "not trusted"],
    [unnamed, unnamed, "does not match"],
  ] as const) {
    const secure = await startReceiver(tls);
    const harness = await Harness.create(newSqlite, { ...LOOPBACK, env: { SSL_CERT_FILE: trusted.path } });
    await harness.ok("POST /api/orgs/acme/hooks", { name: "tls", payloadUrl: `https://localhost:${secure.port}` });
    const { responseBody } = await harness.ok("POST /api/orgs/acme/hooks/tls/ping");
    await harness.close();
    secure.close();
    expect(responseBody).toContain(expected);
  }
});

// Pulumi has these commands only in recent versions. PURLIN_TEST_PEER names one.
test.each(["Purlin", ...(PEER_MINOR >= 260 ? ["Pulumi"] : [])])(
  "%s manages webhooks, and its updates are announced",
  async (tool) => {
    const server = await serve(["--data", newFolder(), ...ALLOW]);
    const box = sandboxOn(server.url).program(`new Thing("a");`);
    const options = tool === "Pulumi" ? asPeer(box) : {};
    const json = async (line: string) => JSON.parse((await box.ok(`${line} --output json`, options)).stdout);
    const org = await json(
      `org webhook new --name all --url ${receiver.url}/org --hook-format slack --group stacks --yes`,
    );
    await box.ok("stack init dev", options);
    const { id } = await json(
      `stack webhook new --name ci --url ${receiver.url}/ci --event update_failed --secret hush --yes`,
    );
    const edited = await json(`stack webhook edit ${id} --add-event update_succeeded --remove-event update_failed`);
    expect(edited).toMatchObject({ id, name: "ci", events: ["update_succeeded"], hasSecret: true, active: true });
    await box.up(undefined, "", options);
    await eventually(() => receiver.requests.length === 3, "the events arrive");
    expect(receiver.payloads("/ci")).toMatchObject([{ result: "succeeded", resourceChanges: { create: 2 } }]);
    expect(receiver.payloads("/org")[1].text).toBe("Update succeeded: admin/p/dev, by admin (2 create)");

    const { deliveries } = await json(`stack webhook delivery ls ${id}`);
    expect(await json(`stack webhook delivery redeliver ${id} ${deliveries[0].id}`)).toMatchObject({
      responseCode: 200,
    });
    expect(await json(`org webhook ping ${org.id}`)).toMatchObject({ kind: "ping", responseBody: "thanks" });
    expect(await json(`stack webhook edit ${id} --secret= --active=false`)).toMatchObject({
      hasSecret: false,
      active: false,
    });
    if (tool === "Pulumi") {
      for (const line of [
        `stack webhook get ${id}`,
        "stack webhook ls",
        `stack webhook ping ${id}`,
        `org webhook delivery ls ${org.id}`,
      ])
        await box.ok(line, options);
      await box.ok(`org webhook edit ${org.id} --display-name every`, options);
      await box.ok(`stack webhook rm ${id} --yes`, options);
    }
    await box.ok(`org webhook rm ${org.id} --yes`, options);
    expect(await json("org webhook ls")).toEqual({ webhooks: [], count: 0 });
    await server.stop();
  },
);

describeWithCorpus("the answers about webhooks", [OPENAPI_FILE], () => {
  test.each(["/api/orgs/acme/hooks", `${S}/hooks`])("fit the OpenAPI document at %s", async (base) => {
    const harness = await Harness.create(newSqlite, LOOPBACK);
    const call = async (line: string, body?: object) => checkAnswer(line, await harness.send(line, body));
    try {
      await harness.newStack("dev");
      const hook = `${base}/${(await call(`POST ${base}`, { payloadUrl: receiver.url })).name}`;
      const { id } = await call(`POST ${hook}/ping`);
      const lines = [
        `GET ${base}`,
        `GET ${hook}`,
        `PATCH ${hook}`,
        `GET ${hook}/deliveries`,
        `POST ${hook}/deliveries/${id}/redeliver`,
      ];
      for (const line of [...lines, `DELETE ${hook}`]) await call(line);
      expect(() => checkAnswer(`GET ${base}`, { status: 200, text: "[{}]" })).toThrow("required property");
    } finally {
      await harness.close();
    }
  });
});
