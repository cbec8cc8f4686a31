// The functions that are written into a program where it needs them. They are kept as Go, in runtime/program.

export interface Helper {
  readonly source: string;
  /** The others that it calls. */
  readonly needs: readonly string[];
}

export interface HelperLibrary {
  /** The name of each package, by its path. */
  readonly imports: ReadonlyMap<string, string>;
  readonly helpers: ReadonlyMap<string, Helper>;
}

/** Without comments and strings, so that a name that is found in it is one that is used. */
export function codeOnly(source: string): string {
  return source.replace(/\/\/.*|"(?:\\.|[^"\\])*"|`[^`]*`/g, " ");
}

export function parseHelpers(text: string): HelperLibrary {
  const found = [...text.matchAll(/^(?:\/\/.*\n)*func (\w+)[^]*?^\}$/gm)];
  const helpers = found.map(([source, name = ""]): [string, Helper] => {
    const words = new Set(codeOnly(source).match(/(?<![\w.])\w+(?=[([])/g));
    return [name, { source, needs: found.map(([, other = ""]) => other).filter((other) => words.has(other)) }];
  });
  const imports = [...text.matchAll(/^\t"((?:.*\/)?(.*))"$/gm)].map(
    ([, path = "", name = ""]) => [path, name] as const,
  );
  return { imports: new Map(imports), helpers: new Map(helpers) };
}
