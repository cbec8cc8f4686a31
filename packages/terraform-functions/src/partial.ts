// Values that are not known yet, and marks that follow a value through expressions. Both can occur at any depth.
import { Opaque, type Value } from "@purlin/hcl";
import { ANY, type Type } from "./types.js";

export class Unknown extends Opaque {
  constructor(
    readonly type: Type = ANY,
    readonly isNotNull: boolean = false,
    /** How a string is known to begin. */
    readonly prefix: string = "",
  ) {
    super();
  }

  as(type: Type): Unknown {
    return new Unknown(type, this.isNotNull, type.kind === "string" ? this.prefix : "");
  }
}

/** The resource that a value comes from. */
export interface Source {
  readonly urn: string;
  /** The path among that resource's outputs, if it is known. */
  readonly output?: readonly (string | number)[];
}

export interface Marks {
  readonly isSensitive: boolean;
  /** Such a value is sensitive too, so it is stored only encrypted. */
  readonly isEphemeral?: boolean | undefined;
  readonly sources: readonly Source[];
}

export const NO_MARKS: Marks = { isSensitive: false, sources: [] };
export const SENSITIVE: Marks = { isSensitive: true, sources: [] };

/** Made by `withMarks`. Its value is neither null nor marked itself. */
export class Marked extends Opaque {
  constructor(
    readonly value: Value,
    readonly marks: Marks,
  ) {
    super();
  }
}

function isEmpty({ isSensitive, sources }: Marks): boolean {
  return !isSensitive && sources.length === 0;
}

export function mergeMarks(all: readonly Marks[]): Marks {
  const given = all.filter((marks) => !isEmpty(marks));
  if (given.length <= 1) return given[0] ?? NO_MARKS;
  return {
    isSensitive: given.some(({ isSensitive }) => isSensitive),
    isEphemeral: given.some(({ isEphemeral }) => isEphemeral),
    sources: [...new Set(given.flatMap(({ sources }) => sources))],
  };
}

/** Adds marks to a value. Null takes none, since it holds nothing. */
export function withMarks(value: Value, marks: Marks): Value {
  if (value === null || isEmpty(marks)) return value;
  return new Marked(unmarked(value), mergeMarks([marksOf(value), marks]));
}

/** Removes the marks of the value itself, and not those of its elements. */
export function unmarked(value: Value): Value {
  return value instanceof Marked ? value.value : value;
}

export function marksOf(value: Value): Marks {
  return value instanceof Marked ? value.marks : NO_MARKS;
}

interface Contents {
  readonly isKnown: boolean;
  readonly marks: Marks;
}

const PLAIN: Contents = { isKnown: true, marks: NO_MARKS };
const contents = new WeakMap<object, Contents>();

function contentsOf(value: Value): Contents {
  if (value instanceof Unknown) return { isKnown: false, marks: NO_MARKS };
  if (!(value instanceof Marked || value instanceof Map || Array.isArray(value))) return PLAIN;
  const earlier = contents.get(value);
  if (earlier) return earlier;
  const parts = (value instanceof Marked ? [value.value] : [...value.values()]).map(contentsOf);
  const found = {
    isKnown: parts.every((part) => part.isKnown),
    marks: mergeMarks([marksOf(value), ...parts.map(({ marks }) => marks)]),
  };
  contents.set(value, found);
  return found;
}

/** Whether a value is known at every depth. */
export function isKnown(value: Value): boolean {
  return contentsOf(value).isKnown;
}

/** Returns the marks of a value and of everything in it. */
export function allMarksOf(value: Value): Marks {
  return contentsOf(value).marks;
}
