// Parses the helper functions that generated programs may need. Their source is runtime/program/helpers.go.

export interface Helper {
  readonly source: string;
  /** The other helpers that it calls. */
  readonly needs: readonly string[];
}

export interface HelperLibrary {
  /** The name of each imported package, by its path. */
  readonly imports: ReadonlyMap<string, string>;
  readonly helpers: ReadonlyMap<string, Helper>;
}

/** Removes comments and strings, so that searching the rest finds only names that the code uses. */
export function codeOnly(source: string): string {
  return source.replace(/\/\/.*|"(?:\\.|[^"\\])*"|`[^`]*`/g, " ");
}

export function parseHelpers(text: string): HelperLibrary {
  const found = [...text.matchAll(/^(?:\/\/.*\n)*(?:func (\w+)[^]*?^\}|var (\w+) .*)$/gm)];
  const names = found.map(([, called, variable]) => called ?? variable ?? "");
  const helpers = found.map(([source], at): [string, Helper] => {
    const words = new Set(codeOnly(source).match(/(?<![\w.])\w+(?=[([.])/g));
    return [names[at] ?? "", { source, needs: names.filter((other) => words.has(other)) }];
  });
  const imports = [...text.matchAll(/^\t"((?:.*\/)?(.*))"$/gm)].map(
    ([, path = "", name = ""]) => [path, name] as const,
  );
  return { imports: new Map(imports), helpers: new Map(helpers) };
}
