// Runs one project under both CLIs, and compares the config that reaches its program and its providers.
import { randomInt } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Keyring } from "@purlin/secrets";
import { asPeer, PEER_MINOR } from "../support/peer.js";
import { IS_LONG, sampleNumber } from "../support/sample.js";
import { FIXTURES, removeSandboxes, type RunOptions, Sandbox } from "../support/sandbox.js";
import { generateCase } from "./config-cases.js";

afterAll(removeSandboxes);

const FIRST_SEED = IS_LONG && !process.env.PURLIN_SAMPLE ? randomInt(1e9) : sampleNumber();
const CASES = Array.from({ length: IS_LONG ? 8 : 2 }, (_, index) => ({
  seed: FIRST_SEED + index,
  format: index % 4 === 1 ? ("json" as const) : ("yaml" as const),
}));
const PLAINTEXTS = ["hunter2", "007", 'a<b>&"c"\n\u2028', '{"z":1,"a":2}', ""];
const PROGRAM = `
  const secretKeys = JSON.parse(process.env.PULUMI_CONFIG_SECRET_KEYS).sort();
  require("fs").writeFileSync("received.json", JSON.stringify({ config: pulumi.runtime.allConfig(), secretKeys }));
  new Thing("by-default");
  new Thing("by-own", {}, { provider: new Provider("own", { map: { z: 1e21, 10: "<&>", 9: [1e-7, true] }, size: 1.5 }) });`;

async function received(box: Sandbox, options: RunOptions) {
  await box.ok("preview --stack dev", options);
  const configured = box.calls().filter(({ method }) => method === "Configure");
  return {
    ...JSON.parse(box.read("received.json")),
    providers: configured.sort((a, b) => Number("map" in (a.args as object)) - Number("map" in (b.args as object))),
  };
}

test.concurrent.each(CASES)(
  `seed $seed, in $format (repeat with PURLIN_SAMPLE=${FIRST_SEED})`,
  async ({ seed, format }) => {
    const box = (await Sandbox.create({ TEST_LOGS_CONFIG: "1" })).program(PROGRAM);
    const salt = /v1:\S+/.exec(box.read("Pulumi.dev.yaml"))![0];
    const keyring = new Keyring({ env: box.env as Record<string, string>, cwd: box.project });
    const secrets = await keyring.open({ type: "passphrase", state: { salt } }).encrypt(PLAINTEXTS);
    const { project, stack, assignments } = generateCase({ seed, format, secrets, minor: PEER_MINOR });
    const file = (fields: object, config: string) =>
      format === "json"
        ? `${JSON.stringify(fields).slice(0, -1)}, "config": ${config}}`
        : `${Object.entries(fields)
            .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
            .join("")}config:${config}\n`;
    const runtime = { name: "nodejs", options: { typescript: false } };
    const plugins = { providers: [{ name: "test", path: join(FIXTURES, "plugins") }] };
    for (const name of ["Pulumi.yaml", "Pulumi.dev.yaml"]) rmSync(join(box.project, name));
    box.write(`Pulumi.${format}`, file({ name: "p", runtime, plugins }, project));
    const writeStack = () => box.write(`Pulumi.dev.${format}`, file({ encryptionsalt: salt }, stack));
    const peer = asPeer(box);

    writeStack();
    const ours = await received(box, {});
    expect(Object.keys(ours.config).length).toBeGreaterThan(70);
    expect(ours.providers).toHaveLength(2);
    expect(ours).toEqual(await received(box, peer));

    // Pulumi's `config --json` fails on a key whose default is a timestamp, as some are in YAML.
    if (format === "yaml") return;
    // Both CLIs have to read the file that we write as Pulumi reads the one that it writes.
    const set = ["config", "set-all", "--stack", "dev", "--path", ...assignments];
    const listed = async (options?: RunOptions) => {
      const entries = JSON.parse((await box.ok("config --stack dev --json --show-secrets", options)).stdout);
      return Object.fromEntries(
        Object.entries<{ value: string; secret: boolean }>(entries).map(([key, { value, secret }]) => [
          key,
          { value, secret },
        ]),
      );
    };
    await box.ok(set);
    const written = await listed();
    expect(written).toEqual(await listed(peer));
    writeStack();
    await box.ok(set, peer);
    expect(written).toEqual(await listed(peer));
  },
);
