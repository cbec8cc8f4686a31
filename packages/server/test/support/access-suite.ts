// Every route, called by every kind of caller.
import { Harness, type NewDatabase, ROOT, S, stateOf } from "./harness.js";

/** Each has the rights of those before it. The role is on the organization, or only on the stack or the environment. */
const RANKS = ["stranger", "read", "write", "admin"];
const P = "/api/stacks/:organization/:project";
const T = `${P}/:name`;
const U = `${T}/update/:update`;
const O = "/api/admin/organizations/:organization";
const C = "/:organization/:project/:name";
const ESC = "/api/esc/environments";
const E = `${ESC}/:organization/:project/:name`;
const OLD = "/api/preview/environments";
const OLD_E = `${OLD}/:organization/:name`;
const KEYS = { plaintext: "", plaintexts: [""], ciphertexts: [] };

type Need =
  | "nothing"
  | "user"
  | "self"
  | "root"
  | "lease"
  | "update's lease"
  | `${"organization" | "stack" | "environment" | "documents"} ${string}`;
type Row = [string, Need, number, unknown?];

/** The route, what it needs, the status for those who have that, and the body. */
const TABLE: Row[] = [
  ["GET /healthz", "nothing", 200],
  ["GET /api/capabilities", "nothing", 200],
  ["GET /console.css", "nothing", 200],
  ["GET /console.js", "nothing", 200],
  ["POST /sign-in", "nothing", 303, "token=root-token"],
  ["GET /metrics", "user", 200],
  ["GET /api/user", "user", 200],
  ["GET /api/user/organizations/default", "user", 200],
  ["GET /api/user/stacks", "user", 200],
  ["POST /api/checkpoints", "user", 204, { checkpoints: [] }],
  ["GET /", "user", 200],
  ["GET /audit", "user", 200],
  ["POST /sign-out", "user", 303],
  ["GET /api/admin/users", "root", 200],
  ["POST /api/admin/users", "root", 409, { name: "acme" }],
  ["DELETE /api/admin/users/:user", "root", 204],
  ["POST /api/admin/organizations", "root", 409, { name: "acme" }],
  ["GET /api/admin/audit", "root", 200],
  ["GET /api/admin/users/:user/tokens", "self", 200],
  ["POST /api/admin/users/:user/tokens", "self", 200],
  ["DELETE /api/admin/users/:user/tokens/:id", "self", 404],
  [`HEAD ${P}`, "organization read", 200],
  [`GET ${O}/roles`, "organization read", 200],
  [`POST ${P}`, "organization write", 409, { stackName: "dev" }],
  [`DELETE ${O}`, "organization admin", 409],
  [`PUT ${O}/roles/:user`, "organization admin", 204, { role: "read" }],
  [`DELETE ${O}/roles/:user`, "organization admin", 204],
  [`GET ${O}/audit`, "organization admin", 200],
  [`GET ${T}`, "stack read", 200],
  [`GET ${T}/export`, "stack read", 200],
  [`GET ${T}/export/:version`, "stack read", 200],
  [`GET ${T}/updates`, "stack read", 200],
  [`GET ${T}/updates/latest`, "stack read", 200],
  [`GET ${T}/updates/:version/journal`, "stack read", 200],
  [`GET ${T}/roles`, "stack read", 200],
  [`GET ${U}`, "stack read", 200],
  [`GET ${U}/events`, "stack read", 200],
  [`POST ${T}/preview`, "stack read", 200],
  [`POST ${T}/encrypt`, "stack read", 200, KEYS],
  [`POST ${T}/batch-encrypt`, "stack read", 200, KEYS],
  [`POST ${T}/decrypt`, "stack read", 400, { ciphertext: "AAAA" }],
  [`POST ${T}/batch-decrypt`, "stack read", 200, KEYS],
  [`POST ${T}/bulk-decrypt`, "stack read", 200, KEYS],
  [`GET ${C}`, "stack read", 200],
  [`GET ${C}/graph`, "stack read", 200],
  [`GET ${C}/resource`, "stack read", 404],
  [`GET ${C}/updates`, "stack read", 200],
  [`GET ${C}/updates/:version`, "stack read", 200],
  [`GET ${C}/previews/:update`, "stack read", 404],
  [`POST ${T}/update`, "stack write", 200],
  [`POST ${T}/refresh`, "stack write", 200],
  [`POST ${T}/destroy`, "stack write", 200],
  // It is another user's update, which only its author may start.
  [`POST ${U}`, "stack write", 403],
  [`POST ${U}/cancel`, "stack write", 204],
  [`POST ${T}/import`, "stack write", 200, stateOf()],
  [`POST ${T}/rename`, "stack write", 409, { newName: "dev" }],
  [`PATCH ${T}/tags`, "stack write", 204],
  [`DELETE ${T}`, "stack write", 204],
  [`DELETE ${T}?force=true`, "stack admin", 204],
  [`POST ${T}/prune`, "stack admin", 200, { keep: 1000 }],
  [`PUT ${T}/roles/:user`, "stack admin", 204, { role: "read" }],
  [`DELETE ${T}/roles/:user`, "stack admin", 204],
  [`POST ${U}/renew_lease`, "lease", 200, { duration: 60 }],
  [`POST ${U}/events/batch`, "lease", 204],
  [`POST ${U}/complete`, "lease", 200, { status: "failed" }],
  [`PATCH ${U}/checkpoint`, "update's lease", 204, stateOf()],
  [`PATCH ${U}/journalentries`, "update's lease", 204],
  [`PUT ${U}/uploads/:upload/:position`, "update's lease", 204, { data: "" }],

  ["GET /oidc/.well-known/openid-configuration", "nothing", 404],
  ["GET /oidc/.well-known/jwks", "nothing", 404],
  ...[ESC, OLD].flatMap((path): Row[] => [
    [`GET ${path}`, "user", 200],
    [`POST ${path}/:organization/yaml/check`, "documents read", 200, "values: {}"],
    [`POST ${path}/:organization/yaml/open`, "documents read", 200, "values: {}"],
    [`GET ${path}/:organization/yaml/open/:session`, "documents read", 404],
  ]),
  [`GET ${ESC}/:organization`, "documents read", 200],
  [`POST ${ESC}/:organization`, "organization write", 409, { project: "p", name: "dev" }],
  [`POST ${OLD_E}`, "organization write", 409],
  [`POST ${E}/clone`, "environment clone", 409, { name: "dev" }],
  ...[E, `${E}/versions/:version`, OLD_E].flatMap((path): Row[] => [
    [`GET ${path}`, "environment read", 200],
    [`GET ${path}/decrypt`, "environment read", 200],
    [`POST ${path}/open`, "environment read", 200],
  ]),
  ...[E, OLD_E].flatMap((path): Row[] => [
    [`GET ${path}/open/:session`, "environment read", 404],
    [`PATCH ${path}`, "environment write", 200, "values: {}"],
    [`DELETE ${path}`, "environment write", 204],
  ]),
  ...["versions", "roles", "tags", "tags/:tag", "versions/tags", "versions/tags/:tag"].map((rest): Row => [
    `GET ${E}/${rest}`,
    "environment read",
    200,
  ]),
  [`POST ${E}/tags`, "environment write", 409, { name: "stable", value: "yes" }],
  [`PATCH ${E}/tags/:tag`, "environment write", 200, { newTag: { value: "no" } }],
  [`DELETE ${E}/tags/:tag`, "environment write", 204],
  [`POST ${E}/versions/tags`, "environment write", 409, { name: "stable" }],
  [`PATCH ${E}/versions/tags/:tag`, "environment write", 204],
  [`DELETE ${E}/versions/tags/:tag`, "environment write", 204],
  // The only revision has no other to stand in for it.
  [`POST ${E}/versions/:version/retract`, "environment admin", 400],
  [`PUT ${E}/roles/:user`, "environment admin", 204, { role: "read" }],
  [`DELETE ${E}/roles/:user`, "environment admin", 204],
];

