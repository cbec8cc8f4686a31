// Which addresses are asked on GitHub and GitLab, and which of them get the token.
import { jest } from "@jest/globals";
import { PurlinError } from "@purlin/model";
import type { Link } from "../src/download.js";

let asked: string[];
let answers: Record<string, unknown>;
async function answer({ url, headers }: Link) {
  asked.push([url, headers?.authorization].filter(Boolean).join(" "));
  if (url in answers) return answers[url];
  throw new PurlinError("PLUGIN_DOWNLOAD_FAILED", "HTTP 404");
}
jest.unstable_mockModule("../src/install/http.js", () => ({ getFile: answer, getJson: answer }));
const { chooseSource } = await import("../src/install/choose-source.js");
beforeEach(() => ((asked = []), (answers = {})));

const env = { GITHUB_TOKEN: "hub", GITLAB_TOKEN: "lab" };
const source = (server?: string) =>
  chooseSource({ kind: "resource", name: "x", server }, { env, cwd: "/", onBytes: () => undefined });
const FILE = "pulumi-resource-x-v1.0.0-linux-arm64.tar.gz";

test("without a server: the direct link, the API, and then Pulumi's own server", async () => {
  await expect(source().download("1.0.0", "linux-arm64", "/scratch")).rejects.toThrow("HTTP 404; HTTP 404; HTTP 404");
  expect(asked).toEqual([
    `https://github.com/pulumi/pulumi-x/releases/download/v1.0.0/${FILE}`,
    "https://api.github.com/repos/pulumi/pulumi-x/releases/tags/v1.0.0 token hub",
    `https://get.pulumi.com/releases/plugins/${FILE}`,
  ]);
});

test("an asset on another host gets no token", async () => {
  const release = "https://code.test/repos/acme/tools/releases/tags/v1.0.0";
  answers = { [release]: { assets: [{ name: FILE, url: "https://other.test/a" }] }, "https://other.test/a": "sum" };
  const download = await source("github://code.test/acme/tools").download("1.0.0", "linux-arm64", "/scratch");
  expect([download.checksum, asked]).toEqual(["sum", [`${release} token hub`, "https://other.test/a"]]);
});

test("GitLab names its newest release, and serves its downloads", async () => {
  const releases = "https://code.test/api/v4/projects/42/releases";
  answers = {
    [`${releases}/permalink/latest`]: { tag_name: "v1.0.0" },
    [`${releases}/v1.0.0/downloads/${FILE}`]: "sum",
  };
  expect(await source("gitlab://code.test/42").latest()).toBe("v1.0.0");
  await source("gitlab://code.test/42").download("1.0.0", "linux-arm64", "/scratch");
  expect(asked).toEqual(Object.keys(answers).map((url) => `${url} Bearer lab`));
});
