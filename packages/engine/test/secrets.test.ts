// Runs the real engine with a scripted program and provider, and looks at all that it stores and shows.
import { type EventPayload, type Json, Replayer, Secret, STACK_TYPE, type StoredDeployment } from "@purlin/model";
import {
  createClient,
  createNetwork,
  fromWireProperties,
  implement,
  RpcError,
  StatusCode,
  toWireProperties,
} from "@purlin/protocol";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { ErrorResourceInitFailed, ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";
import { ResourceStatusDefinition, ViewStep_Op } from "@purlin/protocol/pulumi/resource_status";
import { DeployRequest, Operation } from "@purlin/protocol/purlin/v1/deployment";
import { Deployer } from "../src/deploy.js";

const ROOT = "urn:pulumi:dev::p::pulumi:pulumi:Stack::p-dev";
const HUSH = "hunter2";
const secret = (value) => new Secret(value);
const cipher = (from: BufferEncoding, to: BufferEncoding) => async (texts: readonly string[]) =>
  texts.map((text) => Buffer.from(text, from).toString(to));
const revealed = (struct) => toWireProperties(fromWireProperties(struct), { secrets: false } as never);

/** By default its provider takes secrets, and returns its inputs without their marks. */
class Stack {
  state: StoredDeployment = {};
  events: EventPayload[] = [];
  /** The journal, the events, the log and the result of the last run. */
  everything = "";
  calls: string[] = [];
  readonly network = createNetwork();

  constructor(
    readonly outputsOf: (inputs) => object = () => ({}),
    readonly handlers: object = {},
  ) {}

  async run(resources: Record<string, object>, request = {}) {
    const { network } = this;
    const reply = (method: string, struct) => {
      this.calls.push(method);
      const inputs = revealed(struct);
      const { id = "id-7", ...outputs } = this.outputsOf(inputs);
      return { id, properties: toWireProperties({ ...inputs, ...outputs }) };
    };
    const provider = implement(ResourceProviderDefinition, {
      handshake: () => ({ acceptSecrets: true }),
      attach: () => ({}),
      configure: () => ({}),
      cancel: () => ({}),
      check: ({ news }) => ({ inputs: news }),
      diff: () => ({}),
      create: ({ properties }) => reply("create", properties),
      update: ({ news }) => reply("update", news),
      read: ({ id, properties }) => ({ ...reply("read", properties), id }),
      delete: () => ({}),
      ...this.handlers,
    });
    const language = implement(LanguageRuntimeDefinition, {
      async run({ monitorAddress }) {
        const monitor = createClient(ResourceMonitorDefinition, network.connect(monitorAddress));
        await monitor.registerResource({ type: STACK_TYPE, name: "p-dev" });
        for (const [name, { options = {}, outputs, ...inputs }] of Object.entries(resources)) {
          const common = { type: "t:i:T", name, parent: ROOT, acceptSecrets: true, ...options };
          const values = toWireProperties(inputs);
          const { urn } = await (options.id
            ? monitor.readResource({ ...common, properties: values })
            : monitor.registerResource({ custom: true, object: values, supportsResultReporting: true, ...common }));
          if (outputs) await monitor.registerResourceOutputs({ urn, outputs });
        }
        await monitor.registerResourceOutputs({ urn: ROOT, outputs: {} });
        await monitor.signalAndWaitForShutdown({});
        return {};
      },
    });
    const launch = async (service) => ({
      address: (await network.listen([service], "memory")).address,
      attached: true,
      exited: new Promise<never>(() => undefined),
      stop: async () => undefined,
    });
    const replayer = new Replayer<Json>(this.state);
    const seen: unknown[] = [];
    [this.events, this.calls] = [[], []];
    const given = {
      operation: Operation.OPERATION_UPDATE,
      stack: { project: "p", stack: "dev" },
      options: {},
      ...request,
    };
    const result = await new Deployer(DeployRequest.fromPartial({ ...given, project: { runtime: "sim" } }), {
      network,
      journal: {
        encrypt: cipher("utf8", "hex"),
        append: async (entries) => entries.forEach((entry) => (seen.push(entry), replayer.apply(entry))),
      },
      decrypter: () => cipher("hex", "utf8"),
      emit: (event) => this.events.push(event),
      log: (_level, text) => seen.push(text),
      listen: (services) => network.listen(services, "memory"),
      readState: async () => this.state,
      hashAssets: async (properties) => properties,
      fetchProvider: async () => undefined,
      launchProvider: () => launch(provider),
      launchLanguage: () => launch(language),
    } as never).deploy();
    this.state = replayer.deployment();
    this.everything = JSON.stringify([seen, this.events, result]);
    return result;
  }

  async up(resources: Record<string, object>, request?: object) {
    expect((await this.run(resources, request)).error).toBeUndefined();
    return this;
  }

  stored(name: string) {
    return this.state.resources!.find(({ urn }) => urn.endsWith(`::${name}`));
  }

  step(name: string) {
    return this.events.find((event) => event.resourcePreEvent?.metadata.urn.endsWith(`::${name}`))!.resourcePreEvent!
      .metadata;
  }

  get warnings() {
    return this.events.flatMap(({ diagnosticEvent: event }) => (event?.severity === "warning" ? event.code : []));
  }
}

const ENCRYPTED = expect.objectContaining({ ciphertext: expect.stringMatching(/^[\da-f]+$/) });
const config = (value: string, secrets: string[], key = "p:key") => ({
  config: { [key]: value },
  secretConfigKeys: [key],
  configSecrets: secrets,
});

describe("what is no secret stays readable", () => {
  test("inputs that the provider copies into a secret output", async () => {
    const stack = new Stack((inputs) => ({ __inputs: secret(inputs) }));
    await stack.up({ release: { values: { image: { tag: "1.25.3-alpine3.19" } } } });
    await stack.up({ release: { values: { image: { tag: "1.26.0-alpine3.19" } } } }, { dryRun: true });
    expect(stack.step("release")).toMatchObject({
      old: { inputs: { values: { image: { tag: "1.25.3-alpine3.19" } } } },
      new: { inputs: { values: { image: { tag: "1.26.0-alpine3.19" } } } },
      detailedDiff: { "values.image.tag": { diffKind: "update" } },
    });
  });

  test.each([secret({ a: "prod", b: "staging" }), { a: secret("prod"), b: secret("staging") }])(
    "a value that shares a word with another resource's secret",
    async (stringData) => {
      const stack = await new Stack().up({ creds: { stringData }, app: { host: "db.prod.internal" } });
      await stack.up({ creds: { stringData }, app: { host: "db.staging.internal" } });
      expect(stack.step("app")).toMatchObject({
        old: { inputs: { host: "db.prod.internal" }, outputs: { host: "db.prod.internal" } },
        new: { inputs: { host: "db.staging.internal" } },
      });
      expect(stack.stored("app").outputs).toEqual({ host: "db.staging.internal" });
    },
  );

  test("the plain members of config that has a secret", async () => {
    const stack = await new Stack().up(
      { app: { env: "production" } },
      config(`{"env":"production","password":"${HUSH}"}`, [HUSH]),
    );
    expect(stack.step("app").new.inputs).toEqual({ env: "production" });
    expect(stack.everything).not.toContain(HUSH);
  });

  test("outputs and an ID that come from plain inputs, although a secret has the same text", async () => {
    const stack = new Stack(({ namespace, name }) => ({
      id: `${namespace}/${name}`,
      link: `/ns/${namespace}/${name}`,
      version: 1,
    }));
    await stack.up({
      creds: {
        namespace: "prod",
        name: "test-creds",
        data: secret({ env: "prod" }),
        password: secret("test"),
        replicas: secret(1),
      },
    });
    expect(stack.stored("creds").outputs).toMatchObject({ namespace: "prod", link: "/ns/prod/test-creds", version: 1 });
    expect([stack.warnings, stack.stored("creds").additionalSecretOutputs]).toEqual([[], undefined]);
  });
});

describe("a secret that a provider repeats is encrypted", () => {
  test.each<[string, unknown, (value) => unknown]>([
    ["under another name", HUSH, (value) => value],
    ["in a connection string", HUSH, (value) => `postgres://admin:${value}@db/app`],
    ["when it is short", "pw", (value) => `postgres://admin:${value}@db/app`],
    ["when it is the user's name too", "admin", (value) => `postgres://admin:${value}@db/app`],
    ["URL-encoded", "p@ss/w:rd", (value) => `redis://:${encodeURIComponent(value)}@db`],
    ["URL-encoded, with no letter", "@#/:", (value) => `redis://:${encodeURIComponent(value)}@db`],
    ["in base64", HUSH, (value) => `Basic ${btoa(`admin:${value}`)}`],
    ["in JSON", 'say "hi"\n', (value) => JSON.stringify({ value })],
    ["indented in YAML", "first line\nsecond line\n", (value) => `key: |\n  ${value.replaceAll("\n", "\n  ")}`],
    ["as a number", 42, (value) => value],
    ["as a member of a secret map", { token: "tok" }, ({ token }) => `https://${token}@git`],
    ["as a map with more keys", { alice: true }, (value) => ({ ...value, added: "x" })],
    ["as a key", "tok-12345", (value) => ({ [value]: "active" })],
  ])("%s", async (_, value, repeat) => {
    const stack = new Stack(({ password }) => ({ status: { other: [repeat(password)], phase: "ready" } }));
    await stack.up({ db: { user: "admin", password: secret(value) } });
    expect(stack.stored("db").outputs).toEqual({
      user: "admin",
      password: ENCRYPTED,
      status: { other: [ENCRYPTED], phase: "ready" },
    });
  });

  test("from a secret output, or one that an option names", async () => {
    const stack = new Stack(() => ({
      a: secret("first-hush"),
      b: "second-hush",
      urls: ["u:first-hush@h", "u:second-hush@h"],
    }));
    await stack.up({ db: { options: { additionalSecretOutputs: ["b"] } } });
    expect(stack.everything).not.toContain("-hush");
  });

  test("from the provider's config", async () => {
    const stack = new Stack(() => ({ url: `https://${HUSH}@git` }));
    await stack.up({ repo: {} }, config(HUSH, [HUSH], "t:token"));
    expect(stack.stored("repo").outputs).toEqual({ url: ENCRYPTED });
  });

  test("from before an update", async () => {
    const stack = await new Stack(() => ({ previous: HUSH })).up({ db: { password: secret(HUSH) } });
    await stack.up({ db: { password: secret("another") } });
    expect(stack.everything).not.toContain(HUSH);
  });

  test("in checked inputs and a pending create, and marking an old copy changes no object", async () => {
    const check = ({ news }) => ({ inputs: { ...news, dsn: `u:${HUSH}@h` } });
    const stack = await new Stack(undefined, { check }).up({ db: { password: secret(HUSH) } });
    expect(stack.everything).not.toContain(HUSH);
    stack.stored("db").inputs.dsn = stack.stored("db").outputs.dsn = `u:${HUSH}@h`;
    await stack.up({ db: { password: secret(HUSH) } });
    expect(stack.calls).toEqual([]);
    expect(stack.everything).not.toContain(HUSH);
  });

  test("in a refresh, an import and a read", async () => {
    const found = { password: HUSH, copy: HUSH };
    const stack = new Stack(undefined, { read: ({ id }) => ({ id, properties: found, inputs: found }) });
    const password = secret(HUSH);
    await stack.up({
      a: { password },
      b: { password, options: { importId: "b-7" } },
      c: { password, options: { id: "c-7" } },
    });
    expect(stack.everything).not.toContain(HUSH);
    await stack.up({}, { operation: Operation.OPERATION_REFRESH });
    expect(stack.stored("a")).toMatchObject({ inputs: { copy: ENCRYPTED }, outputs: { copy: ENCRYPTED } });
    expect(stack.everything).not.toContain(HUSH);
  });

  test("in a view", async () => {
    const stack: Stack = new Stack(undefined, {
      async create({ resourceStatusAddress, resourceStatusToken: token }) {
        const view = { type: "t:i:Part", name: "part", inputs: { key: HUSH }, outputs: { url: `u:${HUSH}@h` } };
        const status = createClient(ResourceStatusDefinition, stack.network.connect(resourceStatusAddress));
        await status.publishViewSteps({ token, steps: [{ ...view, op: ViewStep_Op.CREATE, new: view }] });
        return { id: "id-7" };
      },
    });
    await stack.up({ module: { password: secret(HUSH) } });
    expect(stack.stored("part")).toMatchObject({ inputs: { key: ENCRYPTED }, outputs: { url: ENCRYPTED } });
    expect(stack.everything).not.toContain(HUSH);
  });
});

describe("a value that the program makes secret later is encrypted", () => {
  test.each([[["password"]], [["*"]]])("under ignoreChanges %j, with no update", async (ignoreChanges) => {
    const stack = await new Stack(({ password }) => ({ copy: password })).up({ db: { password: HUSH } });
    await stack.up({ db: { password: secret(HUSH), options: { ignoreChanges } } });
    expect(stack.calls).toEqual([]);
    expect(stack.everything).not.toContain(HUSH);
  });

  test("when its provider sees no change", async () => {
    const stack = new Stack(({ password }) => ({ copy: password }), { diff: () => ({ changes: 1 }) });
    await stack.up({ db: { password: HUSH } });
    await stack.up({ db: { password: secret(HUSH) } });
    expect(stack.everything).not.toContain(HUSH);
  });

  test("in a refresh that runs the program", async () => {
    const stack = await new Stack().up({ db: { password: HUSH } });
    await stack.up(
      { db: { password: secret(HUSH) } },
      { operation: Operation.OPERATION_REFRESH, options: { runProgram: true } },
    );
    expect(JSON.stringify(stack.state)).not.toContain(HUSH);
  });

  test("after an update that half failed, whose reasons are masked", async () => {
    const partial = ErrorResourceInitFailed.fromPartial({ id: "id-7", reasons: [`${HUSH} and pin 42 are weak`] });
    const detail = ErrorResourceInitFailed.encode(partial).finish();
    const update = () =>
      Promise.reject(RpcError.withDetail(StatusCode.unknown, "no", "pulumirpc.ErrorResourceInitFailed", detail));
    const stack = await new Stack(undefined, { update }).up({ db: { password: HUSH } });
    await stack.run({ db: { password: secret(HUSH), pin: secret(42) } });
    expect(stack.stored("db").initErrors).toEqual(["[secret] and pin [secret] are weak"]);
    expect(stack.everything).not.toContain(HUSH);
  });

  test("when additionalSecretOutputs names a component's output", async () => {
    const options = { custom: false, additionalSecretOutputs: ["key"] };
    expect((await new Stack().up({ group: { options, outputs: { key: HUSH } } })).everything).not.toContain(HUSH);
  });
});

test("the paths of a diff end where a secret starts", async () => {
  const diff = () => ({
    changes: 2,
    hasDetailedDiff: true,
    detailedDiff: { "users.alice": { kind: 1 }, "users.bob": { kind: 2 } },
  });
  const stack = await new Stack(undefined, { diff }).up({ db: { users: secret({ bob: "x" }) } });
  await stack.up({ db: { users: secret({ alice: "x" }) } });
  expect(stack.step("db").detailedDiff).toEqual({ users: expect.objectContaining({ diffKind: "update-replace" }) });
  expect(stack.everything).not.toMatch(/alice|bob/);
});

test.each([
  ["create", {}],
  ["construct", { custom: false, remote: true }],
])("the error of a %s shows no secret number, key or short password", async (method, options) => {
  const fail = ({ properties, inputs }) =>
    Promise.reject(new Error(`bad ${JSON.stringify(revealed(properties ?? inputs))}`));
  const stack = new Stack(undefined, { [method]: fail });
  await stack.run({
    db: { pin: secret(48213), users: secret({ alice: HUSH }), password: secret("pw1"), size: 20, options },
  });
  expect(stack.everything).toContain(
    'bad {\\"pin\\":[secret],\\"users\\":{\\"[secret]\\":\\"[secret]\\"},\\"password\\":\\"[secret]\\",\\"size\\":20}',
  );
  expect(stack.everything).not.toMatch(/\b48213\b|alice|hunter2|pw1/);
});

describe("a secret ID", () => {
  const id = `role/${HUSH}`;
  test.each([
    ["that repeats an input", { key: secret(HUSH) }, {}],
    ["that the option names", { options: { additionalSecretOutputs: ["id"] } }, {}],
    ["of an import", { options: { importId: id } }, config(HUSH, [HUSH])],
    ["of a read", { options: { id } }, config(HUSH, [HUSH])],
  ])("%s is marked, masked, and warned of once", async (_, role, request) => {
    const read = () => ({ id, properties: {}, inputs: {} });
    const stack = new Stack((inputs) => (inputs.role ? {} : { id }), { read });
    for (const warnings of [["SECRET_ID"], []]) {
      await stack.up({ role, user: { role: id } }, request);
      expect(stack.warnings).toEqual(warnings);
      expect(stack.stored("role")).toMatchObject({ id, additionalSecretOutputs: ["id"] });
      expect(JSON.stringify(stack.events)).not.toContain(HUSH);
    }
  });

  test("stays one when the secret is changed, and --show-secrets shows it", async () => {
    const stack = await new Stack(() => ({ id })).up({ role: { key: secret(HUSH) } });
    for (const key of ["second", "third"]) await stack.up({ role: { key: secret(key) } });
    expect(stack.step("role").new.id).toBe("[secret]");
    await stack.up({ role: { key: secret("third") } }, { options: { showSecrets: true } });
    expect(stack.step("role").new.id).toBe(id);
  });
});
