// A program that prints the protocol descriptors in Pulumi's Go SDK, the newest of the published SDKs that ship them.
import { goProgram, type Install } from "./commands.js";

export const INSTALLS: Readonly<Record<string, Install>> = {
  descriptors: goProgram("descriptors", "sdk", "packages/protocol/test/fixtures/descriptors.go"),
};
