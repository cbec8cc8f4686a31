// Downloads from a registry and from a network mirror.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { THIS_PLATFORM } from "@purlin/plugin-host";
import { TARGET } from "../src/source/address.js";
import { write } from "./harness.js";
import { EXECUTABLE, FILE, find, isCached, OTHER_DIGEST, publish, refusing, sha256, world, zip } from "./servers.js";

test("a provider is downloaded once, with the checksums of every platform", async () => {
  await publish(zip());
  const found = await find();
  expect([found.version, readFileSync(found.command, "utf8"), isCached()]).toEqual(["1.2.0", "binary", true]);
  expect(found.checksums).toEqual({
    [THIS_PLATFORM]: sha256("binary"),
    [`${THIS_PLATFORM}.zip`]: sha256(zip()),
    "plan9-arm.zip": OTHER_DIGEST,
  });
  world.requests = [];
  expect([await find("1.2.0"), world.requests]).toEqual([found, []]);
});

test.each([
  ["a variable", { TF_TOKEN_registry_test: "sesame" }, ""],
  ["the CLI configuration", {}, 'credentials "registry.test" {\n  token = "sesame"\n}\n'],
])("a token from %s goes to its own host alone", async (_, env, config) => {
  await publish(zip());
  writeFileSync(join(world.home, ".terraformrc"), config);
  await find("1.2.0", env);
  expect(new Set(world.requests.map(([url, token]) => `${new URL(url).host} ${token}`))).toEqual(
    new Set(["registry.test Bearer sesame", "files.test undefined"]),
  );
});

test.each([
  ["and the registry has", zip(), { shasum: OTHER_DIGEST }],
  ["and its list of checksums has", zip(), { listed: OTHER_DIGEST }],
  ["is not an https:// URL", zip(), { download_url: `http://files.test/${FILE}` }],
  ["its answer has no shasums_url", zip(), { shasums_url: "" }],
  ["its archive is refused: invalid relative path", zip(`../${EXECUTABLE}`), {}],
  ["its archive is refused", zip().subarray(0, 50), {}],
  ["it holds no terraform-provider-cloud", zip("README"), {}],
])("a bad download leaves nothing behind: %s", async (message, archive, claims) => {
  await publish(archive, claims);
  await expect(find()).rejects.toThrow(message);
  expect(isCached()).toBe(false);
});

test("another build than the pinned one, a missing version and an unwanted download are refused", async () => {
  await publish(zip());
  await expect(find("1.2.0", {}, { [THIS_PLATFORM]: OTHER_DIGEST })).rejects.toThrow("and the project has");
  await expect(find("3.0.0")).rejects.toThrow("has no such version");
  await expect(find("", { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true" })).rejects.toThrow("is not installed");
  expect(isCached()).toBe(false);
});

test("a network mirror's hashes are checked", async () => {
  const base = "https://mirror.test/registry.test/team/cloud";
  const findWith = (hash: string) => {
    world.served = {
      [`${base}/index.json`]: { versions: { "1.2.0": {} } },
      [`${base}/1.2.0.json`]: { archives: { [TARGET]: { url: FILE, hashes: [hash] } } },
      [`${base}/${FILE}`]: zip(),
    };
    return find();
  };
  writeFileSync(
    join(world.home, ".tofurc"),
    'provider_installation {\n  network_mirror { url = "https://mirror.test" }\n}\n',
  );
  await expect(findWith(`zh:${OTHER_DIGEST}`)).rejects.toThrow("and the mirror has abab");
  await expect(findWith("h1:AAAA")).rejects.toThrow("and the mirror has h1:AAAA");
  const found = await findWith(`h1:${sha256(`${sha256("binary")}  ${EXECUTABLE}\n`, "base64")}`);
  expect(found.version).toBe("1.2.0");
});

const VERSIONS = "https://registry.test/v1/team/cloud/versions";

test.each([
  [refusing(401), {}, "HTTP 401", "set TF_TOKEN_registry_test, or run `tofu login registry.test`"],
  [refusing(403), { TF_TOKEN_registry_test: "old" }, "HTTP 403", "The token from TF_TOKEN_registry_test is refused"],
  [refusing(404), {}, "HTTP 404", "Check the address"],
  [refusing(429, { "retry-after": "600" }), {}, "too many requests", "in 10 minutes"],
  [refusing(503), {}, "HTTP 503", "The server has a fault"],
  [Buffer.from("<html>Sign in"), {}, "a web page", "sign-in page"],
  [{ ok: true }, {}, "no list of versions", "Tell whoever runs that server"],
  [{ versions: [{ version: "0.9.0" }, 7, { version: "0.10.0" }] }, {}, "no such version", "0.10.0, 0.9.0"],
  [
    { versions: [{ version: "1.2.0", platforms: [{ os: "plan9", arch: "arm" }] }] },
    {},
    "only for plan9_arm",
    "another version",
  ],
])("a registry's failure has its cause and a next step (%#)", async (answer, env, cause, step) => {
  await publish(zip());
  world.served[VERSIONS] = answer;
  await expect(find("~> 1.1", env)).rejects.toMatchObject({
    message: expect.stringContaining(cause),
    hint: expect.stringContaining(step),
  });
});

test.each([
  ["a login", { ".terraform.d/credentials.tfrc.json": '{"credentials": {"Registry.test:443": {"token": "sesame"}}}' }],
  ["a file in XDG's folder", { "xdg/opentofu/tofurc": 'credentials = { "registry.test" = { token = "sesame" } }' }],
  [
    "a helper",
    {
      ".terraform.d/helper.tfrc": 'credentials_helper "vault" { args = ["sesame"] }',
      ".terraform.d/plugins/terraform-credentials-vault": `#!/bin/sh\n[ "$2 $3" = "get registry.test" ] && echo "{\\"token\\": \\"$1\\"}"`,
    },
  ],
])("a token comes from %s", async (_, files) => {
  await publish(zip());
  for (const [path, text] of Object.entries(files)) write(join(world.home, path), text);
  await find("1.2.0", { XDG_CONFIG_HOME: join(world.home, "xdg") });
  expect(world.requests).toContainEqual([VERSIONS, "Bearer sesame"]);
});

test("a `host` block replaces the discovery", async () => {
  await publish(zip());
  write(
    join(world.home, ".terraformrc"),
    'host "registry.test" {\n  services = { "providers.v1" = "https://registry.test/v1/" }\n}',
  );
  await find();
  expect(world.requests[0]).toEqual([VERSIONS, undefined]);
});
