import { arch, platform, release } from "node:os";
import { messageOf, PULUMI_VERSION } from "@purlin/model";
import { ignoreUnimplemented } from "@purlin/protocol";
import type { ToolOptions } from "@purlin/package-tools";
import type { OptionsOf } from "@purlin/spec";
import { fullName, openStack } from "./stack.js";
import { readStoredState } from "./state/update.js";
import type { Workspace } from "./workspace.js";

interface Named {
  readonly name: string;
  readonly version: string;
}

interface Entry {
  readonly type: string;
  readonly urn: string;
}

/** Has the shape of `pulumi about --json`. A part that cannot be determined is null, and `errors` says why. */
export interface About {
  readonly cliAbout: { readonly version: string; readonly nodeVersion: string };
  readonly host: { readonly os: string; readonly version: string; readonly arch: string };
  readonly backend: { readonly name: string; readonly url: string; readonly user: string } | null;
  readonly currentStack: {
    readonly name: string;
    readonly fullyQualifiedName: string;
    readonly resources: Entry[];
    readonly pendingOps: Entry[];
  } | null;
  readonly plugins: readonly (Named & { readonly kind: string })[] | null;
  readonly runtime: Readonly<Record<string, string>> | null;
  readonly dependencies: readonly Named[] | null;
  readonly errors: readonly string[];
}

export async function about(workspace: Workspace, options: OptionsOf<"about"> & ToolOptions = {}): Promise<About> {
  const { listPlugins, withLanguage, withPlugins } = await import("@purlin/package-tools");
  const errors = new Set<string>();
  const attempt = <T>(work: () => Promise<T>): Promise<T | null> =>
    work().catch((error: unknown) => (errors.add(messageOf(error)), null));
  const [backend, currentStack, plugins, program] = await Promise.all([
    attempt(async () => {
      const { url, user } = (await workspace.backend()).info;
      return { name: url.split(":")[0] ?? "", url, user };
    }),
    attempt(() => describeCurrentStack(workspace, options.stack)),
    attempt(async () =>
      (await listPlugins(workspace, { ...options, project: true })).map(({ name, version, kind }) => ({
        name,
        version,
        kind,
      })),
    ),
    attempt(() =>
      withPlugins(workspace, options, (host) =>
        withLanguage(host, async ({ client, info }) => {
          const request = { info, transitiveDependencies: options.transitive };
          const runtime = await attempt(() => client.about(request).catch(ignoreUnimplemented));
          return {
            runtime,
            listed: await attempt(() => client.getProgramDependencies(request).catch(ignoreUnimplemented)),
          };
        }),
      ),
    ),
  ]);
  const { metadata, ...runtime } = program?.runtime ?? {};
  return {
    cliAbout: { version: PULUMI_VERSION, nodeVersion: process.version },
    host: { os: platform(), version: release(), arch: arch() },
    backend,
    currentStack,
    plugins,
    runtime: program && { ...metadata, ...runtime, language: workspace.project?.runtime ?? "" },
    dependencies: program?.listed?.dependencies ?? null,
    errors: [...errors],
  };
}

async function describeCurrentStack(workspace: Workspace, name: string | undefined): Promise<About["currentStack"]> {
  const stack = await openStack(workspace, name);
  const { resources = [], pending_operations: pending = [] } = await readStoredState(stack, { allowInvalid: true });
  return {
    name: stack.name.stack,
    fullyQualifiedName: fullName(stack.name),
    resources: resources.map(({ type, urn }) => ({ type, urn })),
    pendingOps: pending.map(({ type, resource }) => ({ type, urn: resource.urn })),
  };
}
