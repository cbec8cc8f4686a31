import { randomInt, randomUUID } from "node:crypto";
import type { ResourceType } from "../resource-type.js";

interface RandomState {
  readonly length: number;
  readonly alphabet: string;
  readonly result?: string;
}

const ALPHANUMERIC = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const MAX_LENGTH = 4096;

export const random: ResourceType<RandomState> = {
  description: "A random text that is drawn once and then kept. To import one, give the text as the ID.",
  inputs: {
    length: {
      type: "integer",
      default: 32,
      replaces: true,
      description: "The number of characters.",
      validate: (length: number) =>
        length >= 1 && length <= MAX_LENGTH ? undefined : `has to be from 1 to ${MAX_LENGTH}`,
    },
    alphabet: {
      type: "string",
      default: ALPHANUMERIC,
      replaces: true,
      description: "The characters to draw from.",
      validate: (alphabet: string) => ([...alphabet].length > 1 ? undefined : "needs at least two characters"),
    },
    keepers: { type: "object", replaces: true, description: "Values whose change draws a new text." },
  },
  outputs: { result: { type: "string", secret: true, description: "The text." } },
  create(inputs) {
    const characters = [...inputs.alphabet];
    const result = Array.from({ length: inputs.length }, () => characters[randomInt(characters.length)]).join("");
    return Promise.resolve({ id: randomUUID(), state: { ...inputs, result } });
  },
  read: (id, old) => Promise.resolve(old ?? { length: [...id].length, alphabet: ALPHANUMERIC, result: id }),
  delete: () => Promise.resolve(),
};
