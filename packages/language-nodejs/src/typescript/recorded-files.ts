// The disk as the compiler sees it. Each answer comes from an observation that is recorded as an input.
import { basename, dirname, join, resolve } from "node:path";
import type TypeScript from "typescript";
import { isInstalledDeclaration, withoutDocComments } from "./declarations.js";
import {
  type Access,
  inputKey,
  type Kind,
  type Observation,
  observeFile,
  observeKind,
  observeList,
  observeRealPath,
  observeSources,
  revalidate,
  SOURCE_NAME,
} from "./inputs.js";
import { type Fingerprint, type Inputs, isOwnSource } from "./settings.js";

type FileMethods = "readFile" | "fileExists" | "directoryExists" | "getDirectories" | "readDirectory" | "realpath";
export type FileHost = Required<Pick<TypeScript.System, FileMethods | "getCurrentDirectory">>;

/** For an input that was seen with two contents. It matches none. */
const UNSTABLE: Fingerprint = ["changed while it was read"];

/** Whether this is a file that the user edits, as opposed to a setting or a part of an installed package. */
export function isEditable(path: string): boolean {
  return isOwnSource(path) && SOURCE_NAME.test(path);
}

export class RecordedFiles {
  readonly #system: TypeScript.System;
  readonly #directory: string;
  /** The content of editable files, which each compilation reads again. */
  #edited: Record<string, Fingerprint> = {};
  /** All else. It stays from one compilation to the next, until any of it changes. */
  #lasting: Record<string, Fingerprint> = {};
  readonly #kinds = new Map<string, Kind>();
  readonly #lists = new Map<string, ReadonlyMap<string, Kind> | undefined>();

  readonly host: FileHost = {
    getCurrentDirectory: () => this.#directory,
    readFile: (path) => this.#readText(this.#absolute(path)),
    fileExists: (path) => this.#kind(path) === "file",
    directoryExists: (path) => this.#kind(path) === "folder",
    getDirectories: (path) =>
      [...(this.#list(this.#absolute(path)) ?? [])].flatMap(([name, kind]) => (kind === "folder" ? name : [])),
    realpath: (path) => this.#record("real", this.#absolute(path), observeRealPath) ?? path,
    readDirectory: (folder, extensions, excludes, includes = [], depth) => {
      for (const pattern of includes) this.#recordMatches(resolve(this.#absolute(folder), pattern));
      return this.#system.readDirectory(folder, extensions, excludes, includes, depth);
    },
  };

  constructor(system: TypeScript.System, directory: string) {
    this.#system = system;
    this.#directory = directory;
  }

  /** Editable files come first, since a check of the inputs ends at the first one that has changed. */
  get inputs(): Inputs {
    return { ...this.#edited, ...this.#lasting };
  }

  /** Starts a compilation. Returns whether nothing but the content of editable files has changed since the last. */
  begin(): boolean {
    const lasting = revalidate(this.#lasting);
    this.#edited = {};
    this.#lasting = { ...lasting };
    if (!lasting) for (const answers of [this.#kinds, this.#lists]) answers.clear();
    return lasting !== undefined;
  }

  /** The digest of a file's content, if this compilation is known to depend on it. */
  contentOf(path: string): string | undefined {
    const key = inputKey("read", this.#absolute(path));
    return (this.#edited[key] ?? this.#lasting[key])?.[0];
  }

  #absolute(path: string): string {
    return resolve(this.#directory, path);
  }

  #record<Value>(access: Access, path: string, observe: (path: string) => Observation<Value>): Value | undefined {
    const { value, fingerprint } = observe(path);
    const inputs = access === "read" && isEditable(path) ? this.#edited : this.#lasting;
    const key = inputKey(access, path);
    inputs[key] = (inputs[key] ?? fingerprint)[0] === fingerprint[0] ? fingerprint : UNSTABLE;
    return value;
  }

  #readText(path: string): string | undefined {
    const bytes = this.#record("read", path, observeFile);
    // Each byte order mark starts with such a byte, and the compiler knows the encodings.
    if ((bytes?.[0] ?? 0) >= 0xef) return this.#system.readFile(path);
    return bytes && isInstalledDeclaration(path) ? withoutDocComments(bytes) : bytes?.toString();
  }

  #list(folder: string): ReadonlyMap<string, Kind> | undefined {
    if (!this.#lists.has(folder)) this.#lists.set(folder, this.#record("list", folder, observeList));
    return this.#lists.get(folder);
  }

  #kind(given: string): Kind {
    let kind = this.#kinds.get(given);
    if (kind === undefined) {
      const path = this.#absolute(given);
      kind = this.#kindFromList(path) ?? this.#record("kind", path, observeKind) ?? "";
      this.#kinds.set(given, kind);
    }
    return kind;
  }

  /** In installed packages, one input for a folder answers for every name that is tried in it. */
  #kindFromList(path: string): Kind | undefined {
    const entries = isOwnSource(dirname(path)) ? undefined : this.#list(dirname(path));
    if (!entries) return undefined;
    // The file system may ignore case, so only it can say that a name is absent.
    return entries.get(basename(path)) ?? (this.#system.useCaseSensitiveFileNames ? "" : observeKind(path).value);
  }

  /** Records the folders in which a pattern of `include` could come to match another file. */
  #recordMatches(pattern: string): void {
    const base = pattern.replace(/\/[^/]*[*?].*/, "") || "/";
    // The compiler's wildcards pass over these, unless the pattern spells them out.
    const isSkipped = (name: string): boolean =>
      name === "node_modules"
        ? !pattern.includes(name, base.length)
        : name.startsWith(".") && !pattern.includes("/.", base.length);
    const seen = new Set<string | undefined>();
    const visit = (folder: string): void => {
      const real = this.#record("real", folder, observeRealPath);
      if (seen.has(real)) return;
      seen.add(real);
      for (const [name, kind] of this.#record("sources", folder, observeSources) ?? [])
        if (kind === "folder" && !isSkipped(name)) visit(join(folder, name));
    };
    visit(base);
  }
}
