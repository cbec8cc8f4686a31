import { getOwn, type Json, PurlinError, toGoText } from "@purlin/model";
import { type Environment, fitsInEnvironment } from "@purlin/plugin-kit";
import type { Settings } from "../context/settings.js";
import { packageName, type PackageSpec } from "./package-spec.js";

/** Dynamic providers are the user's own code, and read the stack's config as the program does. */
export function isDynamicProvider(name: string): boolean {
  return name === "pulumi-nodejs" || name === "pulumi-python";
}

/** The config keys of one package, without their namespace. */
export function configOf(name: string, { config }: Settings): [key: string, fullKey: string][] {
  const keys = Object.keys(config);
  if (isDynamicProvider(name)) return keys.map((key) => [key, key]);
  return keys.filter((key) => key.startsWith(`${name}:`)).map((key) => [key.slice(name.length + 1), key]);
}

export function providerEnvironment(spec: PackageSpec, settings: Settings): Environment {
  const { environment, project, stack } = settings;
  const options = Object.entries((project.runtimeOptions ?? {}) as Record<string, Json>);
  const mapped = Object.entries(spec.envVarMappings ?? {}).filter(([from]) => getOwn(environment, from) !== undefined);
  return {
    ...environment,
    ...Object.fromEntries(options.map(([name, value]) => [`PULUMI_RUNTIME_${name.toUpperCase()}`, toGoText(value)])),
    PULUMI_PROJECT: stack.project,
    PULUMI_ROOT_DIRECTORY: project.rootDirectory,
    PULUMI_NODEJS_PROJECT: stack.project,
    PULUMI_CONFIG: configVariable(packageName(spec), settings),
    ...Object.fromEntries(mapped.map(([from, to]) => [to, environment[from] ?? ""])),
  };
}

function configVariable(name: string, settings: Settings): string {
  const entries = configOf(name, settings).map(([key, fullKey]) => ({
    key,
    fullKey,
    value: settings.config[fullKey] ?? "",
  }));
  const text = JSON.stringify(Object.fromEntries(entries.map(({ key, value }) => [key, value])));
  if (fitsInEnvironment("PULUMI_CONFIG", text)) return text;
  // They get all of it through Configure as well.
  if (isDynamicProvider(name)) return "{}";
  const [largest] = entries.toSorted((a, b) => b.value.length - a.value.length);
  throw new PurlinError(
    "CONFIG_TOO_LARGE",
    `the config of the provider "${name}" is over the 128 KiB that a plugin can be given, and its largest key is ${largest?.fullKey}`,
    { hint: "Move that value to your project's namespace, and pass it to an explicit provider." },
  );
}
