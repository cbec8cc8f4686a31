import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { logIn, logOut, whoAmI, Workspace } from "../src/index.js";

const root = mkdtempSync(join(tmpdir(), "purlin-helpers-"));
/** The user's name tells which credentials came. */
const server = createServer(({ url, headers }, response) => {
  const { authorization = "none", "x-gate": gate = "-" } = headers as IncomingHttpHeaders & { "x-gate"?: string };
  response.statusCode = authorization === "token refused" ? 401 : url === "/api/user" ? 200 : 404;
  response.end(JSON.stringify({ githubLogin: `${authorization} ${gate}` }));
});
let url: string;
beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
});
afterAll(() => (server.close(), rmSync(root, { recursive: true })));

/** A folder with a helper that gives these answers by reason, and notes its arguments and requests. */
function withHelper(answers: Record<string, object | string>, name = "helper") {
  const cwd = mkdtempSync(join(root, "case-"));
  const cases = Object.entries(answers).map(([reason, answer]) => {
    const text = typeof answer === "string" ? answer : `echo '${JSON.stringify({ version: 1, ...answer })}'`;
    return `*${reason}*) ${text};;`;
  });
  const script = `#!/bin/sh\nread -r request\necho "$*$request" >> "$0.log"\ncase "$request" in ${cases.join(" ")} esac\n`;
  writeFileSync(join(cwd, name), script, { mode: 0o755 });
  const notices: string[] = [];
  const use = <T>(env: Record<string, string>, work: (workspace: Workspace) => Promise<T>) =>
    Workspace.use({ cwd, env: { PATH: cwd, PULUMI_HOME: cwd, ...env }, onNotice: (text) => notices.push(text) }, work);
  const read = (file: string) => readFileSync(join(cwd, file), "utf8");
  const user = async (env = {}) =>
    (await use({ PULUMI_BACKEND_URL: url, PULUMI_CREDENTIAL_HELPER: name, ...env }, whoAmI)).user;
  return { cwd, use, read, user, notices, requests: () => read(`${name}.log`).trim().split("\n") };
}

test("a helper's token and headers win over a given token, and `none` turns it off", async () => {
  const { user, requests } = withHelper({ initial: { accessToken: "one", headers: { "X-Gate": ["a", "b"] } } });
  const env = { PULUMI_ACCESS_TOKEN: "given", PULUMI_CREDENTIAL_HELPER_ARGS: '["$HOME; "]' };
  expect([await user(env), await user({ ...env, PULUMI_CREDENTIAL_HELPER: "none" }), requests()]).toEqual([
    "token one a, b",
    "token given -",
    [`$HOME; {"version":1,"reason":"initial","selectedBackendUrl":"${url}"}`],
  ]);
});

test("a helper may give headers alone, or decline", async () => {
  expect(await withHelper({ initial: { headers: { "X-Gate": ["a"] } } }).user()).toBe("none a");
  expect(await withHelper({ initial: "echo {}" }).user({ PULUMI_ACCESS_TOKEN: "given" })).toBe("token given -");
});

test.each([
  ["expired", { accessToken: "old", expiresAt: "2001-01-01T00:00:00Z" }],
  ["rejected", { accessToken: "refused" }],
])("credentials that are %s are renewed once for all calls", async (reason, initial) => {
  const { user, requests } = withHelper({ initial, [reason]: { accessToken: "new" } });
  expect([await user(), requests().length]).toEqual(["token new -", 2]);
});

test("a renewal that fails is reported, with what the helper says", async () => {
  const { user, notices } = withHelper({ initial: { accessToken: "refused" }, rejected: "echo sign in >&2; exit 4" });
  await expect(user()).rejects.toMatchObject({ code: "LOGIN_REQUIRED" });
  expect(notices).toEqual(
    expect.arrayContaining(["sign in", expect.stringMatching(/cannot be renewed.*failed \(4\)/)]),
  );
});

test("one on PATH chooses the backend if the user has not, and adds variables that are not set", async () => {
  const initial = { backendUrl: `${url}/`, accessToken: "one", env: { NEW: "helper", SET: "helper" } };
  const { use, requests } = withHelper({ initial }, "pulumi-credential-helper");
  const seen = await use({ SET: "user" }, async (own) => [await whoAmI(own), own.options.env, own.context.env]);
  const env = { NEW: "helper", SET: "user" };
  expect([...seen, requests()]).toMatchObject([{ url }, env, env, ['{"version":1,"reason":"initial"}']]);
});

test("login saves the helper and none of its credentials, and logging out of all forgets it", async () => {
  const { use, read, cwd } = withHelper({ initial: { accessToken: "hush" } });
  await use({}, (workspace) => logIn(workspace, url, { credentialHelper: "./helper", credentialHelperArgs: ["a"] }));
  const stored = () => JSON.parse(read("credentials.json"));
  expect(stored()).toMatchObject({ current: url, credentialHelper: { path: join(cwd, "helper"), args: ["a"] } });
  expect([stored().accounts[url].accessToken, (await use({}, whoAmI)).user]).toEqual(["", "token hush -"]);
  await use({}, (workspace) => logOut(workspace, { all: true }));
  expect(stored().credentialHelper).toBeUndefined();
});

test.each<[object | string, string, object?]>([
  ["echo hush", "one JSON object"],
  ["exit 3", "failed (3)"],
  [{ version: 2 }, "`version` as 1"],
  [`echo '{"accessToken": "hush"}'`, "`version` as 1"],
  [{ hush: 1 }, "a field that is not one of"],
  [{ accessToken: "hush hush" }, "`accessToken`"],
  [{ backendUrl: "file://hush" }, "only where no backend is selected"],
  [{ headers: { Authorization: ["hush"] } }, "`headers`"],
  [{ headers: { "X-Gate": "hush" } }, "`headers`"],
  [{ env: { PULUMI_ACCESS_TOKEN: "hush" } }, "`env`"],
  [{ expiresAt: "hush" }, "`expiresAt`"],
  [{}, "JSON list", { PULUMI_CREDENTIAL_HELPER_ARGS: "hush" }],
  [{}, "not an executable file", { PULUMI_CREDENTIAL_HELPER: "./absent" }],
])("%j is refused for %s, and is not quoted", async (...[initial, problem, env]) => {
  const error = await withHelper({ initial })
    .user(env)
    .catch((failure) => failure);
  expect(error).toMatchObject({ code: "CREDENTIAL_HELPER_FAILED", message: expect.stringContaining(problem) });
  expect(error.message).not.toContain("hush");
});
