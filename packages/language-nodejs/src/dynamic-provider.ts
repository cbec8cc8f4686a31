// The plugin `pulumi-nodejs`. The provider itself is part of the program's SDK.
import { createRequire } from "node:module";
import { join } from "node:path";
import { messageOf } from "@purlin/model";
import { findSdk } from "./sdk.js";

try {
  const entry = join((await findSdk(process.cwd())).directory, "cmd", "dynamic-provider");
  createRequire(import.meta.url)(entry);
} catch (error) {
  process.stderr.write(`error: ${messageOf(error)}\n`);
  process.exitCode = 1;
}
