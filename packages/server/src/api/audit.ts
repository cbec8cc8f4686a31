// The audit log, in our shape and in Pulumi's.
import { z } from "zod";
import { type AuditFilter, readAudit } from "../access/audit.js";
import { forServerAdmins, onOrganization, type OrganizationCall, type Route, type UserCall } from "../http/route.js";
import { oneLine, parse } from "../shapes.js";

const time = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text)).optional();
const filter = z.object({
  stack: z.string().regex(/^[\w.-]+\/[\w.-]+\/[\w.-]+$/, "expected organization/project/stack").optional(),
  user: oneLine.optional(),
  action: oneLine.optional(),
  since: time,
  until: time,
  continuationToken: z.string().optional(),
});
const unixTime = z.string().regex(/^\d{1,12}$/, "expected Unix seconds").transform((text) => Number(text) * 1000).optional();

export const AUDIT_ROUTES: readonly Route[] = [
  forServerAdmins("GET", "/api/admin/audit", (call) => readAudit(call.instance.database, undefined, filterIn(call))),
  onOrganization("admin")("GET", "/api/admin/organizations/:organization/audit", (call) =>
    readAudit(call.instance.database, call.organization, filterIn(call)),
  ),
  onOrganization("admin")("GET", "/api/orgs/:organization/auditlogs", listForPulumi),
];

function filterIn({ query }: Pick<UserCall, "query">): AuditFilter {
  return parse(filter, query, "the query");
}

/** Pulumi's CLI and its OpenAPI document name the filters differently. The list starts at `startTime`, and goes back. */
async function listForPulumi({ instance, organization, query }: OrganizationCall): Promise<object> {
  const { user = query.userFilter, eventType: action = query.eventFilter, continuationToken } = query;
  const { startTime, endTime } = parse(z.object({ startTime: unixTime, endTime: unixTime }), query, "the query");
  const range = { until: startTime, since: endTime };
  const page = await readAudit(instance.database, organization, { ...filterIn({ query: { user, action, continuationToken } }), ...range });
  return {
    continuationToken: page.continuationToken,
    auditLogEvents: page.entries.map((entry) => ({
      timestamp: Math.floor(Date.parse(entry.time) / 1000),
      event: entry.action,
      description: JSON.stringify(entry.details),
      sourceIP: entry.address,
      user: { name: entry.actor, githubLogin: entry.actor, avatarUrl: "" },
    })),
  };
}
