// What requests have to look like. Fields that these do not name are kept.
import { isJsonObject, type JsonObject, readVersioned, type StoredDeployment } from "@purlin/model";
import { z } from "zod";
import { refuseRedacted } from "./redacted.js";
import { badRequest } from "./refusal.js";

/** State with what its JSON cannot tell: whether a secret in it holds a string that is not UTF-8. */
export interface State {
  readonly deployment: StoredDeployment;
  readonly hasByteStrings: boolean;
}

/** `z.record` would lose the key `__proto__`. */
export function mapOf<T>(value: z.ZodType<T>): z.ZodType<Record<string, T>> {
  return z.custom<Record<string, T>>(
    (map) => isJsonObject(map) && Object.values(map).every((item) => value.safeParse(item).success),
    "expected a map with values of the right kind",
  );
}

export const anyObject: z.ZodType<JsonObject> = z.custom<JsonObject>(isJsonObject, "expected an object");
export const natural: z.ZodType<number> = z.int32().nonnegative();
/** Text that can be stored in a column of its own, and printed. */
export const oneLine: z.ZodString = z
  .string()
  .min(1)
  .max(500)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "expected no control characters");

const text = z.string().nullish();
const texts = z.array(z.string()).nullish();
const resource = z.object({
  urn: z.string(),
  type: z.string(),
  id: text,
  parent: text,
  provider: text,
  deletedWith: text,
  viewOf: text,
  dependencies: texts,
  replaceWith: texts,
  aliases: texts,
  propertyDependencies: mapOf(texts).nullish(),
  inputs: anyObject.nullish(),
  outputs: anyObject.nullish(),
});
const operation = z.object({ resource, type: z.string() });
const secretsProvider = z.object({ type: z.string(), state: anyObject.nullish() });
const deployment = z.object({
  manifest: z.object({ time: text, magic: text, version: text }).nullish(),
  secrets_providers: secretsProvider.nullish(),
  resources: z.array(resource).optional(),
  pending_operations: z.array(operation).optional(),
  snippets: z.array(anyObject).optional(),
  extensions: anyObject.nullish(),
});

const pointer = z.int().nonnegative().nullish();
export const journalEntry: z.ZodType = z.object({
  version: z.literal(1),
  kind: natural,
  sequenceID: z.int().nonnegative(),
  operationID: z.int().nonnegative(),
  state: resource.nullish(),
  operation: operation.nullish(),
  removeOld: pointer,
  removeNew: pointer,
  deleteOld: pointer,
  deleteNew: pointer,
  pendingReplacementOld: pointer,
  pendingReplacementNew: pointer,
  secretsProvider: secretsProvider.nullish(),
  newSnapshot: deployment.nullish(),
  snippets: z.array(anyObject).optional(),
  extensionRef: text,
  extension: anyObject.nullish(),
});

/** The message names the field, and never its value. */
export function parse<T>(shape: z.ZodType<T>, value: unknown, what = "the body"): T {
  const { success, data, error } = shape.safeParse(value);
  if (success) return data;
  const [issue] = error.issues;
  throw badRequest(`${[what, ...(issue?.path ?? [])].map(String).join(".")}: ${issue?.message}`);
}

/** Takes `{version, features, deployment}`. */
export function parseState(value: unknown): State {
  const envelope = parse(anyObject, value);
  const read = readVersioned(envelope, envelope.deployment, "the request");
  parse(deployment, read, "deployment");
  refuseRedacted(read);
  return {
    deployment: read,
    hasByteStrings: Array.isArray(envelope.features) && envelope.features.includes("byteString"),
  };
}
