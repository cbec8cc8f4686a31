// Reads the files of a module, and merges its override files into them.
import { readdir, readFile, stat } from "node:fs/promises";
import { join, posix } from "node:path";
import {
  type Attribute,
  type Block,
  blocksOf,
  type Body,
  NOWHERE,
  parseFile,
  parseJson,
  SourceFile,
} from "@purlin/hcl";
import { errnoOf, messageOf } from "@purlin/model";
import { decodeSource } from "@purlin/pcl";
import type { Reporter } from "./reporter.js";
import { bodyOfJson, TOP_BLOCKS } from "./json.js";

const EXTENSION = /\.(tf|tofu)(\.json)?$/;
const MAX_FILE_BYTES = 64 * 2 ** 20;

export interface File {
  /** The file's name, without its folder and its extension. */
  readonly stem: string;
  readonly source: SourceFile;
  readonly blocks: Block[];
  readonly dangling: Body["dangling"];
}

export function isConfigurationFile(name: string): boolean {
  return EXTENSION.test(name);
}

/** Reads a file. Returns undefined if it is missing, or after reporting an error. `name` is for messages. */
export async function readSource(
  path: string,
  name: string,
  reporter: Reporter,
  maxBytes = MAX_FILE_BYTES,
): Promise<SourceFile | undefined> {
  try {
    if ((await stat(path)).size > maxBytes)
      return reporter.error(NOWHERE, `${name} is larger than ${maxBytes >> 20} MB`);
    return new SourceFile(name, decodeSource(await readFile(path), name));
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return undefined;
    return reporter.error(
      NOWHERE,
      errnoOf(error) === "SOURCE_INVALID" ? messageOf(error) : `${name} cannot be read (${errnoOf(error)})`,
    );
  }
}

/** Lists a folder's files in the order in which Terraform reads them, without hidden ones. */
export async function listFiles(directory: string): Promise<string[]> {
  const entries = await readdir(directory, { withFileTypes: true }).catch(() => []);
  return entries.flatMap((entry) => (entry.isDirectory() || entry.name.startsWith(".") ? [] : entry.name)).sort();
}

export function parseNative(source: SourceFile, reporter: Reporter): Body {
  const { body, diagnostics } = parseFile(source);
  reporter.add(...diagnostics);
  return body;
}

function parse(source: SourceFile, reporter: Reporter): Body {
  if (!source.name.endsWith(".json")) return parseNative(source, reporter);
  const { expression, diagnostics } = parseJson(source);
  reporter.add(...diagnostics);
  return diagnostics.length > 0 ? { items: [] } : bodyOfJson(expression, reporter);
}

/** Reads and parses a module's files. `folder` is the module's path relative to `root`. */
export async function readFiles(root: string, folder: string, reporter: Reporter): Promise<File[]> {
  const names = (await listFiles(join(root, folder))).filter(isConfigurationFile);
  const files: File[] = [];
  for (const name of names) {
    // OpenTofu reads `main.tofu` in place of `main.tf`.
    if (/\.tf(\.json)?$/.test(name) && names.includes(name.replace(EXTENSION, ".tofu$2"))) continue;
    const source = await readSource(join(root, folder, name), posix.join(folder, name), reporter);
    if (!source) continue;
    const { items, dangling } = parse(source, reporter);
    const blocks = items.filter((item): item is Block => isKnownBlock(item, reporter));
    files.push({ stem: name.replace(EXTENSION, ""), source, blocks, dangling });
  }
  const isOverride = ({ stem }: File): boolean => /(^|_)override$/.test(stem);
  const primary = files.filter((file) => !isOverride(file));
  for (const file of files.filter(isOverride)) {
    const added = file.blocks.filter((block) => !applyOverride(block, primary, reporter));
    if (added.length > 0) primary.push({ ...file, blocks: added });
  }
  return primary;
}

function isKnownBlock(item: Attribute | Block, reporter: Reporter): boolean {
  const labels = item.kind === "block" ? TOP_BLOCKS.get(item.type) : undefined;
  if (item.kind === "attribute") reporter.error(item.nameRange, "only blocks are allowed here");
  else if (labels === undefined) reporter.error(item.typeRange, `there is no block "${item.type}"`);
  else if (labels === item.labels.length) return true;
  else reporter.error(item.typeRange, `"${item.type}" takes ${labels} label${labels === 1 ? "" : "s"}`);
  return false;
}

export function attributeOf(block: Block | undefined, name: string): Attribute | undefined {
  return block?.body.items.find((item): item is Attribute => item.kind === "attribute" && item.name === name);
}

export function lifecycleOf(block: Block): Block | undefined {
  return blocksOf(block.body, "lifecycle")[0];
}

export function textOf(block: Block | undefined, name: string): string | undefined {
  const value = attributeOf(block, name)?.value;
  return value?.kind === "string" ? value.value : undefined;
}

/** Returns a boolean attribute, or undefined if it is not set. */
export function flagOf(block: Block | undefined, name: string): boolean | undefined {
  const value = attributeOf(block, name)?.value;
  return value && (value.kind === "bool" ? value.value : textOf(block, name) === "true");
}

/**
 * Merges an override block into the block that it overrides. Returns false if it has to be kept as a block of its own.
 */
function applyOverride(override: Block, files: readonly File[], reporter: Reporter): boolean {
  const identity = (block: Block): string =>
    [block.type, ...block.labels.map(({ value }) => value), block.type === "provider" && textOf(block, "alias")].join();
  const standsAlone = override.labels.length === 0;
  for (const { blocks } of files)
    for (const [at, block] of blocks.entries()) {
      if (identity(block) !== identity(override)) continue;
      blocks[at] = merged(block, override, block.type !== "locals");
      if (!standsAlone) return true;
    }
  if (standsAlone || override.type === "provider") return override.type === "locals";
  reporter.error(override.typeRange, `there is no such ${override.type} to override`);
  return true;
}

/** Merges two blocks. An attribute replaces the one of the same name, and nested blocks replace all of their type. */
function merged(base: Block, override: Block, addsNew = true): Block {
  const keyOf = (item: Attribute | Block): string | undefined =>
    item.kind === "attribute" ? item.name : item.type === "dynamic" ? item.labels[0]?.value : item.type;
  const given = override.body.items.flatMap((item) => {
    const earlier = base.body.items.find((each) => keyOf(each) === keyOf(item));
    const isMerged = item.kind === "block" && ["lifecycle", "required_providers"].includes(item.type);
    if (isMerged && earlier?.kind === "block") return merged(earlier, item);
    return earlier || addsNew ? item : [];
  });
  const replaced = new Set(given.map(keyOf));
  const items = [...base.body.items.filter((item) => !replaced.has(keyOf(item))), ...given];
  return { ...base, body: { ...base.body, items } };
}
