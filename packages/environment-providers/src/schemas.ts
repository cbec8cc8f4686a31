// The pieces that the providers' schemas are made of.
import type { Schema } from "@purlin/environments";

export const TEXT: Schema = { type: "string" };
export const FLAG: Schema = { type: "boolean" };
export const TEXTS: Schema = { type: "array", items: TEXT };
export const DURATION: Schema = { type: "string", minLength: 2, pattern: "^([0-9]+h)?([0-9]+m)?([0-9]+s)?$" };
export const SUBJECT_ATTRIBUTES: Schema = {
  type: "array",
  items: {
    enum: ["pulumi.user.login", "pulumi.organization.login", "currentEnvironment.name", "rootEnvironment.name"],
  },
};
const MOST_PER_CALL = 200;

/** A map with these keys and no others. A key that ends with `?` may be left out. */
export function record(fields: Readonly<Record<string, Schema>>): Exclude<Schema, boolean> {
  const properties = Object.entries(fields).map(([key, schema]) => [key.replace(/\?$/, ""), schema] as const);
  const required = Object.keys(fields).filter((key) => !key.endsWith("?"));
  return { type: "object", properties: Object.fromEntries(properties), required, additionalProperties: false };
}

/** A map whose keys the user chooses. */
export function named(member: Schema): Schema {
  return { type: "object", additionalProperties: member, maxProperties: MOST_PER_CALL };
}

/** Reads a text that matches `DURATION`. */
export function secondsOf(duration: string): number {
  const [, hours = 0, minutes = 0, seconds = 0] = /^(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/.exec(duration) ?? [];
  return Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
}
