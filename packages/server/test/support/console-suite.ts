import { SIGNATURE_KEY, SIGNATURES } from "@purlin/model";
import { BROWSER_ROUTES, signatureOf } from "../../src/console/browser.js";
import { Harness, type NewDatabase, ROOT, stateOf, thing } from "./harness.js";

const secret = (ciphertext: string) => ({ [SIGNATURE_KEY]: SIGNATURES.secret, ciphertext });

export function describeConsole(newDatabase: NewDatabase): void {
  let harness: Harness;
  let cookie: string;
  let keys = 0;
  beforeAll(async () => {
    harness = await Harness.create(newDatabase);
    cookie = await harness.signIn(ROOT);
  });
  afterAll(() => harness.close());

  const newKey = () => ({ "idempotency-key": String(++keys).padStart(16, "0") });
  const browse = (call: string, body?: unknown, headers: Record<string, string> = {}) =>
    harness.send(call, body, null, { cookie, "x-purlin-console": "1", ...newKey(), ...headers });
  const view = async (path: string, headers = {}) =>
    JSON.parse((await browse(`GET /api/console/${path}`, undefined, headers)).text);

  test("its addresses give the page, a wrong one too, and the API's stay JSON", async () => {
    const paths = ["/", "/audit", "/a/b/c/updates/1", "/a/b/c/resource?urn=x", "/nothing", "/a/b/c/d", "/api/a/b"];
    const answers = await Promise.all(paths.map((path) => harness.send(`GET ${path}`, undefined, null)));
    expect(answers.map(({ status, text }) => `${status} ${text.slice(0, 2)}`).join()).toBe(
      '200 <!,200 <!,200 <!,200 <!,404 <!,404 <!,404 {"',
    );
    expect(answers[0]!.headers.get("content-security-policy")).toMatch(/^default-src 'none';(?!.*unsafe)/);
  });

  test("a session reaches the listed routes alone, and only from this site", async () => {
    const existing = new Set(harness.server.routes.map(signatureOf));
    expect([...BROWSER_ROUTES].filter((route) => !existing.has(route))).toEqual([]);
    expect(
      [...BROWSER_ROUTES].filter((route) => /export|crypt|journal|events|open|settings|updates/.test(route)),
    ).toEqual([]);
    const stack = await harness.newStack("closed");
    for (const call of [`GET ${stack}/export`, `GET ${stack}/updates`, `POST ${stack}/decrypt`, `DELETE ${stack}`])
      expect([call, (await browse(call)).status]).toEqual([call, 401]);
    const add = ["POST /api/admin/users", { name: "forged" }] as const;
    expect((await harness.send(...add, null, { cookie, ...newKey() })).status).toBe(401);
    for (const site of ["cross-site", "same-site"])
      expect((await browse(...add, { "sec-fetch-site": site })).status).toBe(403);
    expect((await browse(...add, { "idempotency-key": "" })).status).toBe(400);
    expect((await harness.send("OPTIONS /api/admin/users")).headers.get("access-control-allow-origin")).toBeNull();
    expect(JSON.stringify(await harness.ok("GET /api/admin/users"))).not.toContain("forged");
  });

  test("an action that is sent again is applied once, even after a restart, and its answer is not stored in plain", async () => {
    await harness.newUser("repeater");
    const add = ["POST /api/admin/users/repeater/tokens", { description: "once" }, newKey()] as const;
    const answers = await Promise.all([browse(...add), browse(...add), browse(...add)]);
    await harness.close();
    await harness.start();
    answers.push(await browse(...add));
    expect(new Set(answers.map(({ status, text }) => `${status} ${text}`)).size).toBe(1);
    expect((await harness.ok("GET /api/admin/users/repeater/tokens")).tokens).toHaveLength(2);
    expect((await harness.dump()).join()).not.toContain(JSON.parse(answers[0]!.text).token);
    expect((await browse(add[0], { description: "other" }, add[2])).status).toBe(409);
    // A refusal has changed nothing, so the form can be corrected and sent again.
    const key = newKey();
    expect((await browse("POST /api/admin/users", { name: "not a name" }, key)).status).toBe(400);
    expect((await browse("POST /api/admin/users", { name: "corrected" }, key)).status).toBe(200);
  });

  test("no view has a secret or a secret ID, and a search does not find one", async () => {
    const stack = await harness.newStack("dev");
    const state = (id: string) => [
      thing("role", {
        id,
        additionalSecretOutputs: ["id"],
        inputs: { key: secret(`hush-${id}`) },
        outputs: { key: "hush-echo" },
      }),
      thing("user", { inputs: { arn: `arn:${id}` } }),
    ];
    await harness.ok(`POST ${stack}/import`, stateOf(...state("hush-one")));
    const { path, lease } = await harness.begin(stack, {
      program: { config: { "p:key": { string: "hush-config", secret: true } } },
    });
    const events = state("hush-two").map((next, sequence) => ({
      sequence,
      resourcePreEvent: {
        metadata: { op: "update", urn: next.urn, old: state("hush-one")[sequence], new: next, diffs: ["key", "arn"] },
      },
    }));
    await harness.ok(`POST ${path}/events/batch`, { events }, lease);
    await harness.ok(`PATCH ${path}/checkpoint`, stateOf(...state("hush-two")), lease);
    await harness.ok(`POST ${path}/complete`, { status: "succeeded" }, lease);
    const masked = [
      "outline",
      "update?update=2",
      "steps?update=2",
      ...["role", "user"].map((name) => `resource?urn=${thing(name).urn}`),
    ];
    for (const name of [
      ...masked,
      "facts",
      "overview",
      "updates",
      "changes?update=2",
      `resource-history?urn=${thing("role").urn}`,
    ]) {
      const { status, text } = await browse(`GET /api/console/stacks/acme/p/dev/${name}`);
      expect([name, status, text]).toEqual([name, 200, expect.not.stringContaining("hush")]);
      if (masked.includes(name)) expect(text).toContain("[secret]");
    }
    expect([(await view("search?find=hush")).total, (await view("search?find=thing::role")).items[0].id]).toEqual([
      0,
      "[secret]",
    ]);
  });

  test("the list and the search keep to the user's roles, and index a stack from an older database", async () => {
    const stack = await harness.newStack("indexed");
    const reference = thing("needle", { type: "pulumi:pulumi:StackReference", inputs: { name: "dev" } });
    await harness.ok(`POST ${stack}/import`, stateOf(reference));
    await harness.expire((await harness.begin(stack)).id);
    await harness.server.instance.database.db.deleteFrom("stack_indexes").execute();
    const seen = [];
    for (const role of ["view", "outputs", undefined]) {
      const as = { cookie: await harness.signIn(await harness.newUser(`has-${role}`, role, stack)) };
      const stacks = (await view("stacks", as)).map(({ references, updates }) => [
        references,
        updates.map(({ result }) => result),
      ]);
      seen.push([stacks, (await view("search?find=needle", as)).total]);
    }
    expect(seen).toEqual([
      [[[["acme/p/dev"], ["lost", "succeeded"]]], 1],
      [[[[], []]], 0],
      [[], 0],
    ]);
  });

  test("an environment is edited around its secrets, and one is revealed on record", async () => {
    const [api, own] = ["/api/esc/environments/acme/p/e", "environments/acme/p/e"];
    await harness.ok("POST /api/esc/environments/acme", { project: "p", name: "e" });
    await harness.ok(
      `PATCH ${api}`,
      "# kept\nvalues:\n  size: 1\n  db:\n    key: {fn::secret: hush-one}\n  other:\n    fn::secret: hush-two\n",
    );
    const { text, revision, secrets } = await view(own);
    expect(text).not.toMatch(/hush|ciphertext/);
    expect(secrets.map(({ path }) => path)).toEqual(["db.key", "other"]);
    const save = async (body: object) => (await browse(`PUT /api/console/${own}`, { revision, ...body })).status;
    expect(await save({ text: text.replace(secrets[0].placeholder, "[hidden 000000000000]") })).toBe(400);
    expect(await save({ text: "values: [" })).toBe(400);
    expect(await save({ text: text.replace("size: 1", "size: 2").replace(secrets[1].placeholder, "hush-new") })).toBe(
      200,
    );
    expect(await save({ text })).toBe(409);
    expect((await harness.send(`GET ${api}/decrypt`)).text).toMatch(/# kept.*size: 2.*hush-one.*hush-new/s);
    expect((await browse(`POST /api/console/${own}/reveal`, secrets[0])).text).toBe('{"value":"hush-one"}');
    expect((await harness.ok("GET /api/admin/audit")).entries[0]).toMatchObject({
      action: "environment.reveal",
      details: { path: "db.key" },
    });
  });

  test("a browser gets only the origin of a webhook's URL", async () => {
    const hook = { displayName: "chat", payloadUrl: "https://chat.example.com/hush", secret: "hush", active: false };
    for (const { text } of [await browse("POST /api/orgs/acme/hooks", hook), await browse("GET /api/orgs/acme/hooks")])
      expect([text.includes("https://chat.example.com/…"), text.includes("hush")]).toEqual([true, false]);
  });
}
