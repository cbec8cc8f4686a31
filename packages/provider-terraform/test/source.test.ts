import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { TARGET } from "../src/source/address.js";
import { findProvider } from "../src/source/find.js";
import { newest, parseConstraint } from "../src/source/versions.js";
import { cleanUp, contextIn, newFolder } from "./harness.js";

afterEach(cleanUp);

function write(path: string, content: string | Buffer) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode: 0o755 });
}

function release(mirror: string, address: string, version: string, content = version) {
  write(join(mirror, address, version, TARGET, `terraform-provider-${address.split("/").at(-1)}_v${version}`), content);
}

const find = (cwd: string, env: Record<string, string>, source: string, version = "", checksums = {}) =>
  findProvider({ source, version, checksums, isExplicit: false }, contextIn(cwd, { ...NO_DOWNLOADS, ...env }));
const NO_DOWNLOADS = { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true" };

test.each([
  ["", "2.1.0"],
  ["v1.2.3", "1.2.3"],
  ["2", "2.0.0"],
  ["~> 1.2", "1.10.0"],
  ["~>1.2.0", "1.2.9"],
  ["~> 1", "1.10.0"],
  [">= 1.2, < 2.1, != 2.0.0", "1.10.0"],
  ["<= 1.2.9", "1.2.9"],
  ["3.0.0-beta1", "3.0.0-beta1"],
  ["> 2.1.0", undefined],
])("the constraint %p chooses %p", (constraint, chosen) => {
  const versions = ["1.2.3", "1.2.9", "1.10.0", "2.0.0", "2.1.0", "3.0.0-beta1", "../9.0.0"];
  const releases = versions.map((version) => ({ version }));
  expect(newest(releases, parseConstraint(constraint))?.version).toBe(chosen);
});

test.each([
  ["a/../b", "", "PLUGIN_NAME_INVALID"],
  ["random", "newest", "INVALID_VERSION"],
  ["./terraform-provider-none", "", "PLUGIN_NOT_FOUND"],
  ["./other", "", "PLUGIN_NAME_INVALID"],
  ["random", "9.9.9", "PLUGIN_NOT_FOUND"],
])("%s %s is refused with %s", async (source, version, code) => {
  const folder = newFolder();
  write(join(folder, "other"), "");
  await expect(find(folder, { PURLIN_TERRAFORM_MIRROR: folder }, source, version)).rejects.toMatchObject({ code });
});

test("an executable is recorded from the project's folder", async () => {
  const folder = newFolder();
  write(join(folder, "Pulumi.yaml"), "name: p\nruntime: pcl\n");
  write(join(folder, "bin/terraform-provider-own_v1.2.3_x5"), "");
  const wanted = { source: "./terraform-provider-own_v1.2.3_x5", version: "", checksums: {}, isExplicit: true };
  expect(await findProvider(wanted, contextIn(join(folder, "bin")))).toMatchObject({
    name: "own",
    version: "1.2.3",
    source: "./bin/terraform-provider-own_v1.2.3_x5",
  });
});

test("an executable that changes in a mirror is refused", async () => {
  const folder = newFolder();
  const env = { PURLIN_TERRAFORM_MIRROR: folder };
  release(folder, "registry.terraform.io/hashicorp/a", "1.0.0");
  const { source, checksums } = await find(folder, env, "a");
  expect(source).toBe("registry.terraform.io/hashicorp/a");
  release(folder, source, "1.0.0", "another build");
  await expect(find(folder, env, source, "1.0.0", checksums)).rejects.toMatchObject({
    code: "PLUGIN_CHECKSUM_MISMATCH",
  });
});

test("what `terraform init` has fetched is found, and later without that folder", async () => {
  const [source, home] = [newFolder(), newFolder()];
  release(join(source, ".terraform/providers"), "example.com/team/a", "1.0.0");
  await find(source, { HOME: home }, "example.com/team/a", "~> 1.0");
  rmSync(source, { recursive: true });
  expect(readFileSync((await find(home, {}, "example.com/team/a", "1.0.0")).command, "utf8")).toBe("1.0.0");
});

const CLI_CONFIG = `# Two mirrors.
provider_installation {
  filesystem_mirror {
    path    = "first"
    exclude = ["example.com/*/b"]
  }
  filesystem_mirror { path = "second" }
}
`;

test.each([
  ["plain", CLI_CONFIG],
  ["with a BOM and CRLF", `\uFEFF${CLI_CONFIG.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", Buffer.from(`\uFEFF${CLI_CONFIG}`, "utf16le")],
])("Terraform's settings choose the mirror, %s", async (_, content) => {
  const folder = newFolder();
  write(join(folder, ".terraformrc"), content);
  for (const mirror of ["first", "second"])
    for (const name of ["a", "b"]) release(join(folder, mirror), `example.com/team/${name}`, "1.0.0");
  expect((await find(folder, {}, "example.com/team/a")).command).toContain("/first/");
  expect((await find(folder, {}, "example.com/team/b")).command).toContain("/second/");
});

test.each(['"sesame', "0sesame", "sesame"])(
  "the mistake %s is given with its line, and without its text",
  async (token) => {
    const folder = newFolder();
    write(join(folder, ".tofurc"), `credentials "example.com" {\n  token = ${token}\n}\n`);
    const error = await find(folder, {}, "a").catch((thrown) => thrown);
    expect(error.message).toContain(".tofurc:2: ");
    expect(error.message).not.toContain("sesame");
  },
);
