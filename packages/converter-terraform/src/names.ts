// Chooses the names that a module's declarations get in the program.
import { camel, Names } from "@purlin/codegen-core";
import type { Module } from "@purlin/terraform-config";

const RESERVED = ["range", "true", "false", "null", "for", "if", "in", "options", "urn"];
/** A resource with one of these names is named after its type instead. */
const GENERIC_NAMES = ["this", "main", "default", "current"];

export function camelName(...words: readonly string[]): string {
  return camel(words.join("-").replaceAll("_", "-"));
}

function choicesFor(key: string, isShared: boolean): string[] {
  const [kind = "", ...rest] = key.split(".");
  const name = rest.at(-1) ?? "";
  if (kind === "provider") return [camelName(...rest, "provider")];
  if (kind === "var") return [camelName(name)];
  if (kind === "local" || kind === "module") return [camelName(name), camelName(name, kind)];
  const type = kind === "data" ? (rest[0] ?? "") : kind;
  const own = GENERIC_NAMES.includes(name) ? [] : [name];
  const typed = [
    camelName(...own, type.replace(/^[^_]*_/, "")),
    camelName(name, type),
    camelName(name, type, kind === "data" ? kind : ""),
  ];
  return isShared || own.length === 0 ? typed : [camelName(name), ...typed];
}

export class ModuleNames {
  readonly scope = new Names(RESERVED);
  readonly #outputs = new Names(RESERVED);
  readonly #names = new Map<string, string>();

  constructor({ declarations }: Module) {
    const keys = [...declarations.keys()];
    const lastOf = (key: string): string => key.slice(key.lastIndexOf(".") + 1);
    const values = keys.filter((key) => !/^(output|check)\./.test(key));
    const counts = new Map<string, number>();
    for (const key of values) counts.set(lastOf(key), (counts.get(lastOf(key)) ?? 0) + 1);
    // Variables are named first, because callers see their names.
    const isVariable = (key: string): number => Number(key.startsWith("var."));
    for (const key of values.sort((a, b) => isVariable(b) - isVariable(a)))
      this.#names.set(key, this.scope.claim(choicesFor(key, counts.get(lastOf(key)) !== 1)));
    for (const key of keys) if (key.startsWith("output.")) this.#names.set(key, this.claimOutput(lastOf(key)));
  }

  of(key: string): string {
    return this.#names.get(key) ?? "";
  }

  claimOutput(name: string): string {
    return this.#outputs.claim(camelName(name));
  }

  /** Reserves a name for something that has no counterpart in the configuration. */
  claim(...words: readonly string[]): string {
    return this.scope.claim(camelName(...words));
  }
}
