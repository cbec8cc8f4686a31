// Opens some routes of the API to the console's session. All others ignore its cookie, among them every route that
// gives a secret, plain or encrypted.
import type { IncomingHttpHeaders } from "node:http";
import { isJsonObject, isList, type Json, mapValues } from "@purlin/model";
import { Answer, type Route } from "../http/route.js";
import { badRequest, Refusal } from "../refusal.js";
import { applyOnce } from "./once.js";
import { sessionIn } from "./session.js";

const STACK = "stacks/*/*/*";
const ORGANIZATION = "admin/organizations/*";
const ENVIRONMENT = "esc/environments/*/*/*";
const RUNS = `${STACK}/deployments`;

/** Methods, and a path after `/api/` with `*` for each parameter. */
const OPEN_TO_BROWSERS = [
  "GET console/*",
  "GET console/stacks/*/*/*/*",
  "GET PUT console/environments/*/*/*",
  "POST console/environments/*/*/*/reveal",
  "GET esc/environments",
  "POST esc/environments/*",
  `DELETE ${ENVIRONMENT}`,
  "GET POST admin/users",
  "DELETE admin/users/*",
  "GET POST admin/users/*/tokens",
  "DELETE admin/users/*/tokens/*",
  "POST admin/organizations",
  "GET admin/audit",
  `GET ${ORGANIZATION}/audit`,
  `GET POST ${ORGANIZATION}/teams`,
  `PATCH DELETE ${ORGANIZATION}/teams/*`,
  `PUT DELETE ${ORGANIZATION}/teams/*/members/*`,
  ...[ORGANIZATION, STACK, ENVIRONMENT].flatMap((scope) => [
    `GET ${scope}/roles`,
    `PUT DELETE ${scope}/roles/*`,
    `PUT DELETE ${scope}/team-roles/*`,
  ]),
  ...["orgs/*/hooks", `${STACK}/hooks`].flatMap((hooks) => [
    `GET POST ${hooks}`,
    `PATCH DELETE ${hooks}/*`,
    `POST ${hooks}/*/ping`,
    `GET ${hooks}/*/deliveries`,
    `POST ${hooks}/*/deliveries/*/redeliver`,
  ]),
  `POST ${STACK}/update/*/cancel`,
  `GET POST ${RUNS}`,
  `GET ${RUNS}/version/*`,
  `GET ${RUNS}/*/logs`,
  `GET PUT ${RUNS}/approval`,
  ...["cancel", "approve", "reject"].map((action) => `POST ${RUNS}/*/${action}`),
  `GET ${RUNS}/schedules`,
  `DELETE ${RUNS}/schedules/*`,
  ...["pause", "resume"].map((action) => `POST ${RUNS}/schedules/*/${action}`),
  ...["", "/drift", "/ttl"].flatMap((kind) => [`POST ${RUNS}${kind}/schedules`, `POST ${RUNS}${kind}/schedules/*`]),
];

export const BROWSER_ROUTES: ReadonlySet<string> = new Set(
  OPEN_TO_BROWSERS.flatMap((entry) => {
    const methods = entry.split(" ");
    const path = methods.pop();
    return methods.map((method) => `${method} /api/${path}`);
  }),
);

export function signatureOf({ method, path }: Pick<Route, "method" | "path">): string {
  return `${method} ${path.replace(/:\w+/g, "*")}`;
}

export function openToBrowsers(route: Route): Route {
  if (!BROWSER_ROUTES.has(signatureOf(route))) return route;
  return {
    ...route,
    async admit(call) {
      const session = sessionFor(route, call.headers);
      if (session === undefined) return route.admit(call);
      const handle = await route.admit(call);
      const answer = route.path.includes("/hooks")
        ? async (body: unknown) => withoutUrlPaths(await handle(body))
        : handle;
      // Each reveal is audited, and its answer is never stored.
      if (route.method === "GET" || route.path.endsWith("/reveal")) return answer;
      const idempotencyKey = String(call.headers["idempotency-key"] ?? "");
      if (!/^[\w-]{16,100}$/.test(idempotencyKey)) throw badRequest("a change needs the header Idempotency-Key");
      return (body) => {
        const request = JSON.stringify([signatureOf(route), call.params, call.query, body]);
        return applyOnce(call.instance.database, { session, idempotencyKey, request }, () => answer(body));
      };
    },
  };
}

/**
 * Returns the session's token, if the console's page has made this request to a route that is open to it. A page of
 * another site cannot add a header to a request, because this server never answers a preflight.
 */
export function sessionFor(route: Route, headers: IncomingHttpHeaders): string | undefined {
  if (!BROWSER_ROUTES.has(signatureOf(route))) return undefined;
  if (headers.authorization !== undefined || headers["x-purlin-console"] === undefined) return undefined;
  if ((headers["sec-fetch-site"] ?? "same-origin") !== "same-origin")
    throw new Refusal(403, "Forbidden: this request came from another site");
  return sessionIn(headers);
}

/** Whoever has the URL of a chat service's webhook can post there, so a browser gets only its origin. */
function withoutUrlPaths(result: unknown): unknown {
  if (!(result instanceof Answer)) return withoutPaths(result as Json);
  const text = Buffer.from(result.body).toString();
  return new Answer(text && JSON.stringify(withoutPaths(JSON.parse(text) as Json)), result.headers, result.status);
}

function withoutPaths(value: Json): Json {
  if (isList(value)) return value.map(withoutPaths);
  if (!isJsonObject(value)) return value;
  return mapValues(value, (field, name) =>
    (name === "payloadUrl" || name === "requestUrl") && typeof field === "string"
      ? URL.canParse(field)
        ? `${new URL(field).origin}/…`
        : ""
      : field,
  );
}
