import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { jest } from "@jest/globals";
import * as download from "@purlin/plugin-host/download";
import { findToken, newest, parseConstraint, readCliConfig, secureUrl } from "../src/index.js";
import { unzip } from "../src/unzip.js";
import { zip } from "./zip.js";

const requests: download.Link[] = [];
jest.unstable_mockModule("@purlin/plugin-host/download", () => ({
  ...download,
  async getJson(link: download.Link) {
    requests.push(link);
    if (link.url.includes("denied")) throw new download.Refusal(link.url, 401);
    return { "modules.v1": "/v1/modules" };
  },
}));
const { discover, Server } = await import("../src/client.js");

const root = mkdtempSync(join(tmpdir(), "purlin-registry-"));
afterAll(() => rmSync(root, { recursive: true }));

async function homeWith(files: Record<string, string>, variables = {}) {
  const HOME = mkdtempSync(join(root, "home-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(HOME, path)), { recursive: true });
    writeFileSync(join(HOME, path), text, { mode: 0o755 });
  }
  const context = { env: { HOME, ...variables }, cwd: HOME, output: () => undefined };
  const config = await readCliConfig(context.env, HOME);
  return {
    server: new Server(config, context),
    token: async (host: string) => (await findToken(host, config, context))?.value,
  };
}

test("a token comes from its variable, a credentials block, the file of `login`, or a helper", async () => {
  const { token } = await homeWith(
    {
      ".tofurc":
        '# A comment.\ncredentials "a.test" { token = "file" }\ncredentials "b.test" { token = "file" }\ncredentials_helper "mine" { args = ["x"] }',
      ".terraform.d/credentials.tfrc.json": JSON.stringify({ credentials: { "c.test": { token: "login" } } }),
      ".terraform.d/plugins/terraform-credentials-mine": '#!/bin/sh\necho "{\\"token\\": \\"$*\\"}"',
    },
    { TF_TOKEN_a_test: "variable" },
  );
  expect(await Promise.all(["a", "b", "c", "d"].map((name) => token(`${name}.test`)))).toEqual([
    "variable",
    "file",
    "login",
    "x get d.test",
  ]);
});

test("a host says where its modules are, unless the CLI configuration does", async () => {
  const { server } = await homeWith(
    { ".tofurc": 'host "b.test" {\n services = { "modules.v1" = "https://c.test/m/" }\n}' },
    { TF_TOKEN_a_test: "t" },
  );
  expect((await discover(server, "a.test", "module")).href).toBe("https://a.test/v1/modules/");
  expect((await discover(server, "b.test", "module")).href).toBe("https://c.test/m/");
  expect(requests).toEqual([
    { url: "https://a.test/.well-known/terraform.json", headers: { authorization: "Bearer t" } },
  ]);
  await expect(discover(server, "a.test", "provider")).rejects.toThrow("not a provider registry");
  await expect(discover(server, "denied.test", "module")).rejects.toMatchObject({
    hint: expect.stringContaining("TF_TOKEN_denied_test"),
  });
});

test("a damaged CLI configuration is refused with its line, and so is a URL without TLS", async () => {
  await expect(homeWith({ ".tofurc": '\ncredentials "a" { token = }' })).rejects.toThrow(/\.tofurc:2/);
  expect(() => secureUrl("http://a.test/")).toThrow("not an https:// URL");
});

test.each([
  ["", "2.0.0"],
  ["~> 1.1", "1.2.0"],
  [">= 1, != 2.0.0, < 1.2", "1.1.0"],
  ["3.0.0-beta", "3.0.0-beta"],
])("the constraint %j chooses %s", (text, version) => {
  const releases = ["1.1.0", "1.2.0", "2.0.0", "3.0.0-beta"].map((each) => ({ version: each }));
  expect(newest(releases, parseConstraint(text))).toEqual({ version });
});

test("an archive is unpacked, unless an entry leads out of its folder", async () => {
  const unpack = (name: string) => (
    writeFileSync(join(root, "a.zip"), zip(name, "text")),
    unzip(join(root, "a.zip"), join(root, "out"))
  );
  await unpack("in/file");
  expect(readFileSync(join(root, "out/in/file"), "utf8")).toBe("text");
  await expect(unpack("../file")).rejects.toThrow("its archive is refused");
});
