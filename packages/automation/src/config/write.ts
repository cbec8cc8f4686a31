import { isDeepStrictEqual } from "node:util";
import {
  type ExactJson,
  exactNumber,
  type ExactObject,
  isExactObject,
  isList,
  isPurlinError,
  mapValues,
  parseExactJson,
  PurlinError,
  roundedJson,
  toGoJson,
} from "@purlin/model";
import { inferType, mapSecure, parseConfigKey, type StackFile } from "@purlin/workspace";
import { noteKey, openKey, stackKey, stateKeyOf } from "../keys.js";
import { namedKey } from "../named-key.js";
import { withoutRecovery } from "@purlin/secrets";
import type { OptionsOf } from "@purlin/spec";
import { fullName, type Stack } from "../stack.js";
import { type ConfigEntry, plaintextsOf, reencrypt } from "./entries.js";
import { openConfig, valueOf } from "./read.js";

type ValueType = NonNullable<OptionsOf<"config set">["type"]>;

/** Values by key. Use a list of pairs where the order matters, as it does for paths into a list. */
export type ConfigValues =
  Readonly<Record<string, string | ConfigEntry>> | readonly (readonly [string, string | ConfigEntry])[];

/** Each gives undefined for a text that is not of its type. */
const PARSERS: Readonly<Record<ValueType, (text: string) => ExactJson | undefined>> = {
  string: (text) => text,
  bool: (text) =>
    /^(1|t|T|true|True|TRUE)$/.test(text) ? true : /^(0|f|F|false|False|FALSE)$/.test(text) ? false : undefined,
  int: (text) =>
    /^[-+]?\d+$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? exactNumber(BigInt(text)) : undefined,
  float: (text) =>
    /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) && Number.isFinite(Number(text))
      ? exactNumber(Number(text))
      : undefined,
};
const DEPLOYING_KINDS = ["update", "refresh", "destroy", "resource-import"];

/** Sets one value. With `path` and no `type`, `true`, `false` and whole numbers are stored as such, and not as text. */
export function setConfig(
  stack: Stack,
  key: string,
  value: string,
  { secret, ...options }: OptionsOf<"config set"> = {},
): Promise<void> {
  return setAllConfig(stack, [[key, { value, secret }]], options);
}

/** Sets several values in one write. If one is invalid, none is set. */
export function setAllConfig(
  stack: Stack,
  values: ConfigValues,
  { path, type }: Omit<OptionsOf<"config set">, "secret"> = {},
): Promise<void> {
  return changeFile(stack, async (file) => {
    for (const [text, given] of isList(values) ? values : Object.entries(values)) {
      const key = parseConfigKey(text, stack.name.project, path);
      const entry: ConfigEntry = typeof given === "string" ? { value: given } : given;
      const { value = "", secret } = entry;
      const scalar = type ? PARSERS[type](value) : key.path.length > 0 ? inferType(value) : value;
      if (scalar === undefined)
        throw new PurlinError("CONFIG_INVALID", `the value of ${text} is not of the type ${type}`);
      const structure = structureOf(entry);
      file.set(key, secret ? await secured(structure ?? value, stack, file) : (structure ?? scalar));
    }
  });
}

/** An entry of `config --json` has a structure twice, and only its text has all the digits of a large integer. */
function structureOf({ value = "", objectValue }: ConfigEntry): ExactJson | undefined {
  if (objectValue === undefined || objectValue === null) return undefined;
  const structure = parseExactJson(JSON.stringify(objectValue));
  try {
    const exact = parseExactJson(value);
    return isDeepStrictEqual(roundedJson(exact), roundedJson(structure)) ? exact : structure;
  } catch {
    return structure;
  }
}

export function removeConfig(
  stack: Stack,
  keys: string | readonly string[],
  { path }: OptionsOf<"config rm"> = {},
): Promise<void> {
  return changeFile(stack, (file) => {
    for (const key of [keys].flat()) file.set(parseConfigKey(key, stack.name.project, path), undefined);
  });
}

