// Reads the state that the arguments of `import --from terraform` name: a file, or the backend of a root module.
import { readFile, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { NOWHERE } from "@purlin/hcl";
import { isPurlinError, messageOf } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import { isConfigurationFile, listFiles, type Reporter } from "@purlin/terraform-config";
import { readBackendState, readStateFile, type State } from "@purlin/terraform-state";
import { findBackend } from "./backend.js";

const USAGE =
  "Write it like: purlin import --from terraform FILE, or FOLDER -- --workspace NAME --backend-config KEY=VALUE";

export interface Surroundings {
  readonly cwd: string;
  readonly env: Environment;
}

interface Arguments {
  readonly place: string | undefined;
  readonly workspace: string | undefined;
  readonly overrides: readonly string[];
}

/** Returns undefined after it has reported an error. */
export async function loadState(
  args: readonly string[],
  surroundings: Surroundings,
  reporter: Reporter,
): Promise<State | undefined> {
  const given = parseArguments(args, reporter);
  try {
    return given && (await readState(given, surroundings, reporter));
  } catch (error) {
    if (!isPurlinError(error)) throw error;
    return reporter.error(NOWHERE, error.message, error.hint);
  }
}

function parseArguments(args: readonly string[], reporter: Reporter): Arguments | undefined {
  try {
    const { positionals, values } = parseArgs({
      args: args.map((argument) => argument.replace(/^-(backend-config|workspace)/, "-$&")),
      options: { workspace: { type: "string" }, "backend-config": { type: "string", multiple: true } },
      allowPositionals: true,
    });
    if (positionals.length > 1) return reporter.error(NOWHERE, "only one state file or folder can be given", USAGE);
    return { place: positionals[0], workspace: values.workspace, overrides: values["backend-config"] ?? [] };
  } catch (error) {
    return reporter.error(NOWHERE, messageOf(error).split(/\.\s/)[0] ?? "", USAGE);
  }
}

async function readState(given: Arguments, { cwd, env }: Surroundings, reporter: Reporter): Promise<State | undefined> {
  const { place, overrides } = given;
  const directory = resolve(cwd, place ?? ".");
  const stats = await stat(directory).catch(() => undefined);
  if (!stats?.isDirectory()) {
    if (!stats || (given.workspace === undefined && overrides.length === 0)) return readStateFile(directory, place);
    return reporter.error(NOWHERE, "--workspace and --backend-config are for a folder, and not for a state file");
  }
  if (!(await listFiles(directory)).some(isConfigurationFile))
    return reporter.error(
      NOWHERE,
      place === undefined ? "a state file or a root module's folder is needed" : `there are no .tf files in ${place}`,
      USAGE,
    );
  const dataFolder = env.TF_DATA_DIR || ".terraform";
  const backend = await findBackend({ directory, dataFolder, overrides, cwd }, reporter);
  const selected = await readFile(resolve(directory, join(dataFolder, "environment")), "utf8").catch(() => "");
  const workspace = given.workspace ?? (env.TF_WORKSPACE || selected.trim() || undefined);
  return backend && readBackendState({ ...backend, workspace, directory, env });
}
