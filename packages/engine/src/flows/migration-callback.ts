// Calls one state migration of the program. Entries travel as a checkpoint has them, with their secrets in plain.
import {
  fromStoredResource,
  isJsonObject,
  isList,
  isUrn,
  type Json,
  mapValues,
  messageOf,
  type ResourceState,
  type StoredResource,
  toStoredResource,
  type Urn,
} from "@purlin/model";
import type { Callback } from "@purlin/protocol/pulumi/callback";
import { StateMigrationRequest, StateMigrationResponse } from "@purlin/protocol/pulumi/resource";
import { migrationError, type MigrationResult } from "../decide/migration.js";
import type { Run } from "../run/run.js";
import { ANY_SUBJECT } from "../secrets/message-filter.js";

type Test = (value: Json) => boolean;

const isText: Test = (value) => typeof value === "string";
const isFlag: Test = (value) => typeof value === "boolean";
const isUrnText: Test = (value) => typeof value === "string" && isUrn(value);
const listOf =
  (test: Test): Test =>
  (value) =>
    value === null || (isList(value) && value.every(test));
const mapOf =
  (test: Test): Test =>
  (value) =>
    isJsonObject(value) && Object.values(value).every(test);

/** Fields that are not listed are kept as they come, like those of a state that a newer tool has written. */
const FIELDS: readonly (readonly [Test, readonly (keyof StoredResource)[]])[] = [
  [isUrnText, ["urn", "parent", "deletedWith", "viewOf"]],
  [
    isText,
    ["type", "id", "provider", "importID", "extensionRef", "snippetID", "created", "modified", "sourcePosition"],
  ],
  [isFlag, ["custom", "delete", "pendingReplacement", "external", "taint", "protect", "retainOnDelete"]],
  [isFlag, ["refreshBeforeUpdate"]],
  [isJsonObject, ["inputs", "outputs"]],
  [listOf(isUrnText), ["dependencies", "replaceWith"]],
  [listOf(isText), ["initErrors", "additionalSecretOutputs", "ignoreChanges", "replaceOnChanges", "hideDiff"]],
  [listOf(isJsonObject), ["stackTrace"]],
  [mapOf(listOf(isUrnText)), ["propertyDependencies"]],
  [mapOf(listOf(isText)), ["resourceHooks"]],
  [mapOf((value) => typeof value === "number"), ["customTimeouts"]],
];

/** Gives nothing if the migration leaves the entries as they are. */
export async function callMigration(
  { hooks, reporter }: Pick<Run, "hooks" | "reporter">,
  callback: Callback,
  urn: Urn,
  entries: readonly ResourceState[],
): Promise<MigrationResult | undefined> {
  const oldState = Buffer.from(JSON.stringify(entries.map(toStoredResource)));
  const reply = await hooks.callbacks
    .invoke(callback, StateMigrationRequest.encode({ urn, oldState }))
    .catch((error: unknown) => {
      // It has seen the secrets of all its descendants.
      throw migrationError(`failed: ${reporter.redact(messageOf(error), ANY_SUBJECT)}`);
    });
  const { newState, successors } = StateMigrationResponse.decode(reply);
  if (newState.length === 0 && Object.keys(successors).length === 0) return undefined;
  return {
    entries: parseList(newState).map(toEntry),
    successors: new Map(Object.entries(successors) as [Urn, Urn][]),
  };
}

function parseList(bytes: Uint8Array): readonly Json[] {
  try {
    const parsed = JSON.parse(Buffer.from(bytes).toString()) as Json;
    if (isList(parsed)) return parsed;
  } catch {
    // The parser's own message could quote a secret.
  }
  throw migrationError("has to return its new state as a list of entries");
}

function toEntry(item: Json, index: number): ResourceState {
  // In the journal, `aliases` would rename other entries.
  const { aliases, ...fields } = mapValues(isJsonObject(item) ? item : {}, (value, key) =>
    value === null || (value === "" && key !== "replacementTrigger") ? undefined : value,
  );
  const name = typeof fields.urn === "string" && isUrn(fields.urn) ? fields.urn : `entry ${index + 1}`;
  if (!fields.urn || !fields.type) throw migrationError(`returns ${name} without a \`urn\` or a \`type\``);
  for (const [test, names] of FIELDS) {
    const wrong = names.find((field) => fields[field] !== undefined && !test(fields[field]));
    if (wrong) throw migrationError(`returns ${name} with a malformed \`${wrong}\``);
  }
  try {
    return fromStoredResource({ custom: false, ...fields } as unknown as StoredResource);
  } catch (error) {
    throw migrationError(`returns ${name} with a value that cannot be read: ${messageOf(error)}`);
  }
}
