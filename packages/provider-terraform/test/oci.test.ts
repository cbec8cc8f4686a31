import { readFileSync } from "node:fs";
import { join } from "node:path";
import { TARGET } from "../src/source/address.js";
import { write } from "./harness.js";
import { EXECUTABLE, find, isCached, refusing, sha256, world, zip } from "./servers.js";

const BASE = "https://oci.test/v2/providers/team/cloud";
const TOKEN_URL = "https://login.test/token";
const BASIC = `Basic ${btoa("me:sesame")}`;
const BEARER = `Bearer realm="${TOKEN_URL}",service="oci"`;

function mirror({
  challenge = "",
  settings = "",
  platform = TARGET,
  template = "oci.test/providers/${namespace}/${type}",
} = {}) {
  const [os, architecture] = platform.split("_");
  const manifest = { layers: [{ mediaType: "archive/zip", digest: `sha256:${sha256(zip())}` }] };
  const digest = `sha256:${sha256(JSON.stringify(manifest))}`;
  const target = { artifactType: "application/vnd.opentofu.provider-target", digest, platform: { os, architecture } };
  const content = {
    "tags/list": { tags: ["1.1.0", "latest"] },
    "tags/list?last=latest": { tags: ["1.2.0_mine"] },
    "manifests/1.2.0_mine": { artifactType: "application/vnd.opentofu.provider", manifests: [target] },
    [`manifests/${digest}`]: manifest,
    [`blobs/sha256:${sha256(zip())}`]: zip(),
  };
  const accepted = challenge === BEARER ? "Bearer granted" : BASIC;
  for (const [path, value] of Object.entries(content))
    world.served[`${BASE}/${path}`] = (link) =>
      !challenge || link.headers.authorization === accepted
        ? value
        : refusing(401, { "www-authenticate": challenge })(link);
  world.headers[`${BASE}/tags/list`] = { link: '</v2/providers/team/cloud/tags/list?last=latest>; rel="next"' };
  world.served[`${TOKEN_URL}?service=oci&scope=repository%3Aproviders%2Fteam%2Fcloud%3Apull`] = (link) =>
    link.headers.authorization === BASIC ? { token: "granted" } : refusing(401)(link);
  world.served[TOKEN_URL] = (link) =>
    link.form.refresh_token === "sesame" ? { access_token: "granted" } : refusing(401)(link);
  write(
    join(world.home, ".tofurc"),
    `provider_installation {\n  oci_mirror { repository_template = "${template}" }\n}\n${settings}`,
  );
  return digest;
}

test("the newest tag of all pages is installed", async () => {
  mirror();
  const { version, command } = await find();
  expect([version, readFileSync(command, "utf8")]).toEqual(["1.2.0+mine", "binary"]);
});

const block = (label: string, body: string) => `oci_credentials "${label}" { ${body} }\n`;
const HELPER = `#!/bin/sh\nread -r url\n[ "$1 $url" = "get https://oci.test" ] && echo '{"Username":"me","Secret":"sesame"}'\n`;

test.each([
  ["a password", 'Basic realm="x"', block("oci.test", 'username = "me", password = "sesame"'), {}],
  ["an access token", BEARER, block("oci.test", 'access_token = "granted"'), {}],
  ["a refresh token", BEARER, "", { auths: { "https://oci.test/v1/": { identitytoken: "sesame" } } }],
  [
    "the longest prefix",
    BEARER,
    block("oci.test", 'username = "you"') + block("oci.test/providers/te", 'username = "you"'),
    { auths: { "oci.test/providers": { auth: btoa("me:sesame") } } },
  ],
  ["a helper", BEARER, "", { auths: { "oci.test": {} }, credsStore: "test" }],
])("it logs in with %s", async (_, challenge, settings, docker) => {
  mirror({ challenge, settings });
  write(join(world.home, ".docker/config.json"), JSON.stringify(docker));
  write(join(world.home, "bin/docker-credential-test"), HELPER);
  expect((await find("", { PATH: join(world.home, "bin") })).version).toBe("1.2.0+mine");
});

test("missing and wrong credentials are told apart", async () => {
  write(join(world.home, ".docker/config.json"), JSON.stringify({ auths: { "oci.test": { auth: btoa("me:old") } } }));
  mirror({ challenge: BEARER });
  await expect(find()).rejects.toMatchObject({ hint: expect.stringContaining(".docker/config.json may not read") });
  mirror({ challenge: BEARER, settings: "oci_default_credentials { discover_ambient_credentials = false }" });
  await expect(find()).rejects.toMatchObject({ hint: expect.stringContaining("docker login oci.test") });
});

test("what does not match its digest, another platform and a bad template are refused", async () => {
  world.served[`${BASE}/manifests/${mirror()}`] = { layers: [] };
  await expect(find()).rejects.toThrow("its manifest has the checksum");
  mirror();
  world.served[`${BASE}/blobs/sha256:${sha256(zip())}`] = zip(EXECUTABLE, "another");
  await expect(find()).rejects.toThrow("its archive has the checksum");
  mirror({ platform: "plan9_arm" });
  await expect(find()).rejects.toThrow("only for plan9_arm");
  mirror({ template: "oci.test/${name}" });
  await expect(find()).rejects.toThrow("the repository_template of oci_mirror fails");
  expect(isCached()).toBe(false);
});
