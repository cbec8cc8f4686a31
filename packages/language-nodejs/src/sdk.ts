import { assertSdkVersion } from "@purlin/language-kit";
import { isJsonObject, PurlinError } from "@purlin/model";
import { OLDEST_SDK } from "@purlin/plugin-kit";
import { installedPackage, nameAndVersion, nearestPackage } from "./manifest.js";

export const SDK_NAME = "@pulumi/pulumi";

/** The newest SDK that the integration tests run. Later ones get no patches for speed. */
export const NEWEST_TESTED_SDK = "3.280.0";

/** Finds the program's own copy of the SDK. */
export async function findSdk(programDirectory: string): Promise<{ directory: string; version: string }> {
  const sdk = await installedPackage(SDK_NAME, programDirectory);
  const run = (command: string): string => `Run \`${command}\` in ${programDirectory}.`;
  if (!sdk) {
    const dependencies = (await nearestPackage(programDirectory))?.manifest.dependencies;
    throw new PurlinError(
      "SDK_MISSING",
      `the program needs ${SDK_NAME} ${OLDEST_SDK} or later, which is not installed`,
      {
        hint: run(isJsonObject(dependencies) && dependencies[SDK_NAME] ? "purlin install" : `npm install ${SDK_NAME}`),
      },
    );
  }
  const { version } = nameAndVersion(sdk);
  assertSdkVersion(SDK_NAME, version, run(`npm install ${SDK_NAME}@latest`));
  return { directory: sdk.directory, version };
}
