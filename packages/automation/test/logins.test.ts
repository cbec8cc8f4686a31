// Against a stand-in for the few routes of Pulumi Cloud that a login and a stack's config need.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { parseRemote } from "../src/git.js";
import { Project, purlin } from "./project.js";

const CREDENTIALS = "../home/credentials.json";
let url: string;
let cloud: { token: string; refreshToken: string; renewals: number; created?: object; warning?: string };
beforeEach(() => void (cloud = { token: "valid", refreshToken: "refresh-0", renewals: 0 }));

const server = createServer(async (request, response) => {
  const body = await text(request);
  const answer = (status: number, json: object) =>
    response.writeHead(status, cloud.warning ? { "X-Pulumi-Warning": cloud.warning } : {}).end(JSON.stringify(json));
  if (request.url === "/api/oauth/token") {
    if (body !== `grant_type=refresh_token&refresh_token=${cloud.refreshToken}`)
      return answer(400, { error: "invalid_grant", error_description: body });
    const count = ++cloud.renewals;
    Object.assign(cloud, { token: `token-${count}`, refreshToken: `refresh-${count}` });
    return answer(200, { access_token: cloud.token, refresh_token: cloud.refreshToken, expires_in: 60 });
  }
  if (request.headers.authorization !== `token ${cloud.token}`) return answer(401, { message: "Unauthorized" });
  if (request.url === "/api/user") return answer(200, { githubLogin: "me" });
  if (request.url === "/api/stacks/me/p/remote") return answer(200, { config: { environment: "p/remote" } });
  if (request.url!.startsWith("/api/stacks/me/p/remote/")) return answer(200, { version: 3 });
  if (request.url === "/api/stacks/me/p") return answer(200, (cloud.created = JSON.parse(body)));
  answer(404, { message: "Not found" });
});
beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
});
afterAll(() => server.close().closeAllConnections());

async function withLogins(credentials: object, env: Record<string, string> = {}) {
  const project = await Project.create();
  project.write(CREDENTIALS, JSON.stringify(credentials));
  const workspace = await project.open({ PULUMI_BACKEND_URL: "", ...env });
  return { project, workspace, stored: () => JSON.parse(project.read(CREDENTIALS)) };
}
const loggedIn = (account: object, env?: Record<string, string>) =>
  withLogins({ current: url, accounts: { [url]: account } }, env);

describe("logins that Pulumi has encrypted", () => {
  const envelope = { $pulumiSecureStore: 1, backend: "tpm-file", algo: "aes-256-gcm", nonce: "AA==", data: "AA==" };

  test("never become a local backend, and are never overwritten", async () => {
    const { workspace, project, stored } = await withLogins(envelope);
    const commands = [
      () => purlin.whoAmI(workspace),
      () => purlin.logIn(workspace, project.env.PULUMI_BACKEND_URL!),
      () => purlin.logIn(workspace, url, { accessToken: "valid" }),
      () => purlin.logOut(workspace, { all: true }),
    ];
    for (const command of commands)
      await expect(command()).rejects.toMatchObject({ message: expect.stringContaining("has encrypted the logins") });
    expect(stored()).toEqual(envelope);
  });

  test("are not needed when the environment has the backend and the token", async () => {
    const { workspace } = await withLogins(envelope, { PULUMI_BACKEND_URL: url, PULUMI_ACCESS_TOKEN: "valid" });
    expect(await purlin.whoAmI(workspace)).toEqual({ user: "me", url });
  });

  test("a token is not stored in plain for a user who asks for the system's store", async () => {
    const { workspace, stored } = await withLogins({}, { PULUMI_CREDENTIAL_STORE: "os" });
    await expect(purlin.logIn(workspace, url, { accessToken: "valid" })).rejects.toMatchObject({ code: "USAGE" });
    expect(stored()).toEqual({});
  });
});

test("logins that are not a JSON object do not count as none", async () => {
  await expect(purlin.whoAmI((await withLogins([])).workspace)).rejects.toMatchObject({ code: "FILE_INVALID" });
});

