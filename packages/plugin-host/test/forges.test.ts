// Which addresses are asked on GitHub and GitLab, and which of them get the token.
import { jest } from "@jest/globals";
import type { Link } from "../src/download.js";
import { Refusal } from "../src/install/refusal.js";

let asked: string[];
let answers: Record<string, unknown>;
async function answer({ url, headers }: Link) {
  asked.push([url, headers?.authorization].filter(Boolean).join(" "));
  const given = answers[url] ?? new Refusal(url, 404);
  const value = typeof given === "function" ? given(headers?.authorization) : given;
  if (value instanceof Error) throw value;
  return value;
}
jest.unstable_mockModule("../src/install/http.js", () => ({ getFile: answer, getJson: answer }));
const { chooseSource } = await import("../src/install/choose-source.js");
beforeEach(() => ((asked = []), (answers = {})));

const env = { GITHUB_TOKEN: "hub", GITLAB_TOKEN: "lab" };
const source = (server?: string, variables = {}, name = "x") =>
  chooseSource(
    { kind: "resource", name, server },
    { env: { ...env, ...variables }, cwd: "/", onBytes: () => undefined },
  );
const FILE = "pulumi-resource-x-v1.0.0-linux-arm64.tar.gz";

test("without a server: the direct link, the API, and then Pulumi's own server", async () => {
  await expect(source().download("1.0.0", "linux-arm64", "/scratch")).rejects.toThrow(/(HTTP 404.*){3}/);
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

const LATEST = "https://api.github.com/repos/pulumi/pulumi-x/releases/latest";

test.each([401, 403])("a token that gets %i is dropped, and is named if the request still fails", async (status) => {
  answers = { [LATEST]: (token) => (token ? new Refusal(LATEST, status) : { tag_name: "v1.0.0" }) };
  expect([await source().latest(), asked]).toEqual(["v1.0.0", [`${LATEST} token hub`, LATEST]]);
  answers = { [LATEST]: (token) => new Refusal(LATEST, token ? status : 404) };
  await expect(source().latest()).rejects.toThrow(`HTTP 404 (without GITHUB_TOKEN, which got HTTP ${status})`);
});

test("GitHub's rate limit keeps the token, and advises one if there is none", async () => {
  const release = LATEST.replace("latest", "tags/v1.0.0");
  const limited = new Refusal(LATEST, 403, { "x-ratelimit-remaining": "0" });
  answers = { [LATEST]: limited, [release]: limited };
  await expect(source().latest()).rejects.toThrow("too many requests");
  expect(asked).toHaveLength(1);
  await expect(
    source(undefined, { GITHUB_TOKEN: "" }).download("1.0.0", "linux-arm64", "/scratch"),
  ).rejects.toMatchObject({
    hint: expect.stringContaining("Set GITHUB_TOKEN, which raises the limit"),
  });
});

test.each([
  [undefined, "x", "^https://get.pulumi.com/(.*)=https://cache.test/$1", `https://cache.test/releases/plugins/${FILE}`],
  ["github://code.test/acme", "x", "/acme/(pulumi-x)$=https://cache.test/$1", `https://cache.test/pulumi-x/${FILE}`],
  [undefined, "grafana", "", "https://api.github.com/repos/pulumiverse/pulumi-grafana/releases/tags/v1.0.0 token hub"],
  [
    undefined,
    "grafana",
    "/pulumiverse/pulumi-grafana=https://cache.test",
    `https://cache.test/${FILE.replace("-x-", "-grafana-")}`,
  ],
])("the source %s of %s, with the overrides %p, ends at %s", async (server, name, overrides, last) => {
  const chosen = source(server, { PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES: overrides }, name);
  await expect(chosen.download("1.0.0", "linux-arm64", "/scratch")).rejects.toThrow("HTTP 404");
  expect(asked.at(-1)).toBe(last);
});