/** Copies one value, or without `key` all of the source's file. Secrets are encrypted under the destination's key. */
export async function copyConfig(
  source: Stack,
  destination: Stack,
  key?: string,
  { path }: OptionsOf<"config cp"> = {},
): Promise<void> {
  if (fullName(source.name) === fullName(destination.name) && source.backend === destination.backend)
    throw new PurlinError("INVALID_REQUEST", "a stack's config cannot be copied onto itself");
  const from = await openConfig(source);
  const values = key === undefined ? from.values() : new Map([[key, valueOf(source, from.values(), key, path)]]);
  const plain = await plaintextsOf(values.values(), async () => namedKey(source, await stackKey(source, from)));
  await changeFile(destination, async (file) => {
    const replacements = await reencrypt(plain, async () => namedKey(destination, await stackKey(destination, file)));
    for (const [text, value] of values) {
      const copy = mapSecure(value, (ciphertext) => ({ secure: replacements.get(ciphertext) ?? "" }));
      file.set(parseConfigKey(text, destination.name.project, key !== undefined && path), copy);
    }
  });
}

/** Restores the config of the last update. Returns the path of the file's backup, if it made one. */
export async function refreshConfig(
  stack: Stack,
  { force }: OptionsOf<"config refresh"> = {},
): Promise<string | undefined> {
  let backup: string | undefined;
  await changeFile(stack, async (file) => {
    const [values, provider] = await Promise.all([lastDeployedConfig(stack), stateKeyOf(stack)]);
    await plaintextsOf(values.values(), () => openKey(stack.workspace, provider)).catch((error: unknown) => {
      if (!isPurlinError(error, "DECRYPT_FAILED")) throw error;
      throw new PurlinError(error.code, "the secrets of the last update are under a key that the stack no longer has", {
        hint: "Take the file from version control, or set the values again.",
      });
    });
    for (const key of file.values().keys()) if (!values.has(key)) file.set({ key, path: [] }, undefined);
    for (const [key, value] of values) file.set(parseConfigKey(key, stack.name.project), value);
    // State that Pulumi has written lacks the recovery key.
    const own = file.secretsProvider;
    if (provider && !(own && isDeepStrictEqual(withoutRecovery(own), provider))) noteKey(file, provider);
    backup = force ? undefined : await file.backUp();
  });
  return backup;
}

async function lastDeployedConfig({ backend, name }: Stack): Promise<Map<string, ExactJson>> {
  for await (const { kind, configJson } of backend.client.listHistory({ name })) {
    if (DEPLOYING_KINDS.includes(kind)) return new Map(Object.entries(parseExactJson(configJson) as ExactObject));
  }
  throw new PurlinError("VERSION_NOT_FOUND", "the stack has no previous deployment to take the config from", {
    hint: "Set it with `purlin config set`.",
  });
}

/**
 * The last queued change of each file. Changes run in order, so that callers in one process do not undo each other's.
 */
const queues = new Map<string, Promise<unknown>>();

export async function changeFile(stack: Stack, change: (file: StackFile) => Promise<void> | void): Promise<void> {
  const id = JSON.stringify([stack.workspace.project?.directory, stack.configFile ?? stack.name.stack]);
  const work = async (): Promise<void> => {
    const file = await openConfig(stack);
    await change(file);
    await file.save();
  };
  const queued = (queues.get(id) ?? Promise.resolve()).then(work, work);
  queues.set(id, queued);
  await queued.finally(() => queues.get(id) === queued && queues.delete(id));
}

/** Encrypts each string in a value. A structure that also holds other scalars is encrypted as one JSON text. */
async function secured(value: ExactJson, stack: Stack, file: StackFile): Promise<ExactJson> {
  let isAllText = true;
  const mark = (part: ExactJson): ExactJson => {
    if (typeof part === "string") return { secure: part };
    if (isList(part)) return part.map(mark);
    if (isExactObject(part)) return mapValues(part, mark);
    isAllText = false;
    return part;
  };
  const marked = mark(value);
  const shape = isAllText ? marked : { secure: toGoJson(value) };
  const texts = new Map<string, string>();
  mapSecure(shape, (text) => texts.set(text, text).size);
  const ciphertexts = await reencrypt(texts, () => stackKey(stack, file));
  return mapSecure(shape, (text) => ({ secure: ciphertexts.get(text) ?? "" }));
}

/** Splits `KEY=VALUE`. A key that is a path may have `=` inside its quotes. */
export function splitAssignment(assignment: string): [key: string, value: string] {
  const [, key, value] = /^((?:[^="]|"(?:[^"\\]|\\.)*")+)=(.*)$/s.exec(assignment) ?? [];
  if (key !== undefined && value !== undefined) return [key, value];
  // The message leaves the text out, since it may be a secret.
  throw new PurlinError("USAGE", "a value has to be given as KEY=VALUE", { hint: "Quote it if it has spaces." });
}
