import { PurlinError } from "../error.js";
import { hasSecretId } from "./secret-ids.js";
import type { StoredDeployment } from "./deployment.js";
import { listObjects } from "./outcomes.js";

/** Throws unless the stack can be removed without losing track of an object. The hint names the commands to run. */
export function assertRemovable(stack: string, state: StoredDeployment): void {
  const { resources = [], pending_operations: pending = [] } = state;
  const creates = pending.filter(({ type }) => type === "creating").map(({ resource }) => resource);
  const force = "With --force the objects stay, and nothing tracks them any more.";
  const [first] = creates;
  if (first) {
    const adopt = `purlin refresh --import-pending-creates ${quoted(first.urn)} ${first.id && !hasSecretId(first) ? quoted(first.id) : "ID"}`;
    const clear = creates.some(({ id }) => !id) ? " If none exists, run `purlin refresh --clear-pending-creates`." : "";
    throw new PurlinError(
      "STACK_NOT_EMPTY",
      `'${stack}' still has ${resources.length > 0 ? "resources, and " : ""}creates in doubt:${listObjects(creates)}`,
      { hint: `Adopt each object that exists, as with \`${adopt}\`.${clear} Then run \`purlin destroy\`. ${force}` },
    );
  }
  if (resources.length > 0) {
    throw new PurlinError("STACK_NOT_EMPTY", `'${stack}' still has resources`, {
      hint: `Run \`purlin destroy\` first. ${force}`,
    });
  }
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
