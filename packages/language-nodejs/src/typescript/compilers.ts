import { createRequire } from "node:module";
import { join } from "node:path";
import { isAtLeast } from "@purlin/language-kit";
import { isJsonObject } from "@purlin/model";
import { installedPackage, nameAndVersion } from "../manifest.js";
import type { Sdk } from "../sdk.js";
import { BUNDLED_COMPILER, type CompileSettings } from "./settings.js";

export interface Versions {
  readonly sdk: string;
  readonly typescript: string;
  /** Undefined without a ts-node of the project's own. The SDK then uses its copy of 7.0.1. */
  readonly tsNode: string | undefined;
}

export interface Compilers extends Pick<CompileSettings, "compiler" | "kind"> {
  readonly versions: Versions;
}

/** From version 7 on the compiler is an executable, which neither we nor ts-node can load. */
export function isNative(typescript: string): boolean {
  return isAtLeast(typescript, "7.0.0");
}

/** Finds what the SDK would compile with: the project's own packages, or else its bundled ones. */
export async function findCompilers(sdk: Sdk): Promise<Compilers> {
  const [own, tsNode] = await Promise.all(
    ["typescript", "ts-node"].map((name) => installedPackage(name, sdk.directory)),
  );
  const versions = {
    sdk: sdk.version,
    typescript: own ? nameAndVersion(own).version : "3.8.3",
    tsNode: tsNode && nameAndVersion(tsNode).version,
  };
  if (!own) return { kind: "bundled", compiler: join(sdk.directory, BUNDLED_COMPILER), versions };
  const { bin } = own.manifest;
  return isNative(versions.typescript) && isJsonObject(bin) && typeof bin.tsc === "string"
    ? { kind: "native", compiler: join(own.directory, bin.tsc), versions }
    : { kind: "own", compiler: createRequire(join(sdk.directory, "index.js")).resolve("typescript"), versions };
}
