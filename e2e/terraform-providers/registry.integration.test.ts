// Downloads, from a registry and a network mirror on loopback.
import { execFile, execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { promisify } from "node:util";
import { createMessage, generateKey, sign } from "openpgp";
import { selfSigned } from "../support/certificate.js";
import { listen, type Proxy } from "../support/proxies.js";
import { PLATFORM, Releases, sha256 } from "../support/releases.js";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { PYTHON } from "../support/terminal.js";
import { TOOLS } from "../support/tool-paths.js";
import { FIXTURE_PROVIDER, usePcl } from "./support.js";

const TARGET = PLATFORM.replace("-", "_");
const FILE = `terraform-provider-legacy_1.2.0_${TARGET}.zip`;
const OTHER_PLATFORM = "ab".repeat(32);
const ZIP_SCRIPT = `import io, sys, zipfile
bytes = io.BytesIO()
with zipfile.ZipFile(bytes, "w") as archive:
    entry = zipfile.ZipInfo(sys.argv[1])
    entry.external_attr = 0o100755 << 16
    archive.writestr(entry, sys.argv[2], zipfile.ZIP_DEFLATED)
sys.stdout.buffer.write(bytes.getvalue())`;

function zip(remark = ""): Buffer {
  const script = `#!/bin/bash\n# ${remark}\nexec -a legacy ${FIXTURE_PROVIDER}\n`;
  return execFileSync(PYTHON, ["-c", ZIP_SCRIPT, "terraform-provider-legacy_v1.2.0", script]);
}

const { privateKey, publicKey } = await generateKey({
  type: "rsa",
  rsaBits: 2048,
  userIDs: { name: "test" },
  format: "object",
});

const json =
  (value: object, type = "application/json") =>
  (_, response) =>
    response.writeHead(200, { "content-type": type }).end(JSON.stringify(value));

let box: Sandbox;
let releases: Releases;
let server: Proxy;
let host: string;
let address: string;

beforeEach(async () => {
  box = usePcl(new Sandbox());
  releases = new Releases();
  const certificate = selfSigned(box.root);
  server = await listen(createServer(certificate, releases.listener));
  host = `127.0.0.1:${server.port}`;
  address = `${host}/team/legacy`;
  box.env.SSL_CERT_FILE = certificate.path;
});
afterEach(() => server.close());
afterAll(removeSandboxes);

async function publish(archive: Buffer, shasum = sha256(archive)) {
  const [os, arch] = TARGET.split("_");
  const versions = ["1.1.0", "1.2.0", "2.0.0"].map((version) => ({
    version,
    protocols: ["5.0"],
    platforms: [{ os, arch }],
  }));
  releases.serve("/.well-known/terraform.json", json({ "providers.v1": "/v1/providers/" }));
  releases.serve("/v1/providers/team/legacy/versions", { versions });
  releases.serve(`/v1/providers/team/legacy/1.2.0/download/${os}/${arch}`, {
    os,
    arch,
    filename: FILE,
    shasums_signature_url: "/files/SHA256SUMS.sig",
    signing_keys: { gpg_public_keys: [{ ascii_armor: publicKey.armor() }] },
    shasum,
    download_url: `/files/${FILE}`,
    shasums_url: `https://${host}/files/SHA256SUMS`,
  });
  const sums = `${OTHER_PLATFORM}  terraform-provider-legacy_1.2.0_plan9_arm.zip\n${shasum}  ${FILE}\n`;
  releases.serve("/files/SHA256SUMS", Buffer.from(sums));
  const message = await createMessage({ binary: new Uint8Array(Buffer.from(sums)) });
  const signature = await sign({ message, signingKeys: privateKey, detached: true, format: "binary" });
  releases.serve("/files/SHA256SUMS.sig", Buffer.from(signature));
  releases.serve(`/files/${FILE}`, archive);
}

/** Has OpenTofu fetch the provider too, which shows that the server and the settings are as it expects. */
async function tofuInit(): Promise<string> {
  const wanted = `legacy = { source = "${address}", version = "~> 1.1" }`;
  box.write("../tofu/main.tf", `terraform {\n  required_providers {\n    ${wanted}\n  }\n}\n`);
  const options = { cwd: join(box.root, "tofu"), env: box.env };
  return (await promisify(execFile)(join(TOOLS, "terraform/bin/tofu"), ["init", "-no-color"], options)).stdout;
}

const add = () => ["package", "add", "terraform-provider", address, "~> 1.1"];
const cache = () => join(box.root, ".pulumi/purlin/terraform");
const isCached = () => existsSync(join(cache(), address, "1.2.0"));

test("a provider is downloaded once, pinned, and refused when it changes", async () => {
  const archive = zip();
  await publish(archive);
  box.write("../.terraformrc", `credentials "${host}" {\n  token = "sesame"\n}\n`);
  expect((await box.ok(add())).stdout).toContain("Added legacy 1.2.0");
  expect(box.read("Pulumi.yaml")).toContain("- 1.2.0");
  const lock = box.read("purlin-lock.json");
  expect(JSON.parse(lock).plugins).toMatchObject([
    {
      kind: "terraform",
      name: address,
      checksums: { [`${PLATFORM}.zip`]: sha256(archive), "plan9-arm.zip": OTHER_PLATFORM },
    },
  ]);
  for (const { path, authorization } of releases.requests.splice(0))
    expect([path, authorization]).toEqual([path, path.startsWith("/files/") ? undefined : "Bearer sesame"]);

  await box.ok("install --frozen");
  await box.ok("plugin lock");
  expect([releases.requests, box.read("purlin-lock.json")]).toEqual([[], lock]);

  await box.ok("stack init dev");
  box.write("main.pp", 'resource "box" "legacy:index:Box" { name = "one" }');
  rmSync(cache(), { recursive: true });
  expect(await box.fails("up --yes --skip-preview")).toContain("it is not installed");
  await publish(zip("another build"));
  expect(await box.fails("install")).toContain("PLUGIN_CHECKSUM_MISMATCH");
  // The SDK has the checksums too.
  rmSync(join(box.project, "purlin-lock.json"));
  const downloads = { env: { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "false" } };
  expect(await box.fails("up --yes --skip-preview", downloads)).toContain(`and the project has ${sha256(archive)}`);
  expect(isCached()).toBe(false);
  await publish(archive);
  await box.ok("up --yes --skip-preview", downloads);
  expect(box.read(join(box.cloud, "one"))).toBe("create 1m0s");
  expect(await box.fails("install --frozen")).toContain("PLUGIN_NOT_LOCKED");
});

test("a download that is refused changes neither the cache nor the project", async () => {
  await publish(zip(), OTHER_PLATFORM);
  expect(await box.fails(add())).toContain("and the registry has");
  expect([isCached(), box.read("Pulumi.yaml")]).toEqual([false, "name: p\nruntime: pcl\n"]);
});

test("a packed mirror and a network mirror serve what OpenTofu takes from them", async () => {
  address = "example.com/team/legacy";
  const archive = zip();
  box.write(`../packed/${address}/${FILE}`, archive);
  await box.ok(add(), { env: { PURLIN_TERRAFORM_MIRROR: join(box.root, "packed") } });
  rmSync(cache(), { recursive: true });

  const offer = (hashes: string[]) =>
    releases.serve(`/mirror/${address}/1.2.0.json`, json({ archives: { [TARGET]: { url: FILE, hashes } } }));
  releases.serve(`/mirror/${address}/index.json`, json({ versions: { "1.2.0": {} } }));
  releases.serve(`/mirror/${address}/${FILE}`, archive);
  offer([]);
  box.write("../.tofurc", `provider_installation {\n  network_mirror { url = "https://${host}/mirror/" }\n}\n`);
  await tofuInit();
  const [hash] = /h1:[^"]+/.exec(box.read("../tofu/.terraform.lock.hcl"))!;

  offer([`h1:${"A".repeat(43)}=`]);
  expect(await box.fails("install")).toContain("and the mirror has h1:AAA");
  offer([hash]);
  await box.ok("install");
  expect(isCached()).toBe(true);
});

test("a signature that OpenTofu accepts is accepted, and a list that was changed after signing is not", async () => {
  const archive = zip();
  await publish(archive);
  expect(await tofuInit()).toContain("signed, key ID");
  releases.serve("/files/SHA256SUMS", Buffer.from(`${sha256(archive)}  ${FILE}\n`));
  expect(await box.fails(add())).toContain("PLUGIN_SIGNATURE_INVALID");
  expect(isCached()).toBe(false);
});

test("an OCI mirror behind a token service serves what OpenTofu takes from it, by settings in JSON", async () => {
  address = "example.com/team/legacy";
  const archive = zip();
  const [os, architecture] = TARGET.split("_");
  const describe = (mediaType: string, bytes: Buffer) => ({
    mediaType,
    digest: `sha256:${sha256(bytes)}`,
    size: bytes.length,
  });
  const serve = (path: string, type: string, bytes: Buffer) =>
    releases.serve(`/v2/mirror/team/legacy/${path}`, (request, response) => {
      const challenge = `Bearer realm="https://${host}/token",service="test",scope="repository:mirror/team/legacy:pull"`;
      if (request.headers.authorization !== "Bearer granted")
        response.writeHead(401, { "www-authenticate": challenge }).end();
      else
        response
          .writeHead(200, {
            "content-type": type,
            "content-length": bytes.length,
            "docker-content-digest": `sha256:${sha256(bytes)}`,
          })
          .end(bytes);
    });
  const store = (kind: string, artifactType: string, rest: object, ...tags: string[]) => {
    const mediaType = `application/vnd.oci.image.${kind}.v1+json`;
    const bytes = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, artifactType, ...rest }));
    for (const name of [`sha256:${sha256(bytes)}`, ...tags]) serve(`manifests/${name}`, mediaType, bytes);
    return { ...describe(mediaType, bytes), artifactType };
  };
  const config = describe("application/vnd.oci.empty.v1+json", Buffer.from("{}"));
  const target = store("manifest", "application/vnd.opentofu.provider-target", {
    config,
    layers: [describe("archive/zip", archive)],
  });
  store(
    "index",
    "application/vnd.opentofu.provider",
    { manifests: [{ ...target, platform: { os, architecture } }] },
    "1.2.0",
  );
  serve(`blobs/sha256:${sha256(archive)}`, "application/octet-stream", archive);
  releases.serve("/v2/", {});
  serve("tags/list", "application/json", Buffer.from('{"tags":["latest","1.2.0"]}'));
  const scope = "scope=repository%3Amirror%2Fteam%2Flegacy%3Apull";
  for (const query of [`service=test&${scope}`, `${scope}&service=test`])
    releases.serve(`/token?${query}`, ({ headers }, response) =>
      headers.authorization === `Basic ${btoa("me:sesame")}`
        ? response.end('{"token":"granted"}')
        : response.writeHead(401).end(),
    );
  const method = { repository_template: `${host}/mirror/\${namespace}/\${type}`, include: ["example.com/*/*"] };
  box.write("../.tofurc", JSON.stringify({ provider_installation: { oci_mirror: [method] } }));

  expect(await box.fails(add())).toContain(`docker login ${host}`);
  box.write("../.docker/config.json", JSON.stringify({ auths: { [host]: { auth: btoa("me:sesame") } } }));
  expect(await tofuInit()).toContain("Installed example.com/team/legacy v1.2.0");
  await box.ok(add());
  expect(JSON.parse(box.read("purlin-lock.json")).plugins[0].checksums[`${PLATFORM}.zip`]).toBe(sha256(archive));
});
