// A program around the journal replay in Pulumi's Go module.
import { goProgram, type Install } from "./commands.js";

export const INSTALLS: Readonly<Record<string, Install>> = {
  "conformance-replayer": goProgram("replayer", "pkg", "e2e/server/fixtures/replayer.go"),
};
