import { assertSdkVersion } from "@purlin/language-kit";
import { isJsonObject, PurlinError } from "@purlin/model";
import { OLDEST_SDK } from "@purlin/plugin-kit";
import { installedPackage, nameAndVersion, nearestPackage } from "./manifest.js";
import type { Runtime } from "./options.js";

export const SDK_NAME = "@pulumi/pulumi";

const OLDEST_SDK_FOR_BUN = "3.226.0";

/** The newest SDK that the integration tests run. Later ones get no patches for speed. */
export const NEWEST_TESTED_SDK = "3.280.0";

export interface Sdk {
  readonly directory: string;
  readonly version: string;
}

/** Finds the program's own copy of the SDK. */
export async function findSdk(programDirectory: string, runtime: Runtime = "nodejs"): Promise<Sdk> {
  const [oldest, add] = runtime === "bun" ? [OLDEST_SDK_FOR_BUN, "bun add"] : [OLDEST_SDK, "npm install"];
  const sdk = await installedPackage(SDK_NAME, programDirectory);
  const run = (command: string): string => `Run \`${command}\` in ${programDirectory}.`;
  if (!sdk) {
    const dependencies = (await nearestPackage(programDirectory))?.manifest.dependencies;
    throw new PurlinError("SDK_MISSING", `the program needs ${SDK_NAME} ${oldest} or later, which is not installed`, {
      hint: run(isJsonObject(dependencies) && dependencies[SDK_NAME] ? "purlin install" : `${add} ${SDK_NAME}`),
    });
  }
  const { version } = nameAndVersion(sdk);
  assertSdkVersion(SDK_NAME, version, run(`${add} ${SDK_NAME}@latest`), oldest);
  return { directory: sdk.directory, version };
}
