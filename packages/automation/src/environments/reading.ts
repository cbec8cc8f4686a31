// Listing, checking and opening environments.
import { formatName, parseName, secretTextsIn, toGoString, type Value, valueAt } from "@purlin/environments";
import { PurlinError, tryParsePropertyPath } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import type { OptionsOf } from "@purlin/spec";
import { selectedName } from "../stack.js";
import type { Workspace } from "../workspace.js";
import { Catalog } from "./catalog.js";
import { evaluateHere, type Settings } from "./evaluate.js";
import { EnvironmentFile } from "./file.js";
import { exportsOf } from "./sections.js";
import { outputsReader } from "./stack-outputs.js";
import { withFiles } from "./temporary-files.js";
import { type EnvironmentView, viewOf } from "./view.js";

export interface EnvironmentSummary {
  /** With its organization, if it is on a server. */
  readonly name: string;
  /** The path of its file, or the server's URL. */
  readonly location: string;
}

export interface OpenOptions extends OptionsOf<"env open"> {
  readonly signal?: AbortSignal | undefined;
}

export interface OpenedEnvironment {
  /** Its `environmentVariables`, and the paths of its `files`. */
  readonly variables: Environment;
  /** The text of each of its secrets. */
  readonly secrets: readonly string[];
  /** Replaces each `${path}` that the environment has a value for, and leaves all other text as it is. */
  interpolate(text: string): string;
}

export async function listEnvironments(
  workspace: Workspace,
  { organization, project }: OptionsOf<"env ls"> = {},
): Promise<EnvironmentSummary[]> {
  const catalog = await Catalog.open(workspace);
  const { server } = catalog;
  const files = organization === undefined ? [...(await catalog.folder.list())] : [];
  const all = [
    ...files.map(([name, path]) => ({ name, location: catalog.fileAt(parseName(name), path).shown })),
    ...((await server?.list(organization)) ?? []).map((name) => ({
      name: formatName(name),
      location: server?.url ?? "",
    })),
  ];
  return all.filter(({ name }) => project === undefined || name.split("/").at(-2) === project);
}

/** Calls no provider, so what one gives is `[unknown]`. */
export async function getEnvironment(
  workspace: Workspace,
  name: string,
  path?: string,
  { showSecrets = false, stack }: OptionsOf<"env get"> = {},
): Promise<EnvironmentView> {
  return viewOf(await evaluateNamed(workspace, name, { mode: "check", showSecrets, stack }), name, path, showSecrets);
}

export async function openEnvironment(
  workspace: Workspace,
  name: string,
  path?: string,
  options: OpenOptions = {},
): Promise<EnvironmentView> {
  return viewOf(await evaluateNamed(workspace, name, { ...options, mode: "open" }), name, path, true);
}

/** Opens an environment for as long as `work` takes. Its files are removed afterwards. */
export async function withEnvironment<T>(
  workspace: Workspace,
  name: string,
  work: (opened: OpenedEnvironment) => Promise<T>,
  options: OpenOptions = {},
): Promise<T> {
  const root = await evaluateNamed(workspace, name, { ...options, mode: "open" });
  const { variables, files } = exportsOf(root);
  const interpolate = (text: string): string =>
    text.replace(/\$\{([^}]+)\}/g, (whole, reference: string) => {
      const path = tryParsePropertyPath(reference);
      const value = path && valueAt(root, path);
      return value ? toGoString(value) : whole;
    });
  return withFiles(workspace, files, (paths) =>
    work({ variables: { ...variables, ...paths }, secrets: secretTextsIn(root), interpolate }),
  );
}

async function evaluateNamed(workspace: Workspace, text: string, given: Settings): Promise<Value | undefined> {
  const name = parseName(text);
  const catalog = await Catalog.open(workspace);
  const place = await catalog.locate(name);
  const stack = (given.stack ?? (await selectedName(workspace)))?.split("/").at(-1);
  const settings = { ...given, stack, readOutputs: outputsReader(workspace) };
  if (!(place instanceof EnvironmentFile)) return place.evaluateStored(name, settings);
  if (given.lifetimeSeconds !== undefined)
    throw new PurlinError("USAGE", `--lifetime is for an environment on a server, and ${place.name} is a file`);
  return evaluateHere(catalog, place.definition(await place.read()), settings);
}
