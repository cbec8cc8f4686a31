import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { startGitea, stopServers } from "../support/servers.js";

afterAll(stopServers);
afterAll(removeSandboxes);

test("a preview is one comment on a real Gitea, in which values stay text", async () => {
  const { url, token } = await startGitea();
  async function api(path: string, body?: object) {
    const headers = { authorization: `token ${token}`, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path}: ${text}`);
    return text;
  }
  await api("/user/repos", { name: "infra", auto_init: true, default_branch: "main" });
  await api("/repos/tester/infra/contents/change", { content: "eA==", new_branch: "change" });
  await api("/repos/tester/infra/pulls", { title: "Change", head: "change", base: "main" });
  await api("/repos/tester/infra/issues/1/comments", { body: "Looks good." });

  const box = await Sandbox.create({ GITEA_TOKEN: token });
  const command = `preview --all --stack dev --comment=${url}/tester/infra/pulls/1`;
  expect((await box.program(`new Thing("first");`).ok(command)).stderr).toContain("#1 is created");
  const markup = "\n```\n</details><h1>big</h1>\n[link](http://127.0.0.1/)";
  box.program(`exports.text = ${JSON.stringify(markup)}; console.log(exports.text); new Thing("<h1>name</h1>");`);
  expect((await box.ok(command)).stderr).toContain("#1 is updated");
  const [other, own, ...more] = JSON.parse(await api("/repos/tester/infra/issues/1/comments"));
  expect([other.body, own.body.includes("first"), more]).toEqual(["Looks good.", false, []]);
  const html = await api("/markdown", { Mode: "comment", Text: own.body });
  expect([html.includes("&lt;h1&gt;big"), /<h1|<a /.test(html)]).toEqual([true, false]);
});
