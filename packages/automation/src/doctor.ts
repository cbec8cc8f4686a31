import { type ErrorCode, isPurlinError, messageOf, PurlinError, verifyIntegrity } from "@purlin/model";
import { describePlugin } from "@purlin/plugin-host";
import { OLDEST_SDK } from "@purlin/plugin-kit";
import { ignoreUnimplemented } from "@purlin/protocol";
import { resolveStackConfig } from "./config/resolve.js";
import coerce from "semver/functions/coerce.js";
import { stackKey } from "./keys.js";
import type { Plugins, ToolOptions } from "@purlin/package-tools";
import type { OptionsOf } from "@purlin/spec";
import { loadStackFile, openStack, workspaceFor } from "./stack.js";
import { assertNotMigrated } from "./stacks/migrated.js";
import { readStoredState } from "./state/update.js";
import type { Workspace } from "./workspace.js";

export interface Finding {
  readonly subject: string;
  readonly ok: boolean;
  readonly detail: string;
  readonly code?: ErrorCode | undefined;
  readonly hint?: string | undefined;
}

/** Records the result or the error of `work` as a finding, and returns whether it succeeded. */
type Check = (subject: string, work: () => Promise<string> | string) => Promise<boolean>;

const SDKS: Readonly<Record<string, string>> = {
  nodejs: "@pulumi/pulumi",
  python: "pulumi",
  go: "github.com/pulumi/pulumi/sdk/v3",
};

/** Checks the project, its runtime, its backend and its stack. A check that depends on a failed one is skipped. */
export async function doctor(
  workspace: Workspace,
  options: OptionsOf<"doctor"> & ToolOptions = {},
): Promise<Finding[]> {
  const { withPlugins } = await import("@purlin/package-tools");
  const findings: Finding[] = [];
  const check: Check = async (subject, work) => {
    try {
      findings.push({ subject, ok: true, detail: await work() });
      return true;
    } catch (error) {
      findings.push({
        subject,
        ok: false,
        detail: messageOf(error),
        ...(isPurlinError(error) && { code: error.code, hint: error.hint }),
      });
      return false;
    }
  };
  const hasProject = await check("project", () => workspace.requireProject().file.path);
  if (workspace.project?.runtime) await withPlugins(workspace, options, (plugins) => checkProgram(plugins, check));
  const withCredentials = workspaceFor(workspace, options.stack);
  const hasBackend = await check("backend", async () => (await (await withCredentials).backend()).info.url);
  if (hasBackend) await checkStore(await withCredentials, check);
  if (hasProject && hasBackend) await checkStack(workspace, options.stack, check);
  return findings;
}

async function checkStore(workspace: Workspace, check: Check): Promise<void> {
  const describing = (await workspace.backend()).client.describeStore({}).catch(ignoreUnimplemented);
  // A server does its own locking, and has nothing to say here.
  if ((await describing.catch(() => null)) === undefined) return;
  await check("store", async () => {
    try {
      return (await describing)?.lines.join("\n") ?? "";
    } catch (error) {
      if (isPurlinError(error, "STORE_DENIED")) return "these credentials may only read, so locking cannot be tested";
      throw error;
    }
  });
}

async function checkProgram(plugins: Plugins, check: Check): Promise<void> {
  const { requiredPlugins, withLanguage } = await import("@purlin/package-tools");
  const { runtime } = plugins.workspace.requireProject();
  const sdk = SDKS[runtime];
  const describeRuntime = (): Promise<string> =>
    withLanguage(plugins, async ({ client, info }) => {
      const { version = "", executable = "" } = (await client.about({ info }).catch(ignoreUnimplemented)) ?? {};
      return `${runtime} ${version} ${executable}`.trim();
    });
  if (!(await check("runtime", describeRuntime))) return;
  if (sdk && !(await check("SDK", () => describeSdk(plugins, sdk)))) return;
  await check("plugins", async () => {
    const providers = (await requiredPlugins(plugins)).filter(({ kind }) => kind !== "language");
    const found = await Promise.all(providers.map((request) => plugins.host.find(request)));
    const missing = providers.filter((_, index) => !found[index]).map(describePlugin);
    if (missing.length > 0) throw new PurlinError("PLUGIN_NOT_FOUND", `not installed: ${missing.join(", ")}`);
    return (
      providers.map(({ name, version }) => `${name} ${version ?? ""}`.trim()).join(", ") ||
      "the program's dependencies name none"
    );
  });
}

async function describeSdk(plugins: Plugins, sdk: string): Promise<string> {
  const { withLanguage } = await import("@purlin/package-tools");
  return withLanguage(plugins, async ({ client, info }) => {
    const { dependencies } = await client.getProgramDependencies({ info, transitiveDependencies: true });
    const version = dependencies.find(({ name }) => name === sdk)?.version;
    if (version === undefined)
      throw new PurlinError("SDK_MISSING", `${sdk} is not among the program's installed dependencies`);
    if (coerce(version)?.compare(OLDEST_SDK) === -1)
      throw new PurlinError("SDK_TOO_OLD", `the program has ${sdk} ${version}, and needs ${OLDEST_SDK} or later`);
    return `${sdk} ${version}`;
  });
}

async function checkStack(workspace: Workspace, name: string | undefined, check: Check): Promise<void> {
  const opening = openStack(workspace, name);
  const exists = await check("stack", async () => {
    const stack = await opening;
    await stack.backend.client.getStack(stack.name);
    await assertNotMigrated(stack);
    const { locks } = await stack.backend.client.listLocks(stack.name);
    return [stack.name.stack, ...locks.map(({ holder }) => `locked by ${holder}`)].join(", ");
  });
  if (!exists) return;
  const stack = await opening;
  await check("state", async () => {
    const state = await readStoredState(stack);
    verifyIntegrity(state);
    const doubtful = (state.pending_operations ?? [])
      .filter(({ type }) => type === "creating")
      .map(({ resource }) => resource.urn);
    if (doubtful.length > 0)
      throw new PurlinError("CREATE_IN_DOUBT", `the create of ${doubtful.join(", ")} is in doubt`);
    return `${state.resources?.length ?? 0} resources`;
  });
  await check("config", async () => {
    const file = await loadStackFile(stack);
    const { values } = await resolveStackConfig(stack, file, { mode: "open", strict: true });
    await (await stackKey(stack, file)).unlock();
    return `${values.size} keys, and the key of the secrets is at hand`;
  });
}
