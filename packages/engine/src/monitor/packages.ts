import { createHash } from "node:crypto";
import { packageOf, PurlinError } from "@purlin/model";
import type { PackageDependency } from "@purlin/protocol/pulumi/plugin";
import type { RegisterPackageRequest } from "@purlin/protocol/pulumi/resource";
import compareVersions from "semver/functions/compare.js";
import { normalizeVersion, type PackageSpec } from "../providers/package-spec.js";
import type { Run } from "../run/run.js";

/** The ways in which a request says which package it means. */
export interface PackageFields {
  readonly packageRef: string;
  readonly version: string;
  readonly pluginDownloadURL: string;
  readonly pluginChecksums: Readonly<Record<string, Uint8Array>>;
}

/** The packages that a program has registered. */
export class Packages {
  readonly #run: Run;
  readonly #byRef = new Map<string, PackageSpec>();

  constructor(run: Run) {
    this.#run = run;
  }

  register({ name, version, downloadUrl, checksums, parameterization, extension }: RegisterPackageRequest): string {
    const spec = { name, version: optionalVersion(version), downloadUrl, checksums, parameterization, extension };
    // State refers to an extension by this digest, so it has to be the one that Pulumi computes.
    const identity = extension
      ? [`${extension.name}\0${extension.version}\0`, extension.value]
      : [JSON.stringify(spec)];
    const ref = identity.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex");
    if (extension && !this.#byRef.has(ref)) {
      const stored = {
        name: extension.name,
        version: extension.version,
        value: Buffer.from(extension.value).toString("base64"),
      };
      this.#run.providers.addExtension(ref, stored);
      this.#run.ledger.addExtension(ref, stored);
    }
    this.#byRef.set(ref, spec);
    return ref;
  }

  specFor(token: string, fields: PackageFields): PackageSpec {
    if (fields.packageRef === "") {
      const { version, pluginDownloadURL: downloadUrl, pluginChecksums: checksums } = fields;
      return { name: packageOf(token), version: optionalVersion(version), downloadUrl, checksums };
    }
    const spec = this.#byRef.get(fields.packageRef);
    if (spec) return spec;
    throw new PurlinError("PACKAGE_UNKNOWN", `${token} names a package that the program has not registered`);
  }

  extensionOf({ packageRef }: PackageFields): string | undefined {
    return this.#byRef.get(packageRef)?.extension ? packageRef : undefined;
  }
}

/** Oldest first. */
export function requiredSpecs(dependencies: readonly Partial<PackageDependency>[]): PackageSpec[] {
  return dependencies
    .filter(({ kind }) => kind === "resource")
    .map(({ name = "", version = "", server, checksums, parameterization }): PackageSpec => {
      return { name, version: optionalVersion(version), downloadUrl: server, checksums, parameterization };
    })
    .sort((a, b) => compareVersions(a.version ?? "0.0.0-0", b.version ?? "0.0.0-0"));
}

function optionalVersion(version: string): string | undefined {
  return version === "" ? undefined : normalizeVersion(version);
}
