// Merges, checks and shows the settings of runs. Nothing here does I/O.
import { isDeepStrictEqual } from "node:util";
import { getOwn, mapValues, type RunSettings, type ShownValue } from "@purlin/model";
import { badRequest } from "../refusal.js";
import { MASK, type Patch, type Value } from "./setting-shapes.js";

export type Settings = RunSettings<Value>;
/** What a patch does to the settings before it. */
export type Change = "merge" | "replace";

const MAX_SETTINGS_CHARACTERS = 512 * 1024;
const REVISIONS = ["branch", "commit", "tag"];
const CREDENTIALS = ["accessToken", "sshAuth", "basicAuth"];
/** Giving one of these alternatives removes the others. */
const ALTERNATIVES: Readonly<Record<string, readonly string[]>> = {
  "sourceContext.git": REVISIONS,
  "sourceContext.git.gitAuth": CREDENTIALS,
};
/** The paths of the settings that can be secret. */
const VALUE_PATH = /^(operationContext\.environmentVariables|sourceContext\.git\.gitAuth)\./;

function isGroup(node: unknown): node is Patch {
  return typeof node === "object" && node !== null && !Array.isArray(node);
}

function pathTo(path: string, name: string): string {
  return path ? `${path}.${name}` : name;
}

/** Maps every setting. One that becomes undefined is left out, and so is a group that is then empty. */
function mapSettings(node: object, change: (setting: unknown, path: string) => unknown, path = ""): Patch {
  return mapValues(node as Patch, (child, name) => {
    if (!isGroup(child)) return child === undefined ? undefined : change(child, pathTo(path, name));
    const changed = mapSettings(child, change, pathTo(path, name));
    return Object.keys(changed).length > 0 ? changed : undefined;
  });
}

/** Maps the settings that can be secret. */
function mapSecretable<T>(settings: object, change: (value: Value, path: string) => T): RunSettings<T> {
  return mapSettings(settings, (setting, path) =>
    setting !== null && VALUE_PATH.test(path) ? change(setting as Value, path) : setting,
  );
}

function mergeGroup(base: Patch, patch: Patch, path: string): Patch {
  const alternatives = getOwn(ALTERNATIVES, path) ?? [];
  const isChosen = alternatives.some((name) => patch[name]);
  const kept = mapValues(base, (setting, name) =>
    isChosen && alternatives.includes(name) && !patch[name] ? undefined : setting,
  );
  const changed = mapValues(patch, (setting, name) => {
    const before = getOwn(kept, name);
    return isGroup(setting) ? mergeGroup(isGroup(before) ? before : {}, setting, pathTo(path, name)) : setting;
  });
  return { ...kept, ...changed };
}

/** In a run's request, null or an empty list means that a setting is not given. Pulumi's CLI writes both for that. */
export function withoutNulls(patch: object): Patch {
  return mapSettings(patch, (setting) => (setting === null || isDeepStrictEqual(setting, []) ? undefined : setting));
}

/** Whether the patch leads away from the repository that the settings name. */
function isMoved(base: Settings, patch: Patch, how: Change): boolean {
  const [before, after] = [base, patch as Settings].map((each) => each.sourceContext?.git?.repoUrl);
  return before !== undefined && after !== before && (after !== undefined || how === "replace");
}

/** A null in the patch removes a setting. Credentials do not follow the source to another repository. */
export function mergeSettings(base: Settings, patch: Patch): Settings {
  const kept = isMoved(base, patch, "merge")
    ? mergeGroup(base as Patch, { sourceContext: { git: { gitAuth: null } } }, "")
    : base;
  const merged: Settings = withoutNulls(mergeGroup(kept as Patch, patch, ""));
  checkSettings(merged);
  return merged;
}

function checkSettings(settings: Settings): void {
  const { git = {} } = settings.sourceContext ?? {};
  const { gitAuth = {} } = git;
  if (REVISIONS.filter((name) => name in git).length > 1) throw badRequest("give only one of branch, commit and tag");
  if (Object.keys(gitAuth).length > 1) throw badRequest("give only one of accessToken, sshAuth and basicAuth");
  if (gitAuth.sshAuth && !("sshPrivateKey" in gitAuth.sshAuth)) throw badRequest("sshAuth needs sshPrivateKey");
  if (gitAuth.basicAuth && !("userName" in gitAuth.basicAuth)) throw badRequest("basicAuth needs userName");
  if (JSON.stringify(settings).length > MAX_SETTINGS_CHARACTERS)
    throw badRequest(`the settings may have ${MAX_SETTINGS_CHARACTERS} characters in all`);
}

function secretsByPath(settings: Settings): Map<string, string> {
  const secrets = new Map<string, string>();
  mapSecretable(settings, (value, path) => typeof value !== "string" && secrets.set(path, value[0]));
  return secrets;
}

export function secretsOf(settings: Settings): string[] {
  return [...new Set(secretsByPath(settings).values())].filter(Boolean);
}

/** Puts back the secrets that a client has read masked and sent again, except the credentials of another repository. */
export function withSecretsKept<Given extends Patch>(patch: Given, stored: Settings, how: Change): Given {
  const secrets = secretsByPath(stored);
  const dropsCredentials = isMoved(stored, patch, how);
  return mapSecretable(patch, (value, path): Value | undefined => {
    if (typeof value === "string" || value[0] !== MASK) return value;
    if (dropsCredentials && path.startsWith("sourceContext.")) return undefined;
    const secret = secrets.get(path);
    if (secret === undefined) throw badRequest(`${path} is ${MASK}, but no secret is stored there. Give its value.`);
    return [secret];
  }) as Given;
}

export function revealSettings(settings: Settings): RunSettings<string> {
  return mapSecretable(settings, (value) => (typeof value === "string" ? value : value[0]));
}

/** Pulumi's client reads `isSecret` and `value`, and its OpenAPI document requires `secret`. */
export function showSettings(settings: Settings): RunSettings<ShownValue> {
  return mapSecretable(settings, (value) =>
    typeof value === "string" ? { isSecret: false, value, secret: "" } : { isSecret: true, value: MASK, secret: MASK },
  );
}

/** Returns the paths of the settings that differ. An option that is false counts as not set. */
export function differences(a: Settings, b: Settings): string[] {
  const [first = new Map<string, unknown>(), second = first] = [a, b].map((settings) => {
    const byPath = new Map<string, unknown>();
    mapSettings(settings, (setting, path) => setting !== false && byPath.set(path, setting));
    return byPath;
  });
  const paths = new Set([...first.keys(), ...second.keys()]);
  return [...paths].filter((path) => !isDeepStrictEqual(first.get(path), second.get(path)));
}
