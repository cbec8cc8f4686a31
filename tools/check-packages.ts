// Packs every package as it would be published, and checks the tarballs. They have to be built.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkPackage, createPackageFromTarballData, type Problem } from "@arethetypeswrong/core";
import { publint } from "publint";
import { formatMessage } from "publint/utils";
import { type Manifest, publishedWorkspaces, readManifest } from "./workspaces.js";

interface Packed {
  readonly name: string;
  readonly filename: string;
  readonly files: readonly { readonly path: string }[];
}

const root = readManifest(".");

function ownRules(manifest: Manifest, { files }: Packed): string[] {
  const absent = ["README.md", "LICENSE"].filter((name) => !files.some(({ path }) => path === name));
  return [
    ...absent.map((name) => `it has no ${name}`),
    ...(manifest.license === root.license ? [] : [`its licence is not ${root.license}`]),
    ...(manifest.engines?.node === root.engines?.node ? [] : [`engines.node is not ${root.engines?.node}`]),
    ...(manifest.files ? [] : ["it does not list its files"]),
  ];
}

async function lint(tarball: Buffer): Promise<string[]> {
  const { messages, pkg } = await publint({ pack: { tarball: new Uint8Array(tarball).buffer }, level: "warning" });
  return messages.map((message) => formatMessage(message, pkg, { color: false }) ?? message.code);
}

/** The packages are ES modules with `exports`, which TypeScript's oldest resolution does not read. */
function applies(problem: Problem): boolean {
  return problem.kind !== "CJSResolvesToESM" && !("resolutionKind" in problem && problem.resolutionKind === "node10");
}

async function checkTypes(tarball: Buffer): Promise<string[]> {
  const result = await checkPackage(createPackageFromTarballData(tarball));
  return result.types ? result.problems.filter(applies).map((problem) => JSON.stringify(problem)) : ["it has no types"];
}

const workspaces = publishedWorkspaces();
const folder = mkdtempSync(join(tmpdir(), "purlin-packages-"));
const args = [
  "pack",
  "--json",
  "--pack-destination",
  folder,
  ...workspaces.map((each) => `--workspace=${each.folder}`),
];
const packs = JSON.parse(execFileSync("npm", args, { encoding: "utf8", maxBuffer: Infinity })) as Packed[];
for (const { manifest } of workspaces) {
  const packed = packs.find(({ name }) => name === manifest.name);
  if (!packed) throw new Error(`npm did not pack ${manifest.name}`);
  const tarball = readFileSync(join(folder, packed.filename));
  for (const problem of [...ownRules(manifest, packed), ...(await lint(tarball)), ...(await checkTypes(tarball))]) {
    console.error(`${manifest.name}: ${problem}`);
    process.exitCode = 1;
  }
}
rmSync(folder, { recursive: true });
