// Who a caller is: sign-on, teams, and the exchange of a job's OIDC token.
import { findRequester, requesterOf } from "../../src/access/requesters.js";
import { authenticate } from "../../src/access/tokens.js";
import { Harness, type NewDatabase, S } from "./harness.js";
import { exchangeForm, FAULTS, ISSUER, ISSUERS, JWKS, logInJob, sign, startIssuer, trust } from "./issuer.js";

const ACME = "/api/admin/organizations/acme";

export function describeIdentity(newDatabase: NewDatabase): void {
  let harness: Harness;
  let provider: Awaited<ReturnType<typeof startIssuer>>;
  beforeAll(async () => {
    provider = await startIssuer();
    harness = await Harness.create(newDatabase, {
      allowedHosts: [provider.host],
      publicUrl: "http://127.0.0.1:1",
      signOnIssuer: provider.url,
      signOnClientId: "purlin",
      signOnAllow: ["email=*@acme.example"],
      signInLimit: 0,
    });
    await harness.newStack("dev");
    await harness.ok(`POST ${ACME}/teams`, { name: "platform", groups: ["Platform Engineers"] });
    await harness.ok(`PUT ${S}/team-roles/platform`, { role: "write" });
    await trust(harness, { name: "ci", url: ISSUER, maxExpiration: 600 }, {});
  });
  afterAll(async () => {
    provider.close();
    await harness.close();
  });

  const exchange = (jwt: string, scope = "", fields = {}) =>
    harness.send("POST /api/oauth/token", exchangeForm(jwt, scope, fields), null);

  describe("an OIDC token", () => {
    test("gets a token that expires, reaches one organization, and leads to no other token", async () => {
      const answer = JSON.parse((await exchange(await sign())).text);
      expect(answer).toMatchObject({ expires_in: 600, token_type: "token" });
      const job = `token ${answer.access_token}`;
      expect(await harness.ok("GET /api/user", undefined, job)).toMatchObject({
        githubLogin: "oidc:acme/ci",
        organizations: [{ name: "acme" }],
      });
      expect(await harness.ok("GET /api/user/organizations/default", undefined, job)).toEqual({ GitHubLogin: "acme" });
      await harness.begin(await harness.newStack("deployed"), { as: job });
      expect(await harness.status(`GET ${await harness.newStack("private", "admin")}`, undefined, job)).toBe(404);
      expect((await harness.ok(`GET ${ACME}/audit?action=token`)).entries).toMatchObject([
        { actor: "oidc:acme/ci", action: "token.exchange", details: { issuer: "ci", subject: "job" } },
      ]);
      expect(JSON.stringify(await harness.ok("GET /api/admin/users"))).not.toContain("oidc");
      await harness.database.db
        .updateTable("tokens")
        .set({ expires: 1 })
        .where("user_name", "=", "oidc:acme/ci")
        .where("expires", "<=", Date.now() + 600_000)
        .execute();
      expect(await harness.status("GET /api/user", undefined, job)).toBe(401);
    });

    test("for a user reaches only that organization, and ends with its issuer, as do the runs that it asked for", async () => {
      await harness.newUser("carol", "read");
      const own = await harness.newStack("own", "carol");
      await harness.ok(`PUT ${own}/roles/carol`, { role: "admin" });
      const iss = "https://personal.example.com";
      const id = await trust(
        harness,
        { name: "personal", url: `${iss}/` },
        { tokenType: "personal", userLogin: "carol" },
      );
      const job = await logInJob(harness, { iss }, "user:carol");
      expect([
        await harness.status(`GET ${S}`, undefined, job),
        await harness.status(`GET ${own}`, undefined, job),
      ]).toEqual([200, 404]);
      expect(JSON.stringify(await harness.ok("GET /api/user/stacks", undefined, job))).not.toContain("own");
      expect(await harness.status("POST /api/admin/users/carol/tokens", {}, job)).toBe(403);
      expect((await exchange(await sign({ iss }), "user:admin")).status).toBe(401);
      const requester = requesterOf(await authenticate(harness.database, job.split(" ")[1], ""));
      expect(await findRequester(harness.database, requester)).toMatchObject({ scope: { organization: "acme" } });
      await harness.ok(`DELETE ${ISSUERS}/${id}`);
      expect(await harness.status(`GET ${S}`, undefined, job)).toBe(401);
      expect(await findRequester(harness.database, requester)).toBeUndefined();
    });

    test.each([...Object.entries(FAULTS), ["a future time of issue", () => sign({ iat: Date.now() })] as const])(
      "with %s is refused",
      async (_, make) => {
        const jwt = await make({});
        const { status, text } = await exchange(jwt);
        expect([status, text.includes(jwt)]).toEqual([401, false]);
      },
    );

    test("needs a policy that allows it, and none that denies it", async () => {
      const iss = "https://rules.example.com";
      await trust(
        harness,
        { name: "rules", url: iss },
        { rules: { sub: "repo:acme/*", '"kubernetes.io".namespace': ["ci", "cd"] } },
        { rules: { sub: "cloud", aud: "sts" } },
        { tokenType: "team", teamName: "platform", rules: { sub: "repo:acme/*" } },
        { decision: "deny", rules: { sub: "*:pull_request" } },
      );
      const pod = (namespace: string) => ({ sub: "repo:acme/shop", "kubernetes.io": { namespace } });
      for (const [claims, scope, status] of [
        [pod("cd"), "", 200],
        [pod("cd"), "admin", 401],
        [pod("other"), "", 401],
        [{ sub: "repo:acme/shop" }, "", 401],
        [{ sub: "repo:acme/shop" }, "team:platform", 200],
        [{ sub: "repo:acme/shop" }, "team:other", 401],
        [{ sub: "repo:acme/shop:pull_request" }, "team:platform", 401],
        [{ sub: "cloud", aud: ["x", "sts"] }, "", 200],
        [{ sub: "cloud" }, "", 401],
      ] as const)
        expect([claims, scope, (await exchange(await sign({ iss, ...claims }), scope)).status]).toEqual([
          claims,
          scope,
          status,
        ]);
      const forged = await FAULTS["another key"]!({});
      expect((await exchange(forged, "", { audience: "urn:pulumi:org:absent\0" })).text).toBe(
        (await exchange(forged)).text,
      );
    });

    test("is checked with discovered keys, which are fetched from a private address only if that is allowed", async () => {
      await trust(harness, { name: "discovered", url: provider.url, jwks: null }, {});
      const before = provider.calls.length;
      for (let count = 0; count < 3; count++) await logInJob(harness, { iss: provider.url });
      expect(provider.calls.slice(before)).toEqual(["/jwks_uri"]);
      const other = await startIssuer();
      for (const url of [other.url, `https://${other.host}`])
        expect(await harness.send(`POST ${ISSUERS}`, { name: "x", url })).toMatchObject({
          status: 424,
          text: expect.stringContaining("--allow-host"),
        });
      other.close();
      expect(other.calls).toEqual([]);
      expect(await harness.status(`POST ${ISSUERS}`, { name: "x", url: `${provider.url}/absent` })).toBe(424);
    });

    test("issuers, policies and requests that are unsafe or malformed are refused", async () => {
      const issuer = { name: "x", url: "https://x.example.com", jwks: JWKS };
      for (const fields of [
        { jwks: { keys: [{ kty: "oct", k: "AA" }] } },
        { jwks: { keys: [{ ...JWKS.keys[0], d: "AA" }] } },
        { thumbprints: ["a"] },
        { name: "a\0" },
        { url: "ci" },
      ])
        expect([fields, await harness.status(`POST ${ISSUERS}`, { ...issuer, ...fields })]).toEqual([fields, 400]);
      const change = `PATCH /api/orgs/acme/auth/policies/${await trust(harness, issuer)}`;
      const policy = { decision: "allow", tokenType: "organization", rules: { sub: "a" } };
      for (const fields of [
        { rules: {} },
        { rules: { aud: "a" } },
        { rules: { "a..b": "a" } },
        { tokenType: "team" },
        { teamName: "a" },
        { tokenType: "runner" },
        { roleID: "owner" },
      ])
        expect([fields, await harness.status(change, { policies: [{ ...policy, ...fields }] })]).toEqual([fields, 400]);
      expect(await harness.status(change, { policies: [policy], version: 1 })).toBe(409);
      for (const fields of [
        { grant_type: "refresh_token" },
        { scope: "team:" },
        { expiration: "-1" },
        { audience: "acme" },
      ])
        expect([fields, (await exchange(await sign(), "", fields)).status]).toEqual([fields, 400]);
    });
  });

  describe("sign-on", () => {
    async function signOn(claims: object, make: (claims: object) => Promise<string> = sign, query = "") {
      const begun = await harness.send("GET /sign-on?next=/acme/p/dev", undefined, null);
      const { state, nonce } = Object.fromEntries(new URL(begun.headers.get("location")!).searchParams);
      provider.idToken = await make({ iss: provider.url, aud: "purlin", nonce, ...claims });
      const cookie = begun.headers.get("set-cookie")!.split(";")[0]!;
      const { status, text, headers } = await harness.send(
        `GET /sign-on/callback?${query || `code=1&state=${state}`}`,
        undefined,
        null,
        { cookie },
      );
      const session = /purlin-session=([^;]+)/.exec(headers.get("set-cookie") ?? "")?.[1];
      return { status, text, location: headers.get("location"), session, as: `token ${session}` };
    }
    const alice = { sub: "1", preferred_username: "Alicé@acme.example", groups: ["Platform Engineers", "a\0", 7] };
    const mayTag = async (as: string) => (await harness.status(`PATCH ${S}/tags`, {}, as)) === 204;

    test("makes a user, who has the roles of a group's team for as long as the provider names the group", async () => {
      const { as, location } = await signOn(alice);
      expect([location, await mayTag(as)]).toEqual(["/acme/p/dev", true]);
      expect((await harness.ok(`GET ${ACME}/teams`)).teams).toEqual([
        { name: "platform", groups: ["Platform Engineers"], members: [], groupMembers: ["Alice"] },
      ]);
      expect(await harness.ok(`GET ${S}/roles`)).toEqual({ roles: [], teams: [{ team: "platform", role: "write" }] });
      await harness.ok(`PATCH ${ACME}/teams/platform`, { groups: [] });
      expect(await mayTag(as)).toBe(false);
      await harness.ok(`PATCH ${ACME}/teams/platform`, { groups: ["Platform Engineers"] });
      const renamed = await signOn({ sub: "1", preferred_username: "admin", groups: [] });
      expect(await harness.ok("GET /api/user", undefined, renamed.as)).toMatchObject({
        name: "Alice",
        siteAdmin: false,
      });
      expect(await mayTag(as)).toBe(false);
      await signOn(alice);
      expect(await mayTag(as)).toBe(true);
      await harness.database.db.updateTable("user_groups").set({ expires: 1 }).execute();
      expect(await mayTag(as)).toBe(false);
    });

    test("admits a newcomer only by a team or a rule, and to no existing user unless an administrator links them", async () => {
      const statusOf = async (claims: object) => (await signOn({ sub: "2", ...claims })).status;
      await harness.ok(
        "POST /api/admin/organizations/frank/teams",
        { name: "all", groups: ["Sales"] },
        await harness.newUser("frank"),
      );
      expect(await statusOf({ email: "bob@acme.example", groups: ["Sales"] })).toBe(403);
      expect(await statusOf({ email: "bob@acmexexample", email_verified: true })).toBe(403);
      expect(await statusOf({ email: "admin@acme.example", email_verified: true })).toBe(409);
      expect(await statusOf({ email: "bob@acme.example", email_verified: true })).toBe(303);
      await harness.newUser("dave");
      await harness.ok("PUT /api/admin/users/dave/identity", { subject: "3" });
      expect(await harness.ok("GET /api/user", undefined, (await signOn({ sub: "3" })).as)).toMatchObject({
        name: "dave",
      });
    });

    test.each([
      ...Object.entries(FAULTS),
      ["another nonce", (claims: object) => sign({ ...claims, nonce: "x" })] as const,
    ])("refuses an ID token with %s", async (_, make) => {
      expect(await signOn(alice, make)).toMatchObject({ status: 401, session: undefined });
    });

    test("refuses an answer that this browser did not ask for", async () => {
      expect(await signOn(alice, sign, "code=1&state=other")).toMatchObject({ status: 401, session: undefined });
      expect(await harness.status("GET /sign-on/callback?code=1&state=other")).toBe(401);
    });

    test("hands a command line its token only on loopback, and only from its own form", async () => {
      const cookie = `purlin-session=${(await signOn(alice)).session}`;
      const send = (method: string, port: string, headers = {}) =>
        harness.send(
          `${method} /cli-login?cliSessionPort=${port}&cliSessionNonce=${"n".repeat(16)}&cliSessionDescription=<b>`,
          undefined,
          null,
          { cookie, ...headers },
        );
      expect((await send("GET", "1")).text).toContain("&#60;b&#62;");
      expect([
        (await send("POST", "1@example.com")).status,
        (await send("POST", "1", { "sec-fetch-site": "same-site" })).status,
      ]).toEqual([400, 403]);
      expect((await harness.ok("GET /api/admin/users/Alice/tokens")).tokens).toEqual([]);
      const { origin, searchParams } = new URL((await send("POST", "1")).headers.get("location")!);
      expect([origin, await mayTag(`token ${searchParams.get("accessToken")}`)]).toEqual(["http://127.0.0.1:1", true]);
      expect((await harness.ok("GET /api/admin/users/Alice/tokens")).tokens).toMatchObject([
        { description: "<b>", expires: expect.any(String) },
      ]);
    });
  });

  test("a member has a team's roles until leaving the organization, and a new stack can name its teams", async () => {
    const as = await harness.newUser("erin");
    await harness.ok(`PUT ${ACME}/teams/platform/members/erin`);
    expect(await harness.status("POST /api/stacks/acme/p", { stackName: "shared", teams: ["absent"] })).toBe(404);
    await harness.ok("POST /api/stacks/acme/p", { stackName: "shared", teams: ["platform"] });
    expect((await harness.ok("GET /api/user/stacks", undefined, as)).stacks).toMatchObject([
      { stackName: "dev" },
      { stackName: "shared" },
    ]);
    await harness.ok(`DELETE ${ACME}/roles/erin`);
    expect((await harness.ok("GET /api/user/stacks", undefined, as)).stacks).toEqual([]);
  });

  test("the audit log names an organization in each entry, and is filtered", async () => {
    const list = async (query: string) => (await harness.ok(`GET /api/admin/audit?${query}`)).entries;
    const all = await list("");
    expect(all.filter(({ organization }: { organization: unknown }) => !organization)).toEqual([]);
    await harness.newStack("share");
    expect(await list("stack=acme/p/share")).toMatchObject([{ action: "stack.create" }]);
    expect(await list("stack=acme/p/shared")).toMatchObject([{ action: "role.set" }, { action: "stack.create" }]);
    expect(await list("stack=acme/p/shared&action=role&user=admin")).toMatchObject([{ details: { team: "platform" } }]);
    expect([await list("action=rol"), await list("stack=acme/p/shared&user=erin")]).toEqual([[], []]);
    const [{ time }] = await list("stack=acme/p/share");
    expect([
      (await list(`stack=acme/p/share&since=${time}`)).length,
      (await list(`stack=acme/p/share&until=${time}`)).length,
    ]).toEqual([1, 0]);
    for (const query of ["since=yesterday", "stack=dev", "user=%00"])
      expect(await harness.status(`GET /api/admin/audit?${query}`)).toBe(400);
    expect(harness.logged).toEqual([]);
  });
}