describe("a refresh token", () => {
  test.each(["expired", undefined])("renews the token %s once for all calls, and is stored", async (accessToken) => {
    const { workspace, stored } = await loggedIn({ accessToken, refreshToken: "refresh-0", username: "me" });
    expect([(await purlin.whoAmI(workspace)).user, cloud.renewals]).toEqual(["me", 1]);
    expect(stored()).toMatchObject({
      accessTokens: { [url]: "token-1" },
      accounts: { [url]: { accessToken: "token-1", refreshToken: "refresh-1", username: "me" } },
    });
    expect(Date.parse(stored().accounts[url].tokenInformation.expiresAt)).toBeGreaterThan(Date.now());
  });

  test("renews a token that expires during a command, or takes the one that another command got", async () => {
    const { project, workspace } = await loggedIn({ accessToken: "valid", refreshToken: "refresh-0" });
    const other = await project.open({ PULUMI_BACKEND_URL: "" });
    const stacks = [await purlin.openStack(workspace, "remote"), await purlin.openStack(other, "remote")];
    cloud.token = "expired by now";
    for (const stack of stacks) expect(await purlin.getTags(stack)).toEqual({});
    expect(cloud.renewals).toBe(1);
  });

  test("outlasts `login`", async () => {
    const { workspace, stored } = await loggedIn({ accessToken: "expired", refreshToken: "refresh-0" });
    await purlin.logIn(workspace, url);
    expect(stored().accounts[url]).toMatchObject({ accessToken: "token-1", refreshToken: "refresh-1" });
  });

  test("is not used in place of a token from the environment", async () => {
    const account = { accessToken: "expired", refreshToken: "refresh-0" };
    const { workspace } = await loggedIn(account, { PULUMI_ACCESS_TOKEN: "wrong" });
    await expect(purlin.whoAmI(workspace)).rejects.toMatchObject({ code: "LOGIN_REQUIRED" });
    expect(cloud.renewals).toBe(0);
  });

  test("that is refused asks for a login, and is not printed", async () => {
    const { workspace, project } = await loggedIn({ accessToken: "expired", refreshToken: "revoked-token" });
    await expect(purlin.whoAmI(workspace)).rejects.toMatchObject({ code: "LOGIN_REQUIRED" });
    expect(project.notices[0]).toBe(`the login to ${url} cannot be renewed: the server answered 400 invalid_grant`);
  });
});

test("a server's warning is shown once", async () => {
  cloud.warning = "Your trial ends tomorrow";
  const { workspace, project } = await loggedIn({ accessToken: "valid" });
  await purlin.whoAmI(workspace);
  expect(project.notices).toEqual([`${url} says: Your trial ends tomorrow`]);
});

test("a stack with remote config is not run, read or migrated without it", async () => {
  const { workspace, project } = await loggedIn({ accessToken: "valid" });
  const stack = await purlin.openStack(workspace, "remote");
  const commands = [
    () => purlin.preview(stack),
    () => purlin.destroy(stack),
    () => purlin.listConfig(stack),
    async () => purlin.migrateStack(await project.open(), url, "remote"),
  ];
  for (const command of commands)
    await expect(Promise.resolve(command())).rejects.toMatchObject({
      code: "CONFIG_IS_REMOTE",
      message: expect.stringContaining('the environment "p/remote"'),
    });
  project.write("own.yaml", "config:\n  p:size: big\n");
  expect(await purlin.listConfig(await purlin.openStack(workspace, "remote", "own.yaml"))).toHaveProperty(["p:size"]);
});

test("a new stack gets the automatic tags, without the credentials of git's remote", async () => {
  const { project } = await loggedIn({ accessToken: "valid" });
  project.write("Pulumi.yaml", `name: p\nruntime: fake\ndescription: ${"é".repeat(200)}\n`);
  const git = (...args: string[]) => execFileSync("git", args, { cwd: project.root, env: project.env });
  git("init", "--quiet");
  git("remote", "add", "origin", "https://ci:password@git.example/team/infra.git");
  await purlin.createStack(await project.open({ PULUMI_BACKEND_URL: "" }), "dev");
  expect(cloud.created).toHaveProperty("tags", {
    "pulumi:project": "p",
    "pulumi:runtime": "fake",
    "pulumi:description": "é".repeat(128),
    "vcs:owner": "team",
    "vcs:repo": "infra",
    "vcs:kind": "git.example",
    "vcs:root": "project",
  });
});

test.each([
  ["git@github.com:team/infra.git", "github.com team infra"],
  ["ssh://git@gitlab.example:2222/group/sub/infra", "gitlab.example group sub/infra"],
  ["git@ssh.dev.azure.com:v3/org/project/infra", "dev.azure.com org project/_git/infra"],
  ["https://org@dev.azure.com/org/project/_git/infra", "dev.azure.com org project/_git/infra"],
  ["https://org.visualstudio.com/project/_git/infra", "dev.azure.com org project/_git/infra"],
  ["/srv/git/infra.git", ""],
  ["file:///srv/git/infra.git", ""],
])("the remote %s", (remote, expected) => {
  const { kind, owner, repo } = parseRemote(remote);
  expect([kind, owner, repo].join(" ").trim()).toBe(expected);
});
