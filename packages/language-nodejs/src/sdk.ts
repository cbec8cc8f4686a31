import { PurlinError } from "@purlin/model";
import coerce from "semver/functions/coerce.js";
import lessThan from "semver/functions/lt.js";
import { installedPackage } from "./manifest.js";

export const SDK_NAME = "@pulumi/pulumi";
const OLDEST_SDK = "3.125.0";

/** The folder of the program's own copy of the SDK. */
export async function findSdk(programDirectory: string): Promise<string> {
  const sdk = await installedPackage(SDK_NAME, programDirectory);
  const hint = `Run \`npm install ${SDK_NAME}\` in ${programDirectory}.`;
  if (!sdk)
    throw new PurlinError(
      "SDK_MISSING",
      `the program needs ${SDK_NAME} ${OLDEST_SDK} or later, which is not installed`,
      { hint },
    );
  const version = coerce(typeof sdk.manifest.version === "string" ? sdk.manifest.version : "");
  if (version && lessThan(version, OLDEST_SDK)) {
    throw new PurlinError(
      "SDK_TOO_OLD",
      `the program has ${SDK_NAME} ${version.version}, and needs ${OLDEST_SDK} or later`,
      {
        hint: hint.replace(SDK_NAME, `${SDK_NAME}@latest`),
      },
    );
  }
  return sdk.directory;
}
