// Loads a configuration: its root module, and every module that it calls.
import { join, posix } from "node:path";
import { type Attribute, attributesOf, type Block, blocksOf, NOWHERE, type Range } from "@purlin/hcl";
import { unescaped } from "./escapes.js";
import { normalSource } from "./mapping.js";
import type { Reporter } from "./reporter.js";
import { attributeOf, type File, readFiles, readSource, textOf } from "./files.js";

const MAX_MODULE_DEPTH = 32;

export interface Requirement {
  readonly source: string;
  readonly version: string | undefined;
}

export interface Module {
  /** Relative to the root module's folder, like `path.module`. */
  readonly folder: string;
  readonly files: readonly File[];
  /** Keyed by reference, such as `var.name`. Outputs and providers are keyed as `output.name` and `provider.name`. */
  readonly declarations: ReadonlyMap<string, Attribute | Block>;
  /** The called modules, by the name of the call. A remote module that is not installed is missing. */
  readonly callees: ReadonlyMap<string, Module>;
  /** The required providers, by local name. */
  readonly requirements: ReadonlyMap<string, Requirement>;
}

export function labelOf(block: Block, at = block.labels.length - 1): string {
  return block.labels[at]?.value ?? "";
}

export function blocksIn({ files }: Pick<Module, "files">, type: string): Block[] {
  return files.flatMap(({ blocks }) => blocks.filter((block) => block.type === type));
}

/** Returns a block's key in `declarations`, or undefined for a block that declares nothing. */
export function keyOf(block: Block): string | undefined {
  if (block.labels.length === 0) return undefined;
  const kind = block.type === "resource" ? [] : [block.type === "variable" ? "var" : block.type];
  const alias = block.type === "provider" ? textOf(block, "alias") : undefined;
  return [...kind, ...block.labels.map(({ value }) => value), ...(alias ? [alias] : [])].join(".");
}

export function sourceOf(module: Module, localName: string): string {
  return module.requirements.get(localName)?.source ?? normalSource(localName);
}

export function isLocalModuleSource(source: string): boolean {
  return /^\.\.?\//.test(source);
}

export interface LoadOptions {
  /** The folder of the first module, if that is not `root` itself. */
  readonly start?: string;
  /**
   * Returns the folder of a remote module, or undefined to leave it out. `key` is the path of calls, such as
   * `net.subnets`. By default it is the folder that `tofu init` has recorded.
   */
  readonly locate?: (key: string, call: Block) => Promise<string | undefined>;
}

/** Loads all modules. Each comes after the modules that it calls, so the first one is last. */
export async function loadModules(root: string, reporter: Reporter, options: LoadOptions = {}): Promise<Module[]> {
  const installed = options.locate ? new Map<string, string>() : await installedModules(root, reporter);
  const { start = ".", locate = (key: string) => Promise.resolve(installed.get(key)) } = options;
  const modules = new Map<string, Module>();
  async function load(folder: string, key: readonly string[], callers: readonly string[]): Promise<Module> {
    // No variable can have the name of a meta-argument, so a call's `_` hides nothing.
    const files = (await readFiles(root, folder, reporter)).map((file) => ({
      ...file,
      blocks: file.blocks.map((block) => (block.type === "module" ? unescaped(block) : block)),
    }));
    const callees = new Map<string, Module>();
    const chain = [...callers, folder];
    for (const call of blocksIn({ files }, "module")) {
      const source = textOf(call, "source");
      const range = attributeOf(call, "source")?.value.range ?? call.typeRange;
      const calleeKey = [...key, labelOf(call)];
      const isLocal = isLocalModuleSource(source ?? "");
      const written = isLocal ? posix.join(folder, source ?? "") : await locate(calleeKey.join("."), call);
      const target = written?.replace(/\/$/, "");
      if (!attributeOf(call, "source")) reporter.error(range, 'a module needs a "source"');
      if (target === undefined) continue;
      if (chain.includes(target) || chain.length > MAX_MODULE_DEPTH) {
        reporter.error(range, `this module calls itself, or is nested more than ${MAX_MODULE_DEPTH} levels deep`);
        continue;
      }
      const callee = modules.get(target) ?? (await load(target, calleeKey, chain));
      if (callee.files.length > 0) callees.set(labelOf(call), callee);
      else if (isLocal || options.locate) reporter.error(range, `there are no .tf files in ${target}`);
    }
    const module = {
      folder,
      files,
      callees,
      declarations: declarationsOf(files, reporter),
      requirements: requirementsOf(files),
    };
    if (files.length > 0) modules.set(folder, module);
    return module;
  }
  const { files } = await load(start, [], []);
  if (files.length === 0 && !reporter.hasErrors)
    reporter.error(
      NOWHERE,
      `there are no .tf files in ${join(root, start)}`,
      "Run this in the folder of the root module.",
    );
  return [...modules.values()];
}

/** Returns the folders into which `init` has put remote modules, keyed by the path of calls, such as `net.subnets`. */
async function installedModules(root: string, reporter: Reporter): Promise<Map<string, string>> {
  const name = ".terraform/modules/modules.json";
  const source = await readSource(join(root, name), name, reporter);
  try {
    const { Modules: all = [] } = JSON.parse(source?.text ?? "{}") as { Modules?: { Key: string; Dir: string }[] };
    return new Map(all.map(({ Key: key, Dir: folder }) => [key, posix.normalize(folder)]));
  } catch {
    reporter.error(NOWHERE, `${name} is damaged`, "Run `tofu init` again.");
    return new Map();
  }
}

function declarationsOf(files: readonly File[], reporter: Reporter): Map<string, Attribute | Block> {
  const declarations = new Map<string, Attribute | Block>();
  function declare(key: string | undefined, item: Attribute | Block, range: Range): void {
    const earlier = key === undefined ? undefined : declarations.get(key)?.range;
    if (earlier)
      reporter.error(
        range,
        `${key} is declared already, at ${earlier.file.name}:${earlier.file.position(earlier.start).line}`,
      );
    else if (key !== undefined) declarations.set(key, item);
  }
  for (const block of files.flatMap(({ blocks }) => blocks)) {
    declare(keyOf(block), block, block.typeRange);
    if (block.type === "locals")
      for (const local of attributesOf(block.body)) declare(`local.${local.name}`, local, local.nameRange);
  }
  return declarations;
}

function requirementsOf(files: readonly File[]): Map<string, Requirement> {
  const lists = blocksIn({ files }, "terraform").flatMap(({ body }) => blocksOf(body, "required_providers"));
  const entries = lists.flatMap(({ body }) => attributesOf(body));
  return new Map(
    entries.map(({ name, value }) => {
      const field = (wanted: string): string | undefined => {
        const items = value.kind === "object" ? value.items : [];
        const found = items.find(({ key }) => key.kind === "string" && key.value === wanted)?.value;
        return found?.kind === "string" ? found.value : undefined;
      };
      const version = value.kind === "string" ? value.value : field("version");
      return [name, { source: normalSource(field("source") ?? name), version }];
    }),
  );
}
