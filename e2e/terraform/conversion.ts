// A configuration beside the project that it is converted to, and OpenTofu to compare with.
import { constants, createHash, generateKeyPairSync, publicEncrypt } from "node:crypto";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { IS_LONG, sampleOf } from "../support/sample.js";
import { FIXTURES, filesUnder, type Sandbox } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { toolchainSandbox } from "../support/toolchains.js";

const MIRROR = join(TOOLS, "terraform/plugins");
const TOFU = join(TOOLS, "terraform/bin/tofu");
const FOLDER = join(FIXTURES, "terraform");
const CALLS = join(FIXTURES, "../../packages/terraform-functions/test/fixtures");

/** Their names do not clash, so they can also be one root module. */
export const CONFIGURATIONS: string[] = readdirSync(join(FOLDER, "configurations"));

export const sourceOf = (box: Sandbox): string => join(box.root, "source");

/** Gives both tools the installed providers, and no way to others. */
export function useMirror(box: Sandbox): void {
  // OpenTofu looks for a provider under the host of its own registry.
  box.write("../tofurc", `provider_installation {\n  filesystem_mirror { path = "${join(box.root, "mirror")}" }\n}\n`);
  for (const binary of filesUnder(MIRROR))
    box.write(
      join("../mirror", binary.slice(MIRROR.length).replace("registry.terraform.io", "registry.opentofu.org")),
      `#!/bin/sh\nexec ${binary} "$@"\n`,
      0o755,
    );
  box.write("../bin/tofu", `#!/bin/sh\nTF_CLI_CONFIG_FILE=${join(box.root, "tofurc")} exec ${TOFU} "$@"\n`, 0o755);
  box.env.PURLIN_TERRAFORM_MIRROR = MIRROR;
}

/** The configuration is in `../source`. */
export function conversionSandbox(files: Record<string, string> = {}): Sandbox {
  const box = toolchainSandbox();
  for (const [name, text] of Object.entries(files)) box.write(join("../source", name), text);
  useMirror(box);
  return box;
}

export function addConfigurations(box: Sandbox, names: readonly string[]): void {
  for (const name of names) cpSync(join(FOLDER, "configurations", name), sourceOf(box), { recursive: true });
}

/** Makes an output of each call in the table, and gives the calls by the names of the outputs. */
export function addCalls(box: Sandbox): Map<string, string> {
  cpSync(join(CALLS, "files"), join(sourceOf(box), "files"), { recursive: true });
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  box.write("../source/key.pem", privateKey.export({ type: "pkcs1", format: "pem" }));
  const encrypted = publicEncrypt({ key: publicKey, padding: constants.RSA_PKCS1_PADDING }, Buffer.from("héllo"));
  const calls = [
    ...readFileSync(join(CALLS, "calls.txt"), "utf8").split("\n"),
    `rsadecrypt("${encrypted.toString("base64")}", file("key.pem"))`,
  ].filter((line) => /^[^# ]/.test(line));
  const named = new Map(calls.map((call, at) => [`call_${at}`, call]));
  box.write(
    "../source/calls.tf",
    [...named].map(([name, call]) => `output "${name}" {\n  value = ${call}\n}\n`).join(""),
  );
  return named;
}

export async function tofu(box: Sandbox, ...args: string[]): Promise<string> {
  return (await box.ok([`-chdir=${sourceOf(box)}`, ...args], { tool: join(box.root, "bin/tofu") })).stdout;
}

export interface Outputs {
  values: Record<string, unknown>;
  secrets: string[];
}

/** A stack's outputs have no place for an attribute that is null. */
function withoutNulls(json: string): Record<string, unknown> {
  return JSON.parse(json, function (_, value) {
    return value === null && !Array.isArray(this) ? undefined : value;
  });
}

export async function applyWithTofu(box: Sandbox): Promise<Outputs> {
  await tofu(box, "init");
  await tofu(box, "apply", "-auto-approve");
  const outputs = Object.entries(withoutNulls(await tofu(box, "output", "-json"))) as [
    string,
    { value: unknown; sensitive: boolean },
  ][];
  return {
    values: Object.fromEntries(outputs.map(([name, { value }]) => [name, value])),
    secrets: outputs.flatMap(([name, { sensitive }]) => (sensitive ? name : [])).sort(),
  };
}

export async function stackOutputs(box: Sandbox): Promise<Outputs> {
  const [masked, shown] = await Promise.all([
    box.ok("stack output --json"),
    box.ok("stack output --json --show-secrets"),
  ]);
  const secrets = Object.entries(JSON.parse(masked.stdout)).filter(([, it]) => JSON.stringify(it).includes("[secret]"));
  return { values: withoutNulls(shown.stdout), secrets: secrets.map(([name]) => name).sort() };
}

/** Gives what it prints. The project has the stack "dev" afterwards. */
export async function convertTo(box: Sandbox, language: string, ...rest: string[]): Promise<string> {
  const flags = `--cwd ../source --from terraform --language ${language} --out ../project`.split(" ");
  const { all } = await box.ok(["convert", ...flags, ...rest]);
  await box.ok("stack init dev");
  return all;
}

export function digestOf(folder: string): string {
  const hash = createHash("sha256");
  for (const path of filesUnder(folder).sort()) hash.update(path).update(readFileSync(path));
  return hash.digest("hex");
}

/** The languages to convert to: PCL or TypeScript by turns, and all four in a long run. */
export function sampledLanguages(): string[] {
  return sampleOf(["pcl", "typescript", ...(IS_LONG ? ["python", "go"] : [])], 2);
}
