import type { SdkLoader } from "../src/in-program/sdk-loader.js";

/** Loads from a table, through a cache as `require` does. A function in the table is the code of a module. */
export function fakeLoader(modules: Record<string, unknown>): SdkLoader {
  const cache = {};
  function resolve(specifier: string): string {
    if (specifier in modules) return specifier;
    throw new Error(`Cannot find module '${specifier}'`);
  }
  function load(specifier: string) {
    const module = modules[resolve(specifier)];
    return (cache[specifier] ??= { exports: typeof module === "function" ? module(load) : module }).exports;
  }
  return Object.assign(load, { resolve, cache }) as SdkLoader;
}
