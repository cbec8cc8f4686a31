// What the roles below `read`, and the token of a run, can and cannot learn.
import { createUrn, SIGNATURE_KEY, SIGNATURES } from "@purlin/model";
import { OPERATOR } from "../../src/access/audit.js";
import { findRequester, requesterOf } from "../../src/access/requesters.js";
import { issueStackToken, revokeStackToken } from "../../src/access/stack-tokens.js";
import { ESC } from "./access-table.js";
import { Harness, type NewDatabase, S, stateOf, thing } from "./harness.js";

const secret = (fields: object) => ({ [SIGNATURE_KEY]: SIGNATURES.secret, ...fields });
const type = "pulumi:pulumi:Stack";
const ROOT_URN = createUrn({ stack: "dev", project: "p", type, name: "p-dev" });

export function describePrivileges(newDatabase: NewDatabase): void {
  let harness: Harness;
  let [shared, internal, update] = ["", "", ""];
  beforeAll(async () => {
    harness = await Harness.create(newDatabase);
    await harness.newStack("dev");
    const plaintexts = ['"shared"', '"internal"'].map((text) => btoa(text));
    [shared, internal] = (await harness.ok(`POST ${S}/batch-encrypt`, { plaintexts })).ciphertexts;
    const { path, lease } = await harness.begin(S, {
      program: { config: { "p:key": { string: internal, secret: true } } },
    });
    const created = thing("account", { id: "hush-id", outputs: { id: secret({ ciphertext: internal }) } });
    const events = [{ sequence: 0, resOutputsEvent: { metadata: { op: "create", old: null, new: created } } }];
    await harness.ok(`POST ${path}/events/batch`, { events }, lease);
    await harness.ok(`POST ${path}/cancel`);
    update = path.slice(S.length);
    const root = { urn: ROOT_URN, type, outputs: { url: "public", keys: [secret({ ciphertext: shared })] } };
    const inputs = { key: secret({ ciphertext: internal }), open: secret({ plaintext: '"hush"' }), size: 7 };
    await harness.ok(`POST ${S}/import`, stateOf(root, thing("database", { inputs, outputs: { key: "hush" } })));
  });
  afterAll(() => harness.close());

  /** Gives the status of a refusal. */
  async function decrypt(ciphertext: string, as: string): Promise<string | number> {
    const { status, text } = await harness.send(`POST ${S}/decrypt`, { ciphertext }, as);
    return status === 200 ? JSON.parse(atob(JSON.parse(text).plaintext)) : status;
  }
  const secretOutput = async (as: string, rest = "") =>
    (await harness.ok(`GET ${S}/export${rest}`, undefined, as)).deployment.resources[0].outputs.keys[0].ciphertext;

  test("`view` sees state and history with no secret, encrypted or not", async () => {
    const as = await harness.newUser("viewer", "view");
    let seen = "";
    for (const rest of ["", "/export", "/export/2", "/updates", "/updates/latest", `${update}/events`])
      seen += JSON.stringify(await harness.ok(`GET ${S}${rest}`, undefined, as));
    expect(["public", '"size":7', "p:key", "hush", shared, internal].map((text) => seen.includes(text))).toEqual([
      true,
      true,
      true,
      false,
      false,
      false,
    ]);
    expect([seen.includes("account"), await decrypt(shared, as)]).toEqual([true, 403]);
  });

  test("`view` sees an environment's definition without its ciphertexts", async () => {
    await harness.ok(`POST ${ESC}/acme`, { project: "p", name: "sealed" });
    await harness.ok(`PATCH ${ESC}/acme/p/sealed`, "values:\n  region: eu\n  key:\n    fn::secret: hush\n");
    const { text } = await harness.send(
      `GET ${ESC}/acme/p/sealed`,
      undefined,
      await harness.newUser("auditor", "view"),
    );
    expect(text).toMatch(/^values:\n {2}region: eu\n {2}key:\n {4}fn::secret:\s+"\[secret\]"\n$/);
  });

  test("a later user of the same name does not inherit what the first asked for", async () => {
    await harness.newUser("ada");
    const requester = requesterOf({ name: "ada", isAdmin: false });
    expect(await findRequester(harness.database, requester)).toMatchObject({ name: "ada" });
    await harness.ok("DELETE /api/admin/users/ada");
    await harness.newUser("ada");
    expect(await findRequester(harness.database, requester)).toBeUndefined();
  });

  test("`outputs` gets the outputs, and decrypts those alone", async () => {
    const as = await harness.newUser("consumer", "outputs", S);
    const state = await harness.ok(`GET ${S}/export`, undefined, as);
    expect(state.deployment.resources).toMatchObject([{ urn: ROOT_URN, outputs: { url: "public" } }]);
    expect(JSON.stringify(state)).not.toContain("database");
    expect([await decrypt(await secretOutput(as), as), await decrypt(internal, as)]).toEqual(["shared", 403]);
  });

  test("the two together add up, and not to `read`", async () => {
    const as = await harness.newUser("both", "view");
    await harness.ok(`PUT ${S}/roles/both`, { role: "outputs" });
    expect(await decrypt(await secretOutput(as), as)).toBe("shared");
    expect(await secretOutput(as, "/2")).toBe(btoa("[secret]"));
    expect([await decrypt(internal, as), await harness.status(`POST ${S}/preview`, {}, as)]).toEqual([403, 403]);
  });

  test.each(["view", "outputs"])("what `%s` exports cannot replace the state", async (role) => {
    const state = await harness.ok(`GET ${S}/export`, undefined, await harness.newUser(`exporter-${role}`, role));
    expect(await harness.send(`POST ${S}/import?force=true`, state)).toMatchObject({
      status: 400,
      text: expect.stringContaining("incomplete"),
    });
  });

  test("the token of a run has no more than its requester, opens only the environments that it names, and is revoked", async () => {
    await harness.newUser("requester", "write");
    const own = await harness.newStack("app");
    for (const [name, text] of Object.entries({
      base: "values: {a: 1}",
      named: "imports: [p/base]",
      other: "values: {b: 2}",
    })) {
      await harness.ok(`POST ${ESC}/acme`, { project: "p", name });
      await harness.ok(`PATCH ${ESC}/acme/p/${name}`, text);
    }
    const issue = () =>
      harness.database.write(async (queries) => {
        const stack = await queries.db
          .selectFrom("stacks")
          .selectAll()
          .where("name", "=", "app")
          .executeTakeFirstOrThrow();
        return issueStackToken(queries, OPERATOR, {
          requester: '{"name":"requester"}',
          stack,
          role: "write",
          description: "",
          expiresInSeconds: 600,
        });
      });
    const { id, token } = await issue();
    const as = `token ${token}`;
    expect([await decrypt(await secretOutput(as), as), await decrypt(internal, as)]).toEqual(["shared", 403]);
    expect(await harness.status(`GET ${await harness.newStack("private", "admin")}`, undefined, as)).toBe(404);

    const name = (...environments: string[]) =>
      harness.status("PUT /api/user/token/environments", { environments }, as);
    const names = ["p/named@latest", "absent", "./not a name"];
    expect([await name(...names), await name(...names), await name("p/other")]).toEqual([204, 204, 409]);
    const open = async (each: string) => [
      await harness.status(`POST ${ESC}/acme/yaml/open`, `imports: [p/${each}]`, as),
      await harness.status(`POST ${ESC}/acme/p/${each}/open`, {}, as),
    ];
    expect([await open("named"), await open("other")]).toEqual([
      [200, 200],
      [400, 400],
    ]);

    const { path, lease } = await harness.begin(own, { as });
    expect((await harness.ok(`GET ${own}/updates`)).updates).toMatchObject([{ author: "requester" }]);
    await harness.ok("PUT /api/admin/organizations/acme/roles/requester", { role: "view" });
    expect([
      await harness.status(`POST ${own}/update`, {}, as),
      await harness.status(`POST ${path}/renew_lease`, { duration: 60 }, lease),
    ]).toEqual([403, 403]);
    await expect(issue()).rejects.toThrow("no longer has the role write");
    await revokeStackToken(harness.database, id);
    expect(await harness.status("GET /api/user", undefined, as)).toBe(401);
  });
}
