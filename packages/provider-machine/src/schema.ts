import { createRequire } from "node:module";
import { mapValues } from "@purlin/model";
import type { Property, ResourceType } from "./resource-type.js";
import { command } from "./types/command.js";
import { directory, file } from "./types/paths.js";
import { random } from "./types/random.js";

const manifest = createRequire(import.meta.url)("../package.json") as Record<
  "version" | "description" | "license",
  string
>;
export const VERSION: string = manifest.version;

export const TYPES = {
  "machine:index:File": file,
  "machine:index:Directory": directory,
  "machine:index:Command": command,
  "machine:index:Random": random,
} as unknown as Readonly<Record<string, ResourceType>>;

/** In the format of Pulumi's package schemas. */
export function packageSchema(): object {
  const resources = mapValues(TYPES, ({ description, inputs, outputs }) => {
    const named = (test: (property: Property) => unknown): string[] =>
      Object.keys(inputs).filter((name) => test(inputs[name] as Property));
    return {
      description,
      inputProperties: mapValues(inputs, propertySchema),
      requiredInputs: named(({ required }) => required),
      properties: mapValues({ ...inputs, ...outputs }, propertySchema),
      required: [...named((property) => property.required ?? property.default), ...Object.keys(outputs)],
    };
  });
  return { name: "machine", version: VERSION, description: manifest.description, license: manifest.license, resources };
}

function propertySchema({ type, description, default: fallback, replaces, secret }: Property): object {
  const members = {
    array: { items: { type: "string" } },
    object: { additionalProperties: { type: "string" } },
    string: {},
    integer: {},
  }[type];
  return { type, description, default: fallback, willReplaceOnChanges: replaces, secret, ...members };
}
