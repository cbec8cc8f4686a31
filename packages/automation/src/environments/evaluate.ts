// Evaluates a document in this process. An import that is on the server is opened there.
import {
  ciIdentityToken,
  cloudProviders,
  localProviders,
  stacksProvider,
  stacksReadBy,
  type StoredOutputs,
  type Surroundings,
} from "@purlin/environment-providers";
import {
  assertNoErrors,
  type Definition,
  evaluate,
  type Evaluation,
  type Host,
  overriding,
  parseName,
  type Value,
} from "@purlin/environments";
import type { Catalog } from "./catalog.js";
import { EnvironmentFile } from "./file.js";
import type { RemoteSettings } from "./server.js";

export interface Settings extends RemoteSettings {
  /** Only what this top-level key needs is fetched. */
  readonly only?: string | undefined;
  /** For `pulumi-stacks`. */
  readonly readOutputs?: ((stack: string) => Promise<StoredOutputs>) | undefined;
}

/** Fails with all the errors at once. */
export async function evaluateHere(catalog: Catalog, root: Definition, settings: Settings): Promise<Value | undefined> {
  const evaluation = await tryEvaluate(catalog, root, settings);
  assertNoErrors(evaluation.diagnostics, (warning) => catalog.workspace.notify(warning));
  const { stacks } = settings.sources ?? {};
  for (const stack of stacksReadBy(evaluation)) stacks?.set(stack, stacks.get(stack) ?? "here");
  return evaluation.value;
}

export function tryEvaluate(catalog: Catalog, root: Definition, settings: Settings): Promise<Evaluation> {
  const { workspace, server } = catalog;
  const { mode, overrides = {}, stack, signal, readOutputs } = settings;
  const { env, cwd } = workspace.options;
  const surroundings: Surroundings = { env, signal, usesAmbientCredentials: true, identityToken: ciIdentityToken };
  const user = server?.backend.info.user ?? env.USER;
  const host: Host = {
    resolve: overriding(overrides, settings.unusedOverrides),
    async load(text) {
      const place = await catalog.locate(parseName(text));
      if (place instanceof EnvironmentFile) {
        settings.sources?.files.add(place.path);
        return place.definition(await place.read());
      }
      // This name has been replaced already, and its own imports have not.
      const others = Object.fromEntries(
        Object.entries(overrides).filter(([from]) => overriding(overrides)(from, text) !== text),
      );
      return {
        value: await place.evaluate(JSON.stringify({ imports: [text] }), { ...settings, overrides: others }, place.url),
      };
    },
    providers: {
      ...cloudProviders(surroundings),
      ...localProviders(surroundings, cwd),
      ...(readOutputs && stacksProvider(surroundings, readOutputs)),
    },
    context: {
      pulumi: { user: { id: user, login: user }, organization: { login: server?.organization ?? "organization" } },
      project: workspace.project && { name: workspace.project.name },
      stack: stack === undefined ? undefined : { name: stack },
    },
    unknownContext: mode === "check" ? ["project", "stack"] : [],
  };
  return evaluate(root, host, settings);
}
