import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { createNetwork } from "@purlin/protocol";
import { listen } from "../support/proxies.js";
import { faults, removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

const SECRET = 'hush<"é>-planted-4711';

test.each([{}, { PURLIN_ISOLATE: "1" }])("at -v=11 with a trace and %j, all is recorded but a secret", async (env) => {
  const box = await Sandbox.create(env);
  box.env.TMPDIR = box.root;
  await box.up(`new Thing("a", { turns: "planted-4711, before" });`);
  await box.ok(["config", "set", "--secret", "token", SECRET]);
  box.program(`
    const token = config.require("token");
    const forms = [token, JSON.stringify(token), btoa(unescape(encodeURIComponent("me:" + token))), encodeURIComponent(token)];
    console.log(forms.join(" "));
    void pulumi.log.debug(token);
    const a = new Thing("a", { turns: config.requireSecret("token"), forms });
    new Thing("b", { token, after: a.computed });
    exports.leaky = "Bearer " + token;`);
  const { env: faulty } = faults({ "Create b": "error" });
  const { all, code } = await box.run(
    "up --yes --diff --debug --show-config -v=11 --logflow --tracing=file:trace.json --event-log events.jsonl",
    { env: faulty },
  );
  const log = readFileSync(/The log is (.*)/.exec(all)?.[1] ?? "", "utf8");
  const everything = [all, log, box.read("trace.json"), box.read("events.jsonl")].join("\n");
  expect(code).toBe(1);
  expect(everything).not.toMatch(/planted/);
  expect(everything).not.toContain(Buffer.from(`me:${SECRET}`).toString("base64").slice(4, -4));
  expect(all).toMatch(
    /~ turns: \[secret\] => \[secret\][^]*error: update failed\n {2}The first cause: .*Create b is refused.*\[PROVIDER_ERROR\]/,
  );
  expect(log).toMatch(/v9 update urn:\S+::a {"kind":"properties"/);
  expect(log).toMatch(/v11 called pulumirpc\.ResourceProvider\/Create urn:\S+::b: status 2/);

  const spans = JSON.parse(box.read("trace.json"));
  const ids = new Set(spans.map(({ id }) => id));
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(spans.filter(({ parentId }) => !ids.has(parentId)).map(({ name }) => name)).toEqual(["purlin up"]);
  expect(spans.map(({ name }) => name)).toEqual(
    expect.arrayContaining([
      "pulumirpc.LanguageRuntime/Run",
      "pulumirpc.ResourceMonitor/RegisterResource",
      "store write",
    ]),
  );
  expect(new Set(spans.map(({ localEndpoint }) => localEndpoint.serviceName))).toEqual(
    new Set(["purlin", "plugin", ...(env.PURLIN_ISOLATE ? ["engine", "backend-diy", "language-nodejs"] : [])]),
  );
});

test("spans reach collectors, and one that hangs or is gone harms nothing", async () => {
  const box = await Sandbox.create();
  const received: Record<string, string> = {};
  const collector = await listen(
    createServer(async (request, response) => {
      received[request.url ?? ""] += await text(request);
      if (request.url !== "/hang") response.end("{}");
    }),
  );
  const handle = async (bytes: Uint8Array) => ((received.grpc += Buffer.from(bytes).toString()), new Uint8Array());
  const grpc = await createNetwork().listen(
    [new Map([["/opentelemetry.proto.collector.trace.v1.TraceService/Export", { kind: "unary" as const, handle }]])],
    "loopback",
  );
  const web = `127.0.0.1:${collector.port}`;
  for (const flag of [
    `--tracing zipkin://${web}`,
    `--otel-traces http://${web}`,
    `--otel-traces grpc://${grpc.address}`,
  ])
    expect((await box.ok(`stack ls ${flag}`)).stderr).toBe("");
  await grpc.close();
  await box.ok("stack ls --otel-traces file://spans.json");
  expect(
    JSON.parse(box.read("spans.json").trim().split("\n").at(-1) ?? "").resourceSpans[0].scopeSpans[0].spans.at(-1).name,
  ).toBe("purlin stack ls");
  for (const key of ["/api/v2/spans", "/v1/traces", "grpc"]) expect(received[key]).toContain("purlin stack ls");

  box.program(`new Thing("a");`);
  for (const flag of [`--tracing http://${web}/hang`, `--otel-traces grpc://${grpc.address}`])
    expect((await box.ok(`up -f ${flag}`)).stderr).toContain("the trace is incomplete");
  expect(box.objects()).toEqual(["a-1"]);
  collector.close();
});

test("failures name their cause, their code and the next step", async () => {
  const box = await Sandbox.create();
  box.env.TMPDIR = box.root;
  expect(await box.fails("preview --client 127.0.0.1:1")).toMatch(
    /the language host cannot be reached[^]*check that the host listens there\. \[LANGUAGE_HOST_FAILED\]/,
  );
  box.program(`new pulumi.CustomResource("absent:index:Thing", "a", {}, { version: "2.0.0" });`);
  expect(await box.fails("preview")).toMatch(
    /at version 2\.0\.0[^]*plugin install resource absent 2\.0\.0`\. \[PLUGIN_NOT_FOUND\]/,
  );

  box.write(
    "bug.cjs",
    `const real = Object.fromEntries;
    Object.fromEntries = (entries) => {
      if (new Error().stack.includes("maskedConfig")) throw new TypeError("broke on " + process.env.PULUMI_CONFIG_PASSPHRASE);
      return real(entries);
    };`,
  );
  const said = await box.fails("config --json", { code: 255, env: { NODE_OPTIONS: "--require ./bug.cjs" } });
  const report = readFileSync(/report it, with (\S+)\. \[INTERNAL\]/.exec(said)?.[1] ?? "", "utf8");
  expect(report).toMatch(/Command: config --json[^]*TypeError: broke on \[hidden\][^]*at maskedConfig/);
  expect(said + report).not.toContain("horse");
});

test("doctor finds each fault, and says what to do", async () => {
  const box = await Sandbox.create();
  const faultsFound = async () =>
    JSON.parse((await box.run("doctor --json")).stdout).flatMap(({ subject, code }) =>
      code ? `${subject} ${code}` : [],
    );
  box.write("package.json", JSON.stringify({ dependencies: { "@pulumi/pulumi": "*" } }));
  await box.up(`new Thing("b", { needs: new Thing("a").computed });`);
  expect((await box.ok("doctor")).stdout).toMatch(/ok +SDK +@pulumi\/pulumi 3\.[^]*ok +state +4 resources/);

  const state = await box.export();
  await box.ok("stack import --force", {
    input: JSON.stringify({ version: 3, deployment: { ...state, resources: state.resources?.toReversed() } }),
  });
  box.write("package.json", JSON.stringify({ dependencies: { "@pulumi/pulumi": "*", acme: "*" } }));
  box.write(
    "node_modules/acme/package.json",
    JSON.stringify({ version: "1.0.0", pulumi: { resource: true, name: "acme" } }),
  );
  box.env.PULUMI_CONFIG_PASSPHRASE = "wrong";
  expect(await faultsFound()).toEqual([
    "plugins PLUGIN_NOT_FOUND",
    "state SNAPSHOT_INTEGRITY",
    "config PASSPHRASE_WRONG",
  ]);
  box.write("package.json", "{}");
  box.env.PULUMI_BACKEND_URL = "ftp://nowhere";
  expect(await faultsFound()).toEqual(["SDK SDK_MISSING", "backend BACKEND_URL_INVALID"]);
});
