// What a program does not declare is deleted, so any doubt that it has declared everything withholds those deletions.
import { parseUrn, PurlinError } from "@purlin/model";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import { isAwaiting } from "../context/control.js";
import type { Run } from "../run/run.js";

export interface Doubt {
  /** A clause that follows "because". */
  readonly because: string;
  /** What the run fails with, if the doubt has kept an object from being deleted. */
  readonly error?: PurlinError;
}

export function findDoubt({
  control,
  reporter,
  declarations,
  scope,
  settings,
}: Pick<Run, "control" | "reporter" | "declarations" | "scope" | "settings">): Doubt | undefined {
  if (isAwaiting(control.firstError) && !control.interrupted)
    return { because: "a resource is not ready yet, and the program may declare more once it is" };
  if (control.failed || control.interrupted)
    return { because: "after a failure the program may not have declared all that it wants" };
  if (reporter.hasRelayedError) {
    const because = "an error was logged, so the program may not have declared all that it wants";
    const hint = "Correct that error, or log it as a warning.";
    return {
      because,
      error: new PurlinError("PROGRAM_INCOMPLETE", `deletions are withheld, because ${because}`, { hint }),
    };
  }
  const mistyped = scope.unmatchedExclude();
  if (mistyped) return { because: `--exclude ${mistyped} matches no resource, and may have been meant for it` };
  if (settings.operation !== Operation.OPERATION_UPDATE) return undefined;
  // An `apply` does not run on an unknown value, and resources can be declared inside one.
  const absent = declarations.all().find(({ outcome }) => outcome?.result === "absent");
  if (!absent) return undefined;
  const { name } = parseUrn(absent.urn);
  return {
    because: `\`${name}\` is left out of this update, and the program may declare more once that exists. If it does not, use \`purlin destroy --target\``,
  };
}
