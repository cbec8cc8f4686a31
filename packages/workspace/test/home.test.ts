import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { findProject, HomeFolder } from "../src/index.js";
import { folderWith } from "./folder.js";

const [A, B] = ["https://a.test", "https://b.test"];
const account = (accessToken: string) => ({ accessToken, username: "u", organizations: [], insecure: false });
const jsonAt = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

test("logins are added and removed one by one, in a file that only its owner reads", async () => {
  const home = new HomeFolder(folderWith());
  await home.logIn(A, account("one"));
  await home.logIn(B, account("two"));
  expect(statSync(join(home.path, "credentials.json")).mode & 0o777).toBe(0o600);
  expect([await home.currentLogin(), await home.account(A)]).toEqual([B, { accessToken: "one", insecure: false }]);
  await home.logOut(B);
  expect([await home.currentLogin(), await home.logins()]).toEqual([undefined, [A]]);
  await home.logOut(undefined);
  expect(await home.logins()).toEqual([]);
});

test("what Pulumi noted stays with its token, and an old file's token is read", async () => {
  const stored = {
    other: 1,
    accessTokens: { [B]: "old" },
    accounts: { [A]: { accessToken: "one", refreshToken: "r" } },
  };
  const home = new HomeFolder(folderWith({ "credentials.json": JSON.stringify(stored) }));
  expect((await home.account(B)).accessToken).toBe("old");
  await home.logIn(A, account("one"));
  expect(jsonAt(home.path, "credentials.json")).toMatchObject(stored);
  await home.logIn(A, account("two"));
  expect(jsonAt(home.path, "credentials.json").accounts[A]).toEqual(account("two"));
});

test("the default organization and the selected stack are kept for each backend, where Pulumi keeps them", async () => {
  const home = new HomeFolder(folderWith());
  const project = (await findProject(folderWith({ "Pulumi.yaml": "name: p" })))!;
  await home.setDefaultOrganization(A, "acme");
  expect([await home.defaultOrganization(A), await home.defaultOrganization(B)]).toEqual(["acme", undefined]);
  await home.selectStack(project, A, "dev");
  await home.selectStack(project, B, "prod");
  expect(await home.selectedStack(project, A)).toBe("dev");
  const hash = createHash("sha1").update(project.file.path).digest("hex");
  expect(jsonAt(home.path, "workspaces", `p-${hash}-workspace.json`).stack).toBe("prod");
  await home.selectStack(project, B, undefined);
  expect(await home.selectedStack(project, B)).toBeUndefined();
});

test("a damaged file is named, and not quoted", async () => {
  const home = new HomeFolder(folderWith({ "credentials.json": '{"token": hush' }));
  await expect(home.logins()).rejects.toThrow(/credentials\.json is not valid JSON$/);
});
