import { mayDial, parseNetwork } from "../src/addresses.js";
import { startLoops } from "../src/background.js";
import { render } from "../src/webhooks/formats.js";
import { newSqlite } from "./support/harness.js";
import { until } from "./support/receiver.js";
import { describeWebhooks } from "./support/webhooks-suite.js";

describe("on SQLite", () => describeWebhooks(newSqlite));

// These only classify text. Nothing is dialled.
describe("the rule for addresses", () => {
  test.each(["93.184.215.14", "172.32.0.1", "100.128.0.1", "2606:2800:21f::1", "::ffff:93.184.215.14"])(
    "%s is public",
    (address) => expect(mayDial(address, [])).toBe(true),
  );

  test.each(
    `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.255.0.1 168.63.129.16 169.254.0.1 172.16.0.1 172.31.255.255 192.0.0.1
    192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::ffff:7f00:1 ::7f00:1 ::ffff:0:a00:1
    64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::1 2001::1 fc00::1 fd00::1 fe80::1 fe80::1%eth0 fec0::1 ff02::1 localhost 1.1`.split(
      /\s+/,
    ),
  )("%s is not", (address) => expect(mayDial(address, [])).toBe(false));

  test("the operator's networks allow what is in them, and no more", () => {
    const allowed = ["10.1.0.0/16", "192.168.0.7", "fd00:1::/32"].map(parseNetwork);
    const inside = ["10.1.255.1", "::ffff:10.1.0.1", "192.168.0.7", "fd00:1::9"];
    const outside = ["10.2.0.1", "192.168.0.8", "fd00:2::1", "127.0.0.1"];
    expect([...inside, ...outside].filter((address) => mayDial(address, allowed))).toEqual(inside);
  });

  test.each(["", "example.test", "10.0.0.0/33", "10/8", "10.0.0.0/", "::/129"])("%j is no network", (text) =>
    expect(() => parseNetwork(text)).toThrow("--allow-webhook-network takes"),
  );
});

test("a chat message words the event, links to it, and keeps a user's text from being markup", () => {
  const fields = { resourceChanges: { same: 4, create: 2, "<!channel>": 1 } };
  const event = {
    name: "update_failed",
    organization: "acme",
    project: "p",
    stack: "dev",
    user: "ada",
    fields,
    path: "/u",
  } as const;
  expect(JSON.parse(render("slack", event, "https://purlin.example.test")).text).toBe(
    "Update failed: acme/p/dev, by ada (2 create, 1 &lt;!channel&gt;)\n<https://purlin.example.test/u|Open in Purlin>",
  );
  expect(JSON.parse(render("ms_teams", event, undefined)).attachments[0].content).toMatchObject({
    body: [{ inlines: [{ type: "TextRun", text: "Update failed: acme/p/dev, by ada (2 create, 1 <!channel>)" }] }],
    actions: [],
  });
});

test("a loop goes on after errors, logs a repeated one once, and is waited for when it stops", async () => {
  const logged: string[] = [];
  let rounds = 0;
  let hasEnded = false;
  async function run(_: unknown, { signal }: { signal: AbortSignal }) {
    if (++rounds < 4) throw new Error(rounds < 3 ? "down" : "still down");
    await until(() => signal.aborted);
    hasEnded = true;
  }
  const stop = startLoops(undefined as never, [{ name: "test", intervalMs: 1, run }], (line) => logged.push(line));
  await until(() => rounds === 4);
  await stop();
  expect({ logged, hasEnded, rounds }).toEqual({
    logged: ["test: down", "test: still down"],
    hasEnded: true,
    rounds: 4,
  });
});
