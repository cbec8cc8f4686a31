// The events that updates cause.
import { getOwn, isJsonObject, type Json, type JsonObject } from "@purlin/model";
import type { Queries } from "../database/database.js";
import type { StackRow, UpdateRow } from "../database/tables.js";
import { fullName } from "../names.js";
import { queueEvent, type StackEvent } from "./queue.js";

/** The operation that each kind of update is announced as. A rename is not announced. */
const OPERATIONS = {
  preview: "preview",
  update: "update",
  refresh: "refresh",
  destroy: "destroy",
  import: "import",
  "resource-import": "import",
} as const;
type Operation = (typeof OPERATIONS)[keyof typeof OPERATIONS];
/** Of one batch of an update's events. */
const MAX_VIOLATIONS = 100;
const MAX_NAME_CHARACTERS = 2048;

export async function announceEnd(queries: Queries, stack: StackRow, update: UpdateRow): Promise<void> {
  const operation = await operationOf(queries, update);
  if (!operation) return;
  const result = update.status === "succeeded" ? "succeeded" : "failed";
  await queueEvent(queries, stack, {
    name: `${operation}_${result}`,
    user: update.author,
    path: pageOf(stack, update),
    fields: {
      kind: operation,
      result,
      resourceChanges: JSON.parse(update.changes) as JsonObject,
      isPreview: operation === "preview",
    },
  });
}

/** An update that was given up before it began has events only if the reason is that its preview failed. */
async function operationOf({ db }: Queries, { id, kind, status }: UpdateRow): Promise<Operation | undefined> {
  if (status !== "abandoned") return getOwn(OPERATIONS, kind);
  const events = db.selectFrom("events").select("digest").where("update_id", "=", id).limit(1);
  return (await events.executeTakeFirst()) && "preview";
}

/** An exempted violation is not announced. Messages are left out, since a policy may quote properties in them. */
export function announceViolations(
  queries: Queries,
  stack: StackRow,
  update: UpdateRow,
  events: readonly JsonObject[],
): Promise<void> {
  const violations = events.flatMap(({ policyEvent: event }) =>
    isJsonObject(event) && !event.exceptions ? [event] : [],
  );
  const announced = violations.slice(0, MAX_VIOLATIONS).map((violation): StackEvent => {
    const isAdvisory = violation.enforcementLevel === "advisory" || violation.enforcementLevel === "warning";
    const level = isAdvisory ? "advisory" : "mandatory";
    return {
      name: `policy_violation_${level}`,
      user: update.author,
      path: pageOf(stack, update),
      fields: {
        enforcementLevel: level,
        policyName: nameOf(violation.policyName),
        policyPackName: nameOf(violation.policyPackName),
        policyPackVersion: nameOf(violation.policyPackVersion),
        resourceUrn: nameOf(violation.resourceUrn),
      },
    };
  });
  return queueEvent(queries, stack, ...announced);
}

/** The addresses are those of Pulumi's permalinks. */
function pageOf(stack: StackRow, { id, version }: UpdateRow): string {
  return `/${fullName(stack)}/${version === null ? `previews/${id}` : `updates/${version}`}`;
}

function nameOf(value: Json | undefined): string {
  return typeof value === "string" ? value.slice(0, MAX_NAME_CHARACTERS) : "";
}
