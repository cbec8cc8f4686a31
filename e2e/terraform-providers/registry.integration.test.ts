// Downloads, from a registry and a network mirror on loopback.
import { execFile, execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { promisify } from "node:util";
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
  Object.assign(box.env, { NODE_EXTRA_CA_CERTS: certificate.path, SSL_CERT_FILE: certificate.path });
});
afterEach(() => server.close());
afterAll(removeSandboxes);

function publish(archive: Buffer, shasum = sha256(archive)) {
  const versions = ["1.1.0", "1.2.0", "2.0.0"].map((version) => ({ version, protocols: ["5.0"] }));
  const [os, arch] = TARGET.split("_");
  releases.serve("/.well-known/terraform.json", { "providers.v1": "/v1/providers/" });
  releases.serve("/v1/providers/team/legacy/versions", { versions });
  releases.serve(`/v1/providers/team/legacy/1.2.0/download/${os}/${arch}`, {
    filename: FILE,
    shasum,
    download_url: `/files/${FILE}`,
    shasums_url: `https://${host}/files/SHA256SUMS`,
  });
  const sums = `${OTHER_PLATFORM}  terraform-provider-legacy_1.2.0_plan9_arm.zip\n${shasum}  ${FILE}\n`;
  releases.serve("/files/SHA256SUMS", Buffer.from(sums));
  releases.serve(`/files/${FILE}`, archive);
}

const add = () => ["package", "add", "terraform-provider", address, "~> 1.1"];
const cache = () => join(box.root, ".pulumi/purlin/terraform");
const isCached = () => existsSync(join(cache(), address, "1.2.0"));

test("a provider is downloaded once, pinned, and refused when it changes", async () => {
  const archive = zip();
  publish(archive);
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
  publish(zip("another build"));
  expect(await box.fails("install")).toContain("PLUGIN_CHECKSUM_MISMATCH");
  // The SDK has the checksums too.
  rmSync(join(box.project, "purlin-lock.json"));
  const downloads = { env: { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "false" } };
  expect(await box.fails("up --yes --skip-preview", downloads)).toContain(`and the project has ${sha256(archive)}`);
  expect(isCached()).toBe(false);
  publish(archive);
  await box.ok("up --yes --skip-preview", downloads);
  expect(box.read(join(box.cloud, "one"))).toBe("create 1m0s");
  expect(await box.fails("install --frozen")).toContain("PLUGIN_NOT_LOCKED");
});

test("a download that is refused changes neither the cache nor the project", async () => {
  publish(zip(), OTHER_PLATFORM);
  expect(await box.fails(add())).toContain("and the registry has");
  expect([isCached(), box.read("Pulumi.yaml")]).toEqual([false, "name: p\nruntime: pcl\n"]);
});

test("a packed mirror and a network mirror serve what OpenTofu takes from them", async () => {
  address = "example.com/team/legacy";
  const archive = zip();
  box.write(`../packed/${address}/${FILE}`, archive);
  await box.ok(add(), { env: { PURLIN_TERRAFORM_MIRROR: join(box.root, "packed") } });
  rmSync(cache(), { recursive: true });

  const json = (value: object) => (_, response) =>
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(value));
  const offer = (hashes: string[]) =>
    releases.serve(`/mirror/${address}/1.2.0.json`, json({ archives: { [TARGET]: { url: FILE, hashes } } }));
  releases.serve(`/mirror/${address}/index.json`, json({ versions: { "1.2.0": {} } }));
  releases.serve(`/mirror/${address}/${FILE}`, archive);
  offer([]);
  box.write("../.tofurc", `provider_installation {\n  network_mirror { url = "https://${host}/mirror/" }\n}\n`);
  box.write("../tofu/main.tf", `terraform {\n  required_providers {\n    legacy = { source = "${address}" }\n  }\n}\n`);
  await promisify(execFile)(join(TOOLS, "terraform/bin/tofu"), ["init"], { cwd: join(box.root, "tofu"), env: box.env });
  const [hash] = /h1:[^"]+/.exec(box.read("../tofu/.terraform.lock.hcl"))!;

  offer([`h1:${"A".repeat(43)}=`]);
  expect(await box.fails("install")).toContain("and the mirror has h1:AAA");
  offer([hash]);
  await box.ok("install");
  expect(isCached()).toBe(true);
});
