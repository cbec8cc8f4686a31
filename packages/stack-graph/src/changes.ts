// Finds the files that a program depends on, by reading its source and its manifests as text. It errs towards too many:
// a stack that is taken for changed in vain costs a preview, and one that is missed is not deployed.
import { posix } from "node:path";

/** Paths are relative to its top, which is `.`. */
export interface Repository {
  /** All that git does not ignore, and those that have been deleted. */
  readonly files: readonly string[];
  /** Gives an empty text for a file that is gone. */
  readonly read: (path: string) => string;
  /** The folders of all projects. The files of one belong to no folder above it. */
  readonly projects: readonly string[];
}

const SOURCE =
  /\.([cm]?[jt]sx?|py|go|pp|tf|toml|mod|work|csproj|gradle)$|(^|\/)((package|tsconfig.*)\.json|requirements.*\.txt|Pulumi\.(ya?ml|json))$/;
const STACK_FILE = /(^|\/)Pulumi\.[^/]+\.(ya?ml|json)$/;
/** In a folder or any above it, these decide which versions of its dependencies a program gets. */
const MANIFESTS: readonly (readonly [RegExp, readonly string[]])[] = [
  [
    /\.[cm]?[jt]sx?$/,
    [
      "package.json",
      "package-lock.json",
      "npm-shrinkwrap.json",
      "yarn.lock",
      "pnpm-lock.yaml",
      "bun.lock",
      "bun.lockb",
      "tsconfig.json",
    ],
  ],
  [/\.py$/, ["pyproject.toml", "requirements.txt", "uv.lock", "poetry.lock"]],
  [/\.go$/, ["go.mod", "go.sum", "go.work", "go.work.sum"]],
];
const SUFFIXES = ["", ".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs", ".json", ".py"];
const RELATIVE_PATH = /(?<=^|[\s"'`=:(])\.\.?(?:\/[\w@.+-]+)+|(?<=["'])\.\.(?=\/?["'])/gm;
const QUOTED_NAME = /["']([@\w][\w@./*-]*)["']/g;
const PYTHON_IMPORT = /^\s*(?:from|import)\s+(\.*)(\w+)/gm;

/** Returns the function that says whether a changed file is among some files and folders, or all that they refer to. */
export function affectedBy(
  changed: ReadonlySet<string>,
  repository: Repository,
): (starts: readonly string[]) => boolean {
  const references = new References(repository);
  return (starts) => {
    const reached = new Set(starts);
    for (const path of reached) {
      if (changed.has(path)) return true;
      for (const next of references.of(path)) reached.add(next);
    }
    return false;
  };
}

class References {
  readonly #files: ReadonlySet<string>;
  /** The files and folders directly in each folder. */
  readonly #children = new Map<string, Set<string>>();
  /** The folders of the repository's own packages, by the names under which they are imported. */
  readonly #packages = new Map<string, string[]>();
  readonly #known = new Map<string, readonly string[]>();

  constructor(readonly repository: Repository) {
    const projects = new Set(repository.projects);
    this.#files = new Set(repository.files);
    for (const file of this.#files) {
      // A stack's config matters to that stack alone.
      for (let path = file; path !== "." && !projects.has(path); path = posix.dirname(path)) {
        const children = this.#children.get(posix.dirname(path)) ?? new Set<string>();
        this.#children.set(posix.dirname(path), STACK_FILE.test(path) ? children : children.add(path));
      }
      const name = this.#packageNameIn(file);
      if (name) this.#packages.set(name, [...(this.#packages.get(name) ?? []), posix.dirname(file)]);
    }
  }

  of(path: string): readonly string[] {
    const found = this.#known.get(path) ?? [...(this.#children.get(path) ?? this.#ofFile(path))];
    this.#known.set(path, found);
    return found;
  }

  #packageNameIn(file: string): string | undefined {
    const patterns: Readonly<Record<string, RegExp>> = {
      "package.json": /"name"\s*:\s*"([^"]+)"/,
      "go.mod": /^module\s+(\S+)/m,
      "pyproject.toml": /^name\s*=\s*["']([^"']+)/m,
    };
    const base = posix.basename(file);
    const name = Object.hasOwn(patterns, base) ? patterns[base]?.exec(this.repository.read(file))?.[1] : undefined;
    return base === "pyproject.toml" ? name?.replaceAll("-", "_") : name;
  }

  #ofFile(file: string): string[] {
    if (!SOURCE.test(file)) return [];
    const text = this.repository.read(file);
    const folder = posix.dirname(file);
    const above = ancestorsOf(folder);
    const manifests = MANIFESTS.find(([language]) => language.test(file))?.[1] ?? [];
    const paths = [
      ...above.flatMap((each) => manifests.map((name) => posix.join(each, name))),
      ...(text.match(RELATIVE_PATH) ?? []).map((path) => posix.join(folder, path)),
    ];
    for (const [, name = ""] of text.matchAll(QUOTED_NAME)) {
      // `paths` and `baseUrl` name folders without a dot before them.
      if (/tsconfig[^/]*$/.test(file)) paths.push(posix.join(folder, name.replace(/\/\*.*/, "")));
      else if (/\.([cm]?[jt]sx?|go)$/.test(file)) paths.push(...this.#imported(name, file.endsWith(".go")));
    }
    for (const [, dots, name = ""] of file.endsWith(".py") ? text.matchAll(PYTHON_IMPORT) : [])
      paths.push(...above.map((each) => posix.join(each, name)), ...((!dots && this.#packages.get(name)) || []));
    const spellings = paths.flatMap((path) => [
      path,
      ...SUFFIXES.map((suffix) => path.replace(/\.[cm]?js$/, "") + suffix),
    ]);
    return [...new Set(spellings)].filter((path) => this.#files.has(path) || this.#children.has(path));
  }

  /** A Go module is imported folder by folder, and an npm package as a whole. */
  #imported(name: string, isGo: boolean): string[] {
    return ancestorsOf(name).flatMap((start) =>
      (this.#packages.get(start) ?? []).map((folder) => (isGo ? posix.join(folder, name.slice(start.length)) : folder)),
    );
  }
}

/** From the path itself up to `.`. */
function ancestorsOf(path: string): string[] {
  return path === posix.dirname(path) ? [path] : [path, ...ancestorsOf(posix.dirname(path))];
}
