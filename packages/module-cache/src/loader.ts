import Module from "node:module";

/** The parts of Node's CommonJS loader that it lets tools replace, and has no types for. */
export interface Loader {
  readonly prototype: {
    _compile: (this: NodeJS.Module, source: string, filename: string, format?: string) => unknown;
  };
  readonly _cache: NodeJS.Require["cache"];
  readonly _extensions: NodeJS.Require["extensions"];
  _resolveFilename: (request: string, parent?: NodeJS.Module | null, isMain?: boolean, options?: object) => string;
  readonly _resolveLookupPaths: (request: string, parent: NodeJS.Module) => string[] | null;
}

export const loader = Module as unknown as Loader;

export interface Part<Saved> {
  hasChanged(): boolean;
  save(): Saved;
}
