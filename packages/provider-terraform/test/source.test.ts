import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { TARGET } from "../src/source/address.js";
import { findProvider } from "../src/source/find.js";
import { newest, parseConstraint } from "@purlin/terraform-registry";
import { cleanUp, contextIn, newFolder, write } from "./harness.js";

afterEach(cleanUp);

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
  [
    "with HCL 1's quoted keys, commas and heredocs",
    `"provider_installation" { /* mine */ dev_overrides { "example.com/team/c" = "\${HOME}/c", }
       filesystem_mirror { "path" = "first", exclude = ["example.com/*/b",], } // one
       filesystem_mirror { path = "s\\u0065cond" } }
     disable_checkpoint = true
     note = <<-EOT
       } "
       EOT`,
  ],
  [
    "in JSON with a key twice",
    `{"provider_installation": {"filesystem_mirror": [{"path": "first", "exclude": ["example.com/*/b"]}],
      "filesystem_mirror": {"path": "second"}}}`,
  ],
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

test.each([
  ["provider_installation {\n  direct {}\n", ":1: this block is not closed"],
  ["provider_installation {\n  ftp_mirror {}\n}", ":2: a method has to be one of"],
  ["provider_installation {\n\n  oci_mirror {}\n}", ":3: oci_mirror needs a repository_template"],
  ["provider_installation {}\nprovider_installation {}", ":2: provider_installation is also at"],
  ['a = "C:\\plugins"', ":1: this text has an unknown escape"],
  [`a = ${"[".repeat(100_000)}`, "nested more than 64 levels"],
])("bad settings are refused (%#)", async (text, problem) => {
  const folder = newFolder();
  write(join(folder, ".tofurc"), text);
  await expect(find(folder, {}, "a")).rejects.toThrow(problem);
});

test("dev_overrides runs the user's build with a warning, and keeps the release's checksums", async () => {
  const folder = newFolder();
  write(
    join(folder, ".terraformrc"),
    `provider_installation {\n  dev_overrides {\n    "team/a" = "${folder}/bin"\n  }\n  filesystem_mirror { path = "mirror" }\n}\n`,
  );
  release(join(folder, "mirror"), "registry.terraform.io/team/a", "1.0.0");
  const released = await find(folder, { PULUMI_IGNORE_AMBIENT_PLUGINS: "true" }, "team/a");
  await expect(find(folder, {}, "team/a")).rejects.toThrow("bin holds no terraform-provider-a");
  const command = join(folder, "bin/terraform-provider-a");
  write(command, "my build");
  expect(await find(folder, {}, "team/a")).toEqual({ ...released, command, isDevelopmentBuild: true });
  const context = contextIn(folder);
  expect(await findProvider({ ...released, isExplicit: false }, context)).toEqual({
    ...released,
    command,
    isDevelopmentBuild: true,
  });
  expect(context.printed).toEqual([expect.stringContaining("warning: dev_overrides in")]);
});
