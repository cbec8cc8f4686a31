import { getOwn, isJsonObject, isList, mapValues } from "@purlin/model";
import type { Member, Package } from "@purlin/schema";

/** Reads one language's options from a schema. An option of the wrong type is treated as unset. */
export interface Options {
  text(name: string): string | undefined;
  flag(name: string): boolean;
  list(name: string): string[] | undefined;
  map(name: string): Record<string, string>;
}

export function optionsOf(owner: Package | Member, language: string): Options {
  const given = "spec" in owner ? owner.options(language) : getOwn(owner.language, language);
  const options = isJsonObject(given) ? given : {};
  const text = (value: unknown): string | undefined => (typeof value === "string" && value !== "" ? value : undefined);
  return {
    text: (name) => text(options[name]),
    flag: (name) => options[name] === true,
    list: (name) => (isList(options[name]) ? options[name].flatMap((item) => text(item) ?? []) : undefined),
    map: (name) =>
      isJsonObject(options[name])
        ? mapValues(options[name], (value) => (typeof value === "string" ? value : undefined))
        : {},
  };
}
