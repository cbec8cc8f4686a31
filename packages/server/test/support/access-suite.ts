// Every route, called by every kind of caller.
import { readdirSync } from "node:fs";
import { OPERATOR } from "../../src/access/audit.js";
import { issueStackToken } from "../../src/access/stack-tokens.js";
import { type AccessTable, ESC, type Need } from "./access-table.js";
import { Harness, type NewDatabase, ROOT, S, stateOf } from "./harness.js";

/** What each role is enough for. */
const RIGHTS: Record<string, string[]> = {
  outputs: ["any", "outputs"],
  view: ["any", "view"],
  read: ["any", "outputs", "view", "read"],
  write: ["any", "outputs", "view", "read", "write"],
  admin: ["any", "outputs", "view", "read", "write", "admin"],
};
const ROLES = Object.keys(RIGHTS);
const TABLES: AccessTable[] = [];
for (const file of readdirSync(new URL("access", import.meta.url)).sort())
  TABLES.push((await import(`./access/${file.replace(/ts$/, "js")}`)).table);
const TABLE = TABLES.flatMap(({ rows }) => rows);
const FOR_RUNS = new Set(TABLES.flatMap(({ forRuns = [] }) => forRuns));

export function describeAccess(newDatabase: NewDatabase): void {
  let harness: Harness;
  let updateId: string;
  let author: string;
  const prepared: Record<string, string> = {};
  /** A name is where the role is, the role, and how the caller has it. A name of one word is of a token with no role. */
  const callers: Record<string, string | null> = { nobody: null, wrong: "token wrong" };

  /** Puts back what a call has removed. */
  async function prepare(): Promise<void> {
    await harness.send("POST /api/admin/users", { name: "somebody" });
    for (const project of ["p", "default"]) {
      const environment = `${ESC}/acme/${project}/dev`;
      const isNew = (await harness.status(`POST ${ESC}/acme`, { project, name: "dev" })) === 200;
      for (const role of isNew ? ROLES.slice(1) : [])
        await harness.ok(`PUT ${environment}/roles/environment-${role}`, { role });
    }
    if ((await harness.status("POST /api/stacks/acme/p", { stackName: "dev" })) === 200) await prepareStack();
    for (const table of TABLES) Object.assign(prepared, await table.prepare?.(harness));
  }

  /** All features depend on the user, the stack and the environment. Anything else belongs to the route's own table. */
  async function restoreAfter(route: string): Promise<void> {
    if (/(users\/:user|:name)(\?|$)/.test(route)) return prepare();
    const table = TABLES.find(({ rows }) => rows.some(([each]) => each === route));
    Object.assign(prepared, await table?.prepare?.(harness));
  }

  async function prepareStack(): Promise<void> {
    for (const role of ROLES) await harness.ok(`PUT ${S}/roles/stack-${role}`, { role });
    const { id, path } = await harness.begin(S, { as: author });
    await harness.ok(`POST ${path}/cancel`);
    updateId = id;
    callers["stack write run"] = await runToken("dev", "write");
    callers["stack read run"] = await runToken("dev", "read");
    callers["stack outputs run"] = await runToken("other", "write");
  }

  /** Its requester may do everything, so whatever it is refused is the token's own limit. */
  async function runToken(name: string, role: "read" | "write"): Promise<string> {
    const { token } = await harness.database.write(async (queries) => {
      const stack = await queries.db
        .selectFrom("stacks")
        .selectAll()
        .where("name", "=", name)
        .executeTakeFirstOrThrow();
      const request = { requester: '{"name":"admin"}', stack, role, description: "", expiresInSeconds: 3600 };
      return issueStackToken(queries, OPERATOR, request);
    });
    return `token ${token}`;
  }

  beforeAll(async () => {
    harness = await Harness.create(newDatabase);
    author = await harness.newUser("author", "write");
    callers.revoked = await harness.newUser("revoked", "admin");
    const [{ id }] = (await harness.ok("GET /api/admin/users/revoked/tokens")).tokens;
    await harness.ok(`DELETE /api/admin/users/revoked/tokens/${id}`);
    callers.expired = `token ${(await harness.ok("POST /api/admin/users/admin/tokens", { expiresInSeconds: 0.001 })).token}`;
    callers.stranger = await harness.newUser("stranger");
    for (const role of ROLES) {
      callers[`organization ${role}`] = await harness.newUser(`organization-${role}`, role);
      callers[`stack ${role}`] = await harness.newUser(`stack-${role}`);
      if (role !== "outputs") callers[`environment ${role}`] = await harness.newUser(`environment-${role}`);
    }
    callers.root = ROOT;
    await harness.newStack("other");
    await prepare();
    for (const table of TABLES) Object.assign(callers, await table.callers?.(harness));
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
      ...prepared,
      ...values,
    };
    return route.replace(/:(\w+)/g, (_, name: string) => all[name]!);
  }

  function expected(route: string, need: Need, caller: string, allowed: number): number {
    const [scope = "", needed = ""] = need.split(" ");
    const [held = "", role, kind] = caller.split(" ");
    if (need === "nothing") return allowed;
    if (scope === "only") return caller === needed ? allowed : 401;
    if ((!role && caller !== "stranger" && caller !== "root") || need.endsWith("lease")) return 401;
    // Only a user's own token opens a session in the console.
    if ((kind === "run" || kind === "job") && isPage(route)) return 401;
    if (kind === "run" && !FOR_RUNS.has(route)) return 403;
    if (need === "run") return kind === "run" ? allowed : 403;
    if (need === "user" || caller === "root") return allowed;
    if (need === "root" || need === "self") return 403;
    if (kind === "run" && scope !== "stack") return scope !== "organization" || needed === "any" ? allowed : 403;
    if (!role || !["organization", scope === "documents" ? "environment" : scope].includes(held)) return 404;
    if (scope === "environment" && role === "outputs") return 404;
    // It reads one environment, and creates another in the organization.
    if (needed === "clone") return role === "view" ? 403 : expected(route, "organization write", caller, allowed);
    return RIGHTS[role]!.includes(needed) ? allowed : 403;
  }

  function isPage(route: string): boolean {
    return !/ \/(api|metrics|healthz|oidc)/.test(route);
  }

  test("the table has every route", () => {
    const listed = new Set(TABLE.map(([route]) => route.split("?")[0]));
    expect(harness.server.routes.map(({ method, path }) => `${method} ${path}`).sort()).toEqual([...listed].sort());
  });

  // The limit on failed sign-ins takes any answer but 401 of another route for proof that the token is right.
  test("a route that needs nothing is marked as such", () => {
    const open = TABLE.flatMap(([route, need]) => (need === "nothing" ? route.split("?")[0] : []));
    const marked = harness.server.routes.filter(({ admits }) => admits === "anyone");
    expect(new Set(marked.map(({ method, path }) => `${method} ${path}`))).toEqual(new Set(open));
  });

  test.each(TABLE)("%s needs %s", async (...[route, need, allowed, body]) => {
    for (const caller of Object.keys(callers)) {
      const authorization = callers[caller];
      const headers: Record<string, string> =
        isPage(route) && authorization ? { cookie: await harness.signIn(authorization) } : {};
      const send = (values = {}) =>
        harness.send(fill(route, values), body, isPage(route) ? null : authorization, headers);
      const { status, text } = await send();
      expect([caller, status]).toEqual([caller, expected(route, need, caller, allowed)]);
      // What is not theirs looks exactly like what does not exist.
      if (caller === "stranger" && status === 404) expect(text).toBe((await send({ organization: "absent" })).text);
      if (caller === "stranger" && need === "user") expect(text).not.toContain("acme");
      if (caller === "stranger" && need === "self") expect((await send({ user: caller })).status).toBe(allowed);
      if (status < 300 && route.startsWith("DELETE")) await restoreAfter(route);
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
    const visit = async () =>
      (await harness.send("GET /api/console/session", undefined, null, { cookie, "x-purlin-console": "1" })).status;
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
    await harness.ok("DELETE /api/admin/users/operator");
    expect(await harness.status("DELETE /api/admin/users/admin")).toBe(409);
  });
}
