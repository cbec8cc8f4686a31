import { createUrn, type PropertyMap, providerType, PurlinError, Secret } from "@purlin/model";
import type { Goal } from "../decide/goal.js";
import type { Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import { BUILTIN_PACKAGE } from "../providers/builtin.js";
import { configOf } from "../providers/environment.js";
import { defaultProviderName, packageName, type PackageSpec, withPackageSpec } from "../providers/package-spec.js";
import { referenceTo } from "../providers/registry.js";

/** The providers that the engine declares for resources that name none. Their config is the stack's. */
export class DefaultProviders {
  readonly #run: Run;
  readonly #declare: (goal: Goal) => Promise<Outcome>;
  readonly #installed: ReadonlyMap<string, PackageSpec>;

  /** `installed` has the packages that the program depends on, by name. */
  constructor(run: Run, declare: (goal: Goal) => Promise<Outcome>, installed: ReadonlyMap<string, PackageSpec>) {
    this.#run = run;
    this.#declare = declare;
    this.#installed = installed;
  }

  /** Fills in what a request leaves open from the package that is installed. */
  complete(spec: PackageSpec): PackageSpec {
    const installed = spec.parameterization ? undefined : this.#installed.get(spec.name);
    if (!installed) return spec;
    if (installed.parameterization) return { ...installed, envVarMappings: spec.envVarMappings };
    return {
      ...spec,
      version: spec.version || installed.version,
      downloadUrl: spec.downloadUrl || installed.downloadUrl,
    };
  }

  async referenceFor(spec: PackageSpec): Promise<string> {
    return referenceTo((await this.outcomeFor(spec)).state);
  }

  outcomeFor(spec: PackageSpec): Promise<Outcome> {
    const { settings, declarations } = this.#run;
    const name = packageName(spec);
    const disabled = settings.withoutDefaultProvider;
    if (name !== BUILTIN_PACKAGE && (disabled.includes("*") || disabled.includes(name))) {
      throw new PurlinError(
        "DEFAULT_PROVIDER_DISABLED",
        `the default provider of "${name}" is disabled by pulumi:disable-default-providers`,
        {
          hint: "Give the resource or the function an explicit provider.",
        },
      );
    }
    const type = providerType(name);
    const urn = createUrn({ ...settings.stack, type, name: defaultProviderName(spec) });
    const declared = declarations.get(urn);
    if (declared) return declared.settled;
    return this.#declare({
      wanted: { urn, type, custom: true, inputs: withPackageSpec(this.#config(name), this.complete(spec)) },
    });
  }

  #config(name: string): PropertyMap {
    const { config, secretConfigKeys } = this.#run.settings;
    return Object.fromEntries(
      configOf(name, this.#run.settings).map(([key, fullKey]) => {
        const value = config[fullKey] ?? "";
        return [key, secretConfigKeys.includes(fullKey) ? new Secret(value) : value];
      }),
    );
  }
}
