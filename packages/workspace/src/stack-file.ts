import { extname, join } from "node:path";
import {
  type ExactJson,
  isExactObject,
  isList,
  type PropertyPath,
  type SecretsProvider,
  toGoText,
} from "@purlin/model";
import { type ConfigKey, normalizeKey } from "./config-key.js";
import { asConfigValue, valueInside, withValueInside } from "./config-path.js";
import { DISK, type Files } from "./files.js";
import { readKey, readKeyUrl, withKey } from "./key-fields.js";
import type { Project } from "./project.js";
import { isSecure } from "./secure-values.js";
import type { TextFile } from "./text-file.js";
import { STACK_TIMESTAMP } from "./timestamp.js";
import { editYaml } from "./yaml-edit.js";
import { EXTENSIONS, YamlFile } from "./yaml-file.js";

/** `Pulumi.<stack>.yaml`. Changes stay in memory until `save`. */
export class StackFile {
  readonly #project: string;
  readonly #files: Files;
  readonly #source: TextFile | undefined;
  #file: YamlFile;

  private constructor(path: string, project: string, files: Files, source: TextFile | undefined) {
    this.#files = files;
    this.#project = project;
    this.#source = source;
    this.#file = new YamlFile(path, source?.text ?? "", STACK_TIMESTAMP);
  }

  /** A file that does not exist reads as an empty one. */
  static async load(project: Project, stack: string, explicitPath?: string): Promise<StackFile> {
    const extensions = [...new Set([extname(project.file.path), ...EXTENSIONS])];
    const paths = explicitPath
      ? [explicitPath]
      : extensions.map((extension) => join(project.stackConfigDirectory, `Pulumi.${stack}${extension}`));
    const files = explicitPath ? DISK : project.files;
    for (const path of paths) {
      const source = await files.read(path);
      if (source) return new StackFile(path, project.name, files, source);
    }
    return new StackFile(paths[0] ?? "", project.name, files, undefined);
  }

  get path(): string {
    return this.#file.path;
  }

  get exists(): boolean {
    return this.#source !== undefined;
  }

  /** The kind of key that the file names, even if it has no key of that kind yet. */
  get secretsProviderUrl(): string | undefined {
    return readKeyUrl(this.#file);
  }

  get secretsProvider(): SecretsProvider | undefined {
    return readKey(this.#file);
  }

  get hasRecoveryKey(): boolean {
    return this.#file.value.recoverykey !== undefined;
  }

  setSecretsProvider(provider: SecretsProvider): void {
    this.#file = withKey(this.#file, provider);
  }

  /** Returns the line of each config key. */
  lines(): Map<string | undefined, number> {
    const written = Object.keys(this.#file.configValues());
    return new Map(written.map((key) => [normalizeKey(key, this.#project), this.#file.lineOf(["config", key])]));
  }

  /** Returns the config by `namespace:name`. A scalar is the text that a program gets. */
  values(): Map<string, ExactJson> {
    const values = new Map<string, ExactJson>();
    for (const [written, value] of Object.entries(this.#file.configValues())) {
      const at = ["config", written];
      const key = normalizeKey(written, this.#project);
      if (!key) throw this.#file.error(at, `"${written}" is not a config key`);
      if (values.has(key)) throw this.#file.error(at, `${key} is set twice`);
      values.set(key, value === null && !this.#file.isJson ? "" : asConfigValue(value));
    }
    return values;
  }

  /** Without a value, removes the key. */
  set({ key, path }: ConfigKey, value: ExactJson | undefined): void {
    const written = Object.keys(this.#file.configValues()).find(
      (candidate) => normalizeKey(candidate, this.#project) === key,
    );
    const root = written === undefined ? undefined : this.#file.configValues()[written];
    const changed = withValueInside(root, { key, path }, value);
    if (changed === root) return;
    // Only the part that changes is written: the value itself, or the outermost structure that is new.
    const depth = path.findIndex((_, at) => !isStructure(valueInside(root, path.slice(0, at))));
    const edited = depth < 0 ? path : path.slice(0, depth);
    this.#edit(["config", written ?? key, ...edited], depth < 0 ? value : valueInside(changed, edited));
  }

  /** Gives each secret a new ciphertext. One that several keys share through an anchor changes for all of them. */
  replaceCiphertexts(replacements: ReadonlyMap<string, string>): void {
    const text = this.#file.text.replace(
      /v1:[\w+/=]+:[\w+/=]+/g,
      (ciphertext) => replacements.get(ciphertext) ?? ciphertext,
    );
    this.#file = this.#file.withText(text);
    // The replacement above misses a ciphertext that is folded over lines or escaped.
    const visit = (value: ExactJson, path: PropertyPath): void => {
      if (isSecure(value) && replacements.has(value.secure))
        this.#edit([...path, "secure"], replacements.get(value.secure));
      else if (isList(value)) value.forEach((item, index) => visit(item, [...path, index]));
      else if (isExactObject(value)) for (const [key, item] of Object.entries(value)) visit(item, [...path, key]);
    };
    visit(this.#file.configValues(), ["config"]);
  }

  get text(): string {
    return this.#file.text;
  }

  /** What is under `environment:`, which is a list of imports or a whole document. Undefined if that is empty. */
  get environment(): ExactJson | undefined {
    const { environment = null } = this.#file.exact;
    const isEmpty = typeof environment === "object" && Object.keys(environment ?? {}).length === 0;
    return isEmpty ? undefined : environment;
  }

  /** The names of the environments that the stack imports, in order. */
  imports(): string[] {
    const list = valueInside(this.#file.exact, this.#importsPath());
    return (isList(list) ? list : []).map((item) => (isExactObject(item) ? Object.keys(item).join() : toGoText(item)));
  }

  addImport(name: string): void {
    const path = this.#importsPath();
    const { length } = this.imports();
    if (length > 0) this.#edit([...path, length], name);
    else this.#edit(path, [name]);
  }

  removeImport(index: number): void {
    const path = this.#importsPath();
    this.#edit(this.imports().length > 1 ? [...path, index] : path, undefined);
    if (this.environment === undefined) this.#edit(["environment"], undefined);
  }

  #importsPath(): PropertyPath {
    const { environment } = this;
    if (!isExactObject(environment)) return ["environment"];
    return ["environment", Object.keys(environment).find((key) => key.toLowerCase() === "imports") ?? "imports"];
  }

  async save(): Promise<void> {
    const { text } = this.#file;
    if (text !== (this.#source?.text ?? "")) await this.#files.write(this.path, this.#source?.encode(text) ?? text);
  }

  /** Copies the file as it was loaded, under a name that is free, and gives that name. */
  async backUp(): Promise<string | undefined> {
    if (!this.#source) return undefined;
    let path = `${this.path}.bak`;
    while (await this.#files.read(path)) path += ".bak";
    await this.#files.write(path, this.#source.encode(this.#source.text));
    return path;
  }

  async moveTo(other: StackFile): Promise<void> {
    if (this.exists)
      await this.#files.move(this.path, other.path.slice(0, -extname(other.path).length) + extname(this.path));
  }

  async remove(): Promise<void> {
    await this.#files.remove(this.path);
  }

  #edit(path: PropertyPath, value: ExactJson | undefined): void {
    this.#file = editYaml(this.#file, path, value);
  }
}

function isStructure(value: ExactJson | undefined): boolean {
  return typeof value === "object" && value !== null && !isSecure(value);
}
