import { jest } from "@jest/globals";
import { Harness, newSqlite, ROOT } from "../../server/test/support/harness.js";
import { ISSUER, JWKS, sign } from "../../server/test/support/issuer.js";
import { Shell } from "./session.js";

const open = jest.fn<(url: string) => Promise<unknown>>();
jest.unstable_mockModule("open", () => ({ default: open }));

let harness: Harness;
let admin: Shell;
function shellWith(env: object = {}): Shell {
  const shell = new Shell();
  Object.assign(shell.env, { PULUMI_BACKEND_URL: harness.server.url, ...env });
  return shell;
}

beforeAll(async () => {
  harness = await Harness.create(newSqlite);
  admin = shellWith({ PULUMI_ACCESS_TOKEN: "root-token", PULUMI_DEFAULT_ORGANIZATION: "acme" });
  await harness.newStack("dev");
  await harness.newUser("ci");
});
afterAll(() => harness.close());

test("teams are made, filled, given roles and removed", async () => {
  await admin.ok("admin team add crew --group a");
  await admin.ok("admin team set-groups crew b c");
  await admin.ok("admin team member add crew ci");
  await admin.ok("admin role set --team crew outputs --stack dev");
  expect(await admin.ok("admin team ls")).toMatch(/crew +b, c +ci/);
  expect(await admin.ok("admin role ls --stack dev")).toMatch(/team crew +outputs/);
  await admin.ok("admin team member rm crew ci");
  await admin.ok("admin role rm --team crew --stack dev");
  expect(await admin.json("admin role ls --stack dev --json")).toEqual([]);
  await admin.ok("admin team rm crew");
  expect(await admin.fails("admin team rm crew")).toContain("no such team");
  const actions = async (flags: string) =>
    (await admin.json(`admin audit --json ${flags}`)).map(({ action }) => action);
  expect(await actions("--stack dev --action role --user admin --since 1h")).toEqual(["role.remove", "role.set"]);
  expect(await actions("--until 2020-01-01")).toEqual([]);
  expect(await admin.fails("admin audit --since yesterday")).toContain("12h");
});

test("a job logs in under the rules of an issuer", async () => {
  admin.write("keys.json", `\uFEFF${JSON.stringify(JWKS)}\r\n`);
  await admin.ok(`admin issuer add ci ${ISSUER} --jwks keys.json`);
  await admin.ok("admin issuer set ci --max-expiration 10m");
  await admin.ok("admin issuer rule add ci --claim sub=job --claim sub=a=b --role view");
  await admin.ok("admin issuer rule add ci --claim sub=job --user ci");
  await admin.ok("admin issuer rule add ci --claim sub=* --deny");
  expect(await admin.ok("admin issuer rule ls ci")).toMatch(/1 +allow +role view +sub=job or a=b\n2 +allow +user ci/);
  const job = shellWith();
  const login = `login --oidc-token ${await sign()}`;
  expect(await job.fails(login, 3)).toContain('denies the subject "job"');
  await admin.ok("admin issuer rule rm ci 3");
  expect((await job.run(`${login} --oidc-expiration 1h`)).stderr).toContain("only 600 s");
  expect(await job.ok("stack ls")).toContain("dev");
  await job.ok(`login --oidc-token ${await sign({ scope: "user:ci" })}`);
  expect(await job.ok("whoami")).toBe("ci\n");
  expect(await job.fails(`${login} --oidc-org other`)).toContain("the OIDC token is for acme");
  expect(await job.fails("login --oidc-token nonsense")).toContain("not a JWT");
  expect(await admin.fails(login)).toContain("PULUMI_ACCESS_TOKEN is set");
  expect(await admin.ok("admin issuer ls")).toMatch(/ci +https:.* 600s +20/);
  await admin.ok("admin issuer rm ci");
  await job.fails("whoami", 3);
});

test("login --browser takes the token that comes with its nonce, and no other", async () => {
  const cookie = await harness.signIn(ROOT);
  open.mockImplementation(async (url) => {
    const { headers } = await fetch(url, { method: "POST", headers: { cookie }, redirect: "manual" });
    const back = headers.get("location")!;
    await fetch(back.replace(/accessToken=.*/, "accessToken=forged&nonce=0"));
    await fetch(back, { redirect: "manual" });
    return { on: () => undefined };
  });
  const shell = shellWith();
  await shell.ok("login --browser");
  expect(await shell.ok("whoami")).toBe("admin\n");
});

test("a command waits for as long as a limit says", async () => {
  const limited = await Harness.create(newSqlite, { rateLimit: 60 });
  const statuses = await Promise.all(Array.from({ length: 90 }, () => limited.status("GET /api/user")));
  const { code, stderr } = await shellWith({
    PULUMI_BACKEND_URL: limited.server.url,
    PULUMI_ACCESS_TOKEN: "root-token",
  }).run("whoami");
  await limited.close();
  expect([statuses.includes(429), code, stderr.includes("429")]).toEqual([true, 0, false]);
});
