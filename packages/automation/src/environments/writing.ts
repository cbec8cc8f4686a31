// Creating, changing and removing environments. Nothing is saved that fails a check, or with a secret in plain.
import { rm } from "node:fs/promises";
import { editDefinition, type Name, parseName, parseValue, toGoYaml } from "@purlin/environments";
import { type ExactJson, parsePropertyPath, type PropertyPath, PurlinError } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import { valueInside } from "@purlin/workspace";
import { YamlFile } from "@purlin/workspace/yaml";
import type { Workspace } from "../workspace.js";
import { Catalog } from "./catalog.js";
import { evaluateHere } from "./evaluate.js";
import { EnvironmentFile } from "./file.js";
import { outputsReader } from "./stack-outputs.js";

export interface EnvironmentDefinition {
  /** YAML. */
  readonly text: string;
  /** Returns the YAML of one value, or undefined if this document does not define it. */
  at(path: string): string | undefined;
  /** Replaces the document. It fails if someone else has changed it meanwhile. */
  save(text: string): Promise<void>;
}

export interface CreateOptions extends OptionsOf<"env init"> {
  /** Its YAML. */
  readonly definition?: string | undefined;
}

export interface EncryptOptions extends OptionsOf<"env encrypt"> {
  /** Asked if `secretsProvider` is `passphrase`. */
  readonly newPassphrase?: (() => Promise<string>) | undefined;
}

/** Returns where it is: the path of its file, or the server's URL. */
export async function createEnvironment(
  workspace: Workspace,
  text: string,
  options: CreateOptions = {},
): Promise<string> {
  const { definition = "", local, secretsProvider } = options;
  const name = unversioned(text);
  const catalog = await Catalog.open(workspace);
  const { server } = catalog;
  await assertFree(catalog, name);
  if (!server || local) {
    const file = newFile(catalog, name);
    const keyed = secretsProvider === undefined ? definition : await file.rekey(definition, secretsProvider);
    await saveFile(catalog, file, keyed, "");
    return file.shown;
  }
  if (secretsProvider !== undefined)
    throw new PurlinError("USAGE", "a server keeps the keys of its environments", { hint: "Add --local for a file." });
  const body = JSON.stringify({ project: name.project, name: name.name });
  await server.call("POST", [name.organization ?? server.organization], { body });
  if (definition === "") return server.url;
  await server.write(name, definition).catch(async (error: unknown) => {
    await server.on("DELETE", name, []).catch(() => undefined);
    throw error;
  });
  return server.url;
}

export async function readEnvironment(
  workspace: Workspace,
  text: string,
  { showSecrets }: OptionsOf<"env edit"> = {},
): Promise<EnvironmentDefinition> {
  const name = parseName(text);
  const catalog = await Catalog.open(workspace);
  const place = await catalog.locate(name);
  const describe = (yaml: string, save: EnvironmentDefinition["save"]): EnvironmentDefinition => ({
    text: yaml,
    save,
    at(path) {
      const value = valueInside(new YamlFile(text, yaml).exact, documentPath(path));
      return value === undefined ? undefined : toGoYaml(value);
    },
  });
  if (place instanceof EnvironmentFile) {
    const stored = await place.read();
    return describe(showSecrets ? await place.decrypt(stored) : stored, (edited) =>
      saveFile(catalog, place, edited, stored),
    );
  }
  const { text: stored, etag } = await place.read(name, showSecrets);
  return describe(stored, (edited) => place.write(unversioned(text), edited, etag));
}

/** `path` is under `values`, unless it starts with `imports`. */
export function setEnvironmentValue(
  workspace: Workspace,
  name: string,
  path: string,
  value: string,
  { secret, string }: OptionsOf<"env set"> = {},
): Promise<void> {
  return change(workspace, name, path, secret ? { "fn::secret": value } : string ? value : parseValue(value));
}

/** With a path, it removes only that value. */
export async function removeEnvironment(workspace: Workspace, text: string, path?: string): Promise<void> {
  if (path !== undefined) return change(workspace, text, path, undefined);
  const name = unversioned(text);
  const place = await (await Catalog.open(workspace)).locate(name);
  await (place instanceof EnvironmentFile ? rm(place.path) : place.on("DELETE", name, []));
}

/** A copy whose name has no project is in the same project. */
export async function cloneEnvironment(
  workspace: Workspace,
  text: string,
  copy: string,
  kept: OptionsOf<"env clone"> = {},
): Promise<void> {
  const from = unversioned(text);
  const to = unversioned(copy.includes("/") ? copy : `${from.project}/${copy}`);
  if (to.organization !== undefined) throw new PurlinError("USAGE", "a copy is in the organization of its original");
  const catalog = await Catalog.open(workspace);
  const place = await catalog.locate(from);
  await assertFree(catalog, { ...to, organization: from.organization });
  if (!(place instanceof EnvironmentFile)) {
    await place.json("POST", from, ["clone"], { ...kept, project: to.project, name: to.name });
    return;
  }
  if (Object.values(kept).some(Boolean))
    throw new PurlinError("USAGE", "the --preserve flags are for an environment on a server");
  await saveFile(catalog, newFile(catalog, to), await place.read(), "");
}

export async function encryptEnvironment(
  workspace: Workspace,
  text: string,
  options: EncryptOptions = {},
): Promise<void> {
  const { secretsProvider: kind, newPassphrase } = options;
  const file = await (await Catalog.open(workspace)).locate(unversioned(text));
  if (!(file instanceof EnvironmentFile))
    throw new PurlinError("USAGE", `${text} is not a file, and a server encrypts each secret that it is sent`);
  const stored = await file.read();
  const passphrase = kind === "passphrase" ? await newPassphrase?.() : undefined;
  await file.write(await (kind === undefined ? file.encrypt(stored) : file.rekey(stored, kind, passphrase)), stored);
}

export function unversioned(text: string): Name {
  const name = parseName(text);
  if (name.version === undefined) return name;
  throw new PurlinError("USAGE", `this works on an environment, and not on one of its versions`);
}

function documentPath(text: string): PropertyPath {
  const path = parsePropertyPath(text);
  return path[0] === "imports" ? path : ["values", ...path];
}

async function change(workspace: Workspace, name: string, path: string, value: ExactJson | undefined): Promise<void> {
  unversioned(name);
  const definition = await readEnvironment(workspace, name);
  if (value === undefined && definition.at(path) === undefined)
    throw new PurlinError("CONFIG_KEY_NOT_FOUND", `${name} does not define ${path}`, {
      hint: "It may come from an import.",
    });
  await definition.save(editDefinition({ name, text: definition.text }, documentPath(path), value));
}

async function assertFree({ folder, server }: Catalog, name: Name): Promise<void> {
  const place = folder.find(name) ?? ((await server?.exists(name)) && server?.url);
  if (place) throw new PurlinError("ENVIRONMENT_EXISTS", `${name.project}/${name.name} exists already: ${place}`);
}

function newFile(catalog: Catalog, name: Name): EnvironmentFile {
  if (name.organization === undefined) return catalog.fileAt(name, catalog.folder.newPath(name));
  throw new PurlinError("ENVIRONMENT_NAME_INVALID", "an environment in a file has no organization");
}

async function saveFile(catalog: Catalog, file: EnvironmentFile, text: string, before: string): Promise<void> {
  const settings = { mode: "check", readOutputs: outputsReader(catalog.workspace) } as const;
  await evaluateHere(catalog, { ...file.definition(text), plaintextHint: undefined }, settings);
  await file.write(await file.encrypt(text), before);
}
