// Environments: their secrets, revisions and imports, and what a document can make the server do.
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readAll } from "node:stream/consumers";
import { createLocalJWKSet, jwtVerify } from "jose";
import { Harness, type NewDatabase, ROOT, stateOf } from "./harness.js";

const ALL = "/api/esc/environments/acme";

export function describeEnvironments(newDatabase: NewDatabase): void {
  let harness: Harness;
  /** Two stand-ins for Vault, of which the operator allows the first. The path `moved` redirects to the second. */
  const vaults = [0, 1].map(() => {
    const seen: { url: string; token: unknown; body: string }[] = [];
    const server = createServer(async (request, response) => {
      seen.push({ url: request.url!, token: request.headers["x-vault-token"], body: await readAll(request) });
      if (request.url!.includes("moved"))
        return response.writeHead(307, { location: `${vaults[1].url()}/v1/kv` }).end();
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ auth: { client_token: "issued" }, data: { key: "from-vault" } }));
    });
    return { seen, server, url: () => `http://127.0.0.1:${server.address().port}` };
  });

  beforeAll(async () => {
    for (const { server } of vaults) await once(server.listen(0, "127.0.0.1"), "listening");
    const env = {
      VAULT_ADDR: vaults[0].url(),
      VAULT_TOKEN: "the-server's",
      AWS_ACCESS_KEY_ID: "own",
      AWS_SECRET_ACCESS_KEY: "own",
    };
    const allowedHosts = [new URL(vaults[0].url()).host];
    harness = await Harness.create(newDatabase, { env, allowedHosts, publicUrl: "https://purlin.test/" });
  });
  afterAll(async () => {
    await harness.close();
    for (const { server } of vaults) server.close().closeAllConnections();
  });
  afterEach(() => expect(harness.logged).toEqual([]));

  async function create(name: string, ...texts: string[]) {
    await harness.ok(`POST ${ALL}`, { project: "p", name });
    for (const text of texts) await harness.ok(`PATCH ${ALL}/p/${name}`, text);
    return `${ALL}/p/${name}`;
  }
  const plain = ({ value }) =>
    Array.isArray(value) ? value.map(plain) : value && typeof value === "object" ? valuesOf(value) : value;
  const valuesOf = (properties = {}) =>
    Object.fromEntries(Object.entries(properties).map(([key, each]) => [key, plain(each)]));
  async function open(path: string, body?: string, as = ROOT) {
    const { status, text } = await harness.send(`POST ${path}/open`, body, as);
    const { id, diagnostics } = JSON.parse(text);
    if (status !== 200) return diagnostics.map(({ summary }) => summary).join("\n");
    return valuesOf(
      (await harness.ok(`GET ${path.replace(/\/versions\/.*/, "")}/open/${id}`, undefined, as)).properties,
    );
  }
  const openDocument = (document: object, as = ROOT) => open(`${ALL}/yaml`, JSON.stringify(document), as);

  test("a secret is in no row in plain, and the log says who saw it", async () => {
    const path = await create("secret", "# Kept.\nvalues:\n  a:\n    fn::secret: hush-hush\n  b: ${a}!\n");
    expect((await harness.send(`GET ${path}`)).text).toMatch(/^# Kept.\n[^]*ciphertext: /);
    expect((await harness.send(`POST ${ALL}/yaml/check`, "imports: [p/secret]")).text).not.toContain("hush-hush");
    expect(await open(path)).toEqual({ a: "hush-hush", b: "hush-hush!" });
    expect((await harness.send(`GET ${path}/decrypt`)).text).toContain('fn::secret: "hush-hush"');
    const stored = (await harness.dump()).join();
    for (const spelling of ["hush-hush", btoa("hush-hush")]) expect(stored).not.toContain(spelling);
    const { entries } = await harness.ok("GET /api/admin/organizations/acme/audit");
    expect(entries.slice(0, 4).map(({ action, details }) => `${action} ${details.environment}`)).toEqual(
      ["decrypt", "open", "update", "create"].map((action) => `environment.${action} acme/p/secret`),
    );
  });

  test("a ciphertext opens only in its own environment and in a clone, and a session only for its user", async () => {
    const path = await create("source", "values: {a: {fn::secret: hush-hush}}");
    const { text } = await harness.send(`GET ${path}`);
    expect(await harness.status(`PATCH ${await create("other")}`, text)).toBe(400);
    expect(await open(`${ALL}/yaml`, text)).toContain("only in the environment that it was made for");
    await harness.ok(`POST ${path}/clone`, { name: "copy", preserveHistory: true });
    const { id } = await harness.ok(`POST ${path}/open`);
    expect(
      await harness.status(`GET ${path}/open/${id}`, undefined, await harness.newUser("other-reader", "read")),
    ).toBe(404);
    expect((await harness.ok(`GET ${path}/open/${id}?property=a`)).value).toBe("hush-hush");
    await harness.ok(`DELETE ${path}`);
    expect([await open(`${ALL}/p/copy`), (await harness.ok(`GET ${ALL}/p/copy/versions`)).length]).toEqual([
      { a: "hush-hush" },
      2,
    ]);
  });

  test("an import needs a role of its own, and looks absent without one", async () => {
    await create("hidden", "values: {a: 1}");
    const path = await create("shown", "imports: [p/hidden]");
    const as = await harness.newUser("narrow", "write", path);
    const absent = await openDocument({ imports: ["p/absent"] }, as);
    expect(await open(path, undefined, as)).toBe(absent.replace("absent", "hidden"));
    expect(await openDocument({ values: { a: "${environments.p.hidden.a}" } }, as)).toContain(
      "p/hidden that you may read",
    );
    expect(await harness.status(`PATCH ${path}`, "imports: [p/hidden]", as)).toBe(400);
    await harness.ok(`PUT ${ALL}/p/hidden/roles/narrow`, { role: "read" });
    expect(await open(path, undefined, as)).toEqual({ a: 1 });
  });

  test("a document with errors is not saved, and of two saves on one revision only one is", async () => {
    const path = await create("raced");
    const { diagnostics } = JSON.parse((await harness.send(`PATCH ${path}`, "values:\n  a: ${b}\n  c: ${c}\n")).text);
    expect(diagnostics.map(({ range }) => range.begin.line)).toEqual([2, 3]);
    const headers = { "if-match": (await harness.send(`GET ${path}`)).headers.get("etag")! };
    const saves = await Promise.all(
      [1, 2, 3].map((a) => harness.send(`PATCH ${path}`, `values: {a: ${a}}`, ROOT, headers)),
    );
    expect(saves.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
    expect(await open(path)).toEqual({ a: saves.findIndex(({ status }) => status === 200) + 1 });
  });

  test("an import may name a revision or a tag, and a retracted revision is erased", async () => {
    const path = await create("versioned", "values: {a: good}", "values: {a: pasted-by-mistake}", "values: {a: last}");
    await harness.ok(`POST ${path}/versions/tags`, { name: "stable", revision: 3 });
    const at = async (version: string) => (await openDocument({ imports: [`p/versioned${version}`] })).a;
    expect([await at(""), await at("@2"), await at("@stable")]).toEqual(["last", "good", "pasted-by-mistake"]);
    await harness.ok(`POST ${path}/versions/3/retract`, { reason: "a mistake" });
    expect([await at("@3"), await at("@stable")]).toEqual(["good", "good"]);
    const rows = await harness.database.db.selectFrom("environment_revisions").selectAll().execute();
    expect(JSON.stringify(rows)).not.toContain("pasted-by-mistake");
    expect(await harness.ok(`GET ${path}/versions?before=4&count=1`)).toMatchObject([
      { number: 3, retracted: { replacement: 2 } },
    ]);
  });

  test.each(["command", "file", "variable", "sops"])("there is no provider %s", async (name) => {
    expect(await openDocument({ values: { a: { [`fn::open::${name}`]: {} } } })).toContain(`no provider "${name}"`);
  });

  test("it uses no credentials of its own, and calls only what its operator allows", async () => {
    const [allowed, other] = vaults;
    const read = (address: string, path: string) =>
      openDocument({
        values: {
          a: {
            "fn::open::vault-secrets": { login: { address, token: "theirs" }, read: { b: { path, field: "key" } } },
          },
        },
      });
    expect(await read(allowed.url(), "kv")).toEqual({ a: { b: "from-vault" } });
    expect(await read(other.url(), "kv")).toContain("may not call");
    expect(await read(allowed.url(), "moved")).toEqual(expect.any(String));
    for (const [name, inputs] of Object.entries({ "vault-login": { address: allowed.url() }, "aws-login": {} }))
      expect(await openDocument({ values: { a: { [`fn::open::${name}`]: inputs } } })).toContain("credentials");
    expect([other.seen, new Set(allowed.seen.map(({ token }) => token))]).toEqual([[], new Set(["theirs"])]);
  });

  test("its OIDC token names the environment and the user, under the keys that it publishes", async () => {
    const login = { "fn::open::vault-login": { address: vaults[0].url(), jwt: { role: "deploy" } } };
    const path = await create("oidc", JSON.stringify({ values: { login } }));
    expect((await open(path)).login.token).toBe("issued");
    const { issuer, jwks_uri: keysAt } = await harness.ok("GET /oidc/.well-known/openid-configuration");
    const keys = createLocalJWKSet(await harness.ok(`GET ${new URL(keysAt).pathname}`));
    const claims = async () => (await jwtVerify(JSON.parse(vaults[0].seen.at(-1)!.body).jwt, keys, { issuer })).payload;
    expect([issuer, await claims()]).toMatchObject([
      "https://purlin.test/oidc",
      { aud: "vault:acme", sub: "pulumi:environments:org:acme:env:p/oidc", trigger_user: "admin" },
    ]);
    // A document that is only sent cannot pass for a stored one.
    await openDocument({ values: { login } });
    expect((await claims()).sub).toBe("pulumi:environments:org:acme:env:<yaml>");
  });

  test("a stack's outputs are read only by those with a role on it", async () => {
    const root = {
      urn: "urn:pulumi:net::p::pulumi:pulumi:Stack::p-net",
      type: "pulumi:pulumi:Stack",
      outputs: { id: "vpc-1" },
    };
    await harness.ok(`POST ${await harness.newStack("net")}/import`, stateOf(root));
    const path = await create("outputs", "values: {s: {fn::open::pulumi-stacks: {stacks: {net: {stack: p/net}}}}}");
    expect(await open(path)).toEqual({ s: { net: { id: "vpc-1" } } });
    expect(await open(path, undefined, await harness.newUser("outsider", "read", path))).toContain(
      "no stack p/net that you may read",
    );
  });
}
