// The evaluator in Pulumi's Go module, and the programs that the `sops` provider runs.
import { conda, goProgram, type Install } from "./commands.js";

export const INSTALLS: Readonly<Record<string, Install>> = {
  evaluator: goProgram("evaluator", "sdk", "packages/environments/test/fixtures/evaluator.go"),
  sops: { commands: [conda("sops", "go-sops=3.13.1", "age")] },
};