export function describeAccess(newDatabase: NewDatabase): void {
  let harness: Harness;
  let updateId: string;
  const callers: Record<string, string | null> = { nobody: null, wrong: "token wrong" };

  /** Puts back what a call has removed. */
  async function prepare(): Promise<void> {
    await harness.send("POST /api/admin/users", { name: "somebody" });
    for (const project of ["p", "default"]) {
      const environment = `${ESC}/acme/${project}/dev`;
      await harness.send(`POST ${ESC}/acme`, { project, name: "dev" });
      for (const tags of ["tags", "versions/tags"])
        await harness.send(`POST ${environment}/${tags}`, { name: "stable", value: "yes" });
      for (const role of RANKS.slice(1)) await harness.ok(`PUT ${environment}/roles/environment-${role}`, { role });
    }
    if ((await harness.status("POST /api/stacks/acme/p", { stackName: "dev" })) !== 200) return;
    for (const role of RANKS.slice(1)) await harness.ok(`PUT ${S}/roles/stack-${role}`, { role });
    const { id, path } = await harness.begin(S, { as: author });
    await harness.ok(`POST ${path}/cancel`);
    updateId = id;
  }
  let author: string;

  beforeAll(async () => {
    harness = await Harness.create(newDatabase);
    author = await harness.newUser("author", "write");
    callers.revoked = await harness.newUser("revoked", "admin");
    const [{ id }] = (await harness.ok("GET /api/admin/users/revoked/tokens")).tokens;
    await harness.ok(`DELETE /api/admin/users/revoked/tokens/${id}`);
    callers.expired = `token ${(await harness.ok("POST /api/admin/users/admin/tokens", { expiresInSeconds: 0.001 })).token}`;
    callers.stranger = await harness.newUser("stranger");
    for (const role of RANKS.slice(1)) {
      callers[`organization ${role}`] = await harness.newUser(`organization-${role}`, role);
      callers[`stack ${role}`] = await harness.newUser(`stack-${role}`);
      callers[`environment ${role}`] = await harness.newUser(`environment-${role}`);
    }
    callers.root = ROOT;
    await prepare();
  });
  afterAll(() => harness.close());

  function fill(route: string, values: Record<string, string> = {}): string {
    const all: Record<string, string> = {
      organization: "acme",
      project: "p",
      name: "dev",
      user: "somebody",
      version: "1",
      id: "0",
      upload: "7d1f0c52-6f0b-4b7e-9a55-3c1d2e4f5a6b",
      position: "0",
      tag: "stable",
      session: "0",
      update: updateId,
      ...values,
    };
    return route.replace(/:(\w+)/g, (_, name: string) => all[name]!);
  }

  function expected(need: Need, caller: string, allowed: number): number {
    if (need === "nothing") return allowed;
    if (["nobody", "wrong", "revoked", "expired"].includes(caller) || need.endsWith("lease")) return 401;
    if (need === "user" || caller === "root") return allowed;
    if (need === "root" || need === "self") return 403;
    const [scope, needed = ""] = need.split(" ");
    const [held, role = "stranger"] = caller.split(" ");
    const reaches = ["organization", scope === "documents" ? "environment" : scope];
    if (role === "stranger" || !reaches.includes(held)) return 404;
    // It reads one environment, and creates another in the organization.
    if (needed === "clone") return expected("organization write", caller, allowed);
    return RANKS.indexOf(role) >= RANKS.indexOf(needed) ? allowed : 403;
  }

  test("the table has every route", () => {
    const listed = new Set(TABLE.map(([route]) => route.split("?")[0]));
    expect(harness.server.routes.map(({ method, path }) => `${method} ${path}`).sort()).toEqual([...listed].sort());
  });

  test.each(TABLE)("%s needs %s", async (...[route, need, allowed, body]) => {
    const isPage = !/ \/(api|metrics|healthz|oidc)/.test(route);
    for (const [caller, authorization] of Object.entries(callers)) {
      const headers: Record<string, string> =
        isPage && authorization ? { cookie: await harness.signIn(authorization) } : {};
      const send = (values = {}) => harness.send(fill(route, values), body, isPage ? null : authorization, headers);
      const { status, text } = await send();
      expect([caller, status]).toEqual([caller, expected(need, caller, allowed)]);
      // What is not theirs looks exactly like what does not exist.
      if (caller === "stranger" && status === 404) expect(text).toBe((await send({ organization: "absent" })).text);
      if (caller === "stranger" && need === "user") expect(text).not.toContain("acme");
      if (caller === "stranger" && need === "self") expect((await send({ user: caller })).status).toBe(allowed);
      if (status === 204 && route.startsWith("DELETE")) await prepare();
    }
    expect(harness.logged).toEqual([]);
  });

  test.each(TABLE.filter(([, need]) => need.endsWith("lease")))(
    "%s takes only its own %s, while that lasts",
    async (...[route, need, allowed, body]) => {
      const name = `leased-${route.split(/\W+/).at(-1)}`;
      const stack = await harness.newStack(name);
      const send = (update: { id: string }, { lease }: { lease: string }, values = {}) =>
        harness.status(fill(route, { name, update: update.id, ...values }), body, lease);
      const preview = await harness.begin(stack, { kind: "preview", as: callers["organization read"]! });
      const [cancelled, foreign] = [
        await harness.begin(stack),
        await harness.begin(await harness.newStack(name, "stranger")),
      ];
      await harness.ok(`POST ${cancelled.path}/cancel`);
      const expired = await harness.begin(stack);
      await harness.expire(expired.id);
      const before = await harness.dump();
      expect([await send(cancelled, cancelled), await send(expired, expired)]).toEqual([403, 403]);
      expect([await send(expired, foreign), await send(foreign, foreign)]).toEqual([401, 401]);
      expect(await harness.dump()).toEqual(before);
      const held = await harness.begin(stack);
      expect([await send(expired, expired), await send(held, expired), await send(held, preview)]).toEqual([
        403, 401, 401,
      ]);
      expect(await send(preview, preview)).toBe(need === "lease" ? allowed : 403);
      expect(await send(held, held)).toBe(allowed);
    },
  );

  test("another organization's update or ciphertext gives nothing away in a stack of one's own", async () => {
    const own = await harness.newStack("own", "stranger");
    const { ciphertext } = await harness.ok(`POST ${S}/encrypt`, { plaintext: "aHVzaA==" });
    const answer = async (call: string, body?: object) => {
      const { status, text } = await harness.send(call, body, callers.stranger);
      return [status, text];
    };
    expect(await answer(`POST ${own}/decrypt`, { ciphertext })).toEqual(
      await answer(`POST ${own}/decrypt`, { ciphertext: "AAAA" }),
    );
    for (const call of ["GET @", "GET @/events", "POST @", "POST @/cancel"]) {
      const of = (id: string) => answer(call.replace("@", `${own}/update/${id}`));
      expect(await of(updateId)).toEqual(await of("0".repeat(32)));
    }
    expect((await harness.ok(`POST ${S}/decrypt`, { ciphertext })).plaintext).toBe("aHVzaA==");
  });

  test("a reader may run any dry run, and a lease is not renewed for one who has lost the role", async () => {
    const stack = await harness.newStack("demoted");
    const dry = await harness.begin(stack, {
      kind: "destroy",
      as: callers["organization read"]!,
      program: { options: { dryRun: true } },
    });
    const checkpoints = [
      {
        stack: { organization: "acme", project: "p", name: "demoted" },
        updateID: dry.id,
        lease: dry.token,
        state: stateOf(),
      },
    ];
    expect(await harness.status("POST /api/checkpoints", { checkpoints }, callers["organization read"]!)).toBe(403);
    const as = await harness.newUser("leaver", "write", stack);
    const { updateID } = await harness.ok(`POST ${stack}/update`, {}, as);
    const { path, lease } = await harness.begin(stack, { as });
    await harness.ok(`PUT ${stack}/roles/leaver`, { role: "read" });
    expect(await harness.status(`POST ${stack}/update/${updateID}`, {}, as)).toBe(403);
    expect(await harness.status(`POST ${path}/renew_lease`, { duration: 60 }, lease)).toBe(403);
    await harness.ok("DELETE /api/admin/organizations/acme/roles/leaver");
    expect(await harness.status(`GET ${stack}`, undefined, as)).toBe(404);
  });

  test("a session ends with its token, leads nowhere else, and is not opened from another site", async () => {
    const cookie = await harness.signIn(await harness.newUser("visitor"));
    const visit = async () => (await harness.send("GET /", undefined, null, { cookie })).status;
    expect(await visit()).toBe(200);
    expect((await harness.send("GET /api/user", undefined, null, { cookie })).status).toBe(401);
    const [{ id }] = (await harness.ok("GET /api/admin/users/visitor/tokens")).tokens;
    await harness.ok(`DELETE /api/admin/users/visitor/tokens/${id}`);
    expect(await visit()).toBe(401);
    for (const next of ["//127.0.0.1:1", "/\\127.0.0.1:1", "http://127.0.0.1:1"])
      expect((await harness.send("POST /sign-in", `token=root-token&next=${next}`, null)).headers.get("location")).toBe(
        "/",
      );
    expect(
      (await harness.send("POST /sign-in", "token=root-token", null, { "sec-fetch-site": "cross-site" })).status,
    ).toBe(403);
  });

  test("tokens and leases are stored only as hashes, the audit log says who did what, and one administrator stays", async () => {
    const { token, path } = await harness.begin(await harness.newStack("audited"), { as: author });
    await harness.ok(`POST ${path}/cancel`);
    const stored = (await harness.dump()).join();
    for (const secret of [token, "root-token", author.split(" ")[1]]) expect(stored).not.toContain(secret);
    const { entries } = await harness.ok("GET /api/admin/organizations/acme/audit");
    expect(entries.slice(0, 3)).toMatchObject([
      {
        actor: "admin",
        action: "update.cancel",
        address: "127.0.0.1",
        details: { stack: "acme/p/audited", version: 1 },
      },
      { actor: "author", action: "update.start" },
      { actor: "admin", action: "stack.create" },
    ]);
    expect(await harness.status("DELETE /api/admin/users/admin")).toBe(409);
  });
}
