// What a program calls the things of a module.
import { camel, Names } from "@purlin/codegen-core";
import type { Module } from "./load/modules.js";

const RESERVED = ["range", "true", "false", "null", "for", "if", "in", "options", "urn"];
/** They say nothing without their type. */
const VAGUE = ["this", "main", "default", "current"];

export function spell(...words: readonly string[]): string {
  return camel(words.join("-").replaceAll("_", "-"));
}

function choicesFor(key: string, isShared: boolean): string[] {
  const [kind = "", ...rest] = key.split(".");
  const name = rest.at(-1) ?? "";
  if (kind === "provider") return [spell(...rest, "provider")];
  if (kind === "var") return [spell(name)];
  if (kind === "local" || kind === "module") return [spell(name), spell(name, kind)];
  const type = kind === "data" ? (rest[0] ?? "") : kind;
  const own = VAGUE.includes(name) ? [] : [name];
  const typed = [
    spell(...own, type.replace(/^[^_]*_/, "")),
    spell(name, type),
    spell(name, type, kind === "data" ? kind : ""),
  ];
  return isShared || own.length === 0 ? typed : [spell(name), ...typed];
}

export class ModuleNames {
  readonly scope = new Names(RESERVED);
  readonly #names = new Map<string, string>();

  constructor({ declarations }: Module) {
    const keys = [...declarations.keys()];
    const lastOf = (key: string): string => key.slice(key.lastIndexOf(".") + 1);
    const values = keys.filter((key) => !/^(output|check)\./.test(key));
    const counts = new Map<string, number>();
    for (const key of values) counts.set(lastOf(key), (counts.get(lastOf(key)) ?? 0) + 1);
    // Callers see the names of variables, so those choose first.
    const isVariable = (key: string): number => Number(key.startsWith("var."));
    for (const key of values.sort((a, b) => isVariable(b) - isVariable(a)))
      this.#names.set(key, this.scope.claim(choicesFor(key, counts.get(lastOf(key)) !== 1)));
    const outputs = new Names(RESERVED);
    for (const key of keys) if (key.startsWith("output.")) this.#names.set(key, outputs.claim(spell(lastOf(key))));
  }

  of(key: string): string {
    return this.#names.get(key) ?? "";
  }

  /** For something that only the program has. */
  claim(...words: readonly string[]): string {
    return this.scope.claim(spell(...words));
  }
}
