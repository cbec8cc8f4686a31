import { SECURITY_HEADERS } from "@purlin/console";
import { mapValues, messageOf, errnoOf } from "@purlin/model";
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from "fastify";
import { ADMIN_ROUTES } from "./api/admin.js";
import { AUDIT_ROUTES } from "./api/audit.js";
import { ENVIRONMENT_ROUTES } from "./api/environments.js";
import { HISTORY_ROUTES } from "./api/environment-history.js";
import { OPENING_ROUTES } from "./api/environment-opening.js";
import { ISSUER_ROUTES } from "./api/issuers.js";
import { LEASE_ROUTES } from "./api/leases.js";
import { RUN_SETTING_ROUTES } from "./api/run-settings.js";
import { RUNNER_ROUTES } from "./api/runner.js";
import { POOL_ROUTES } from "./api/runner-pools.js";
import { RUN_ROUTES } from "./api/runs.js";
import { SCHEDULE_ROUTES } from "./api/schedules.js";
import { POLICY_GROUP_ROUTES } from "./api/policy-groups.js";
import { POLICY_PACK_ROUTES } from "./api/policy-packs.js";
import { PREVIEW_ROUTES } from "./api/previews.js";
import { SECRET_ROUTES } from "./api/secrets.js";
import { STACK_ROUTES } from "./api/stacks.js";
import { TEAM_ROUTES } from "./api/teams.js";
import { UPDATE_ROUTES } from "./api/updates.js";
import { USER_ROUTES } from "./api/user.js";
import { WEBHOOK_ROUTES } from "./api/webhooks.js";
import { openToBrowsers, sessionFor } from "./console/browser.js";
import { failurePage, pageAt } from "./console/layout.js";
import { CONSOLE_ROUTES, VIEW_ROUTES } from "./console/routes.js";
import { sessionIn } from "./console/session.js";
import { notFound, type Refusal } from "./refusal.js";
import type { Instance } from "./instance.js";
import { parseJson, parseText, readBody } from "./http/body.js";
import { refusalFor } from "./http/failures.js";
import { createMonitoring } from "./http/monitoring.js";
import { Answer, type Call, type Route } from "./http/route.js";
import { SIGN_ON_ROUTES } from "./console/sign-on.js";

export interface AppOptions {
  readonly tls?: { readonly cert: Buffer; readonly key: Buffer } | undefined;
  /** Believes what the proxy in front says of the client's address and protocol. */
  readonly behindProxy?: boolean | undefined;
  readonly log: (line: string) => void;
}

const API_ROUTES = [
  USER_ROUTES,
  STACK_ROUTES,
  UPDATE_ROUTES,
  PREVIEW_ROUTES,
  LEASE_ROUTES,
  SECRET_ROUTES,
  ADMIN_ROUTES,
  TEAM_ROUTES,
  ISSUER_ROUTES,
  AUDIT_ROUTES,
  ENVIRONMENT_ROUTES,
  HISTORY_ROUTES,
  OPENING_ROUTES,
  WEBHOOK_ROUTES,
  RUN_ROUTES,
  RUN_SETTING_ROUTES,
  SCHEDULE_ROUTES,
  POOL_ROUTES,
  RUNNER_ROUTES,
  POLICY_PACK_ROUTES,
  POLICY_GROUP_ROUTES,
  VIEW_ROUTES,
]
  .flat()
  .map(openToBrowsers);
const PAGE_ROUTES = [...CONSOLE_ROUTES, ...SIGN_ON_ROUTES];
const REQUEST_TIMEOUT_MS = 300_000;

export function createApp(
  instance: Instance,
  { tls, behindProxy, log }: AppOptions,
): { app: FastifyInstance; routes: Route[] } {
  const app = Fastify({
    https: tls ?? null,
    trustProxy: behindProxy ? (_address, hop) => hop === 0 : false,
    requestTimeout: REQUEST_TIMEOUT_MS,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: 1024 },
  }) as unknown as FastifyInstance;
  const monitoring = createMonitoring(instance.database);
  // Each route reads its own body, once it has admitted the caller.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", (_request, _payload, done) => done(null));

  function register(route: Route, isPage: boolean): void {
    async function respond(request: FastifyRequest): Promise<unknown> {
      const answer = await instance.limits.admit(route, callOf(instance, request, route, isPage));
      const body = await readBody(request.raw, route.maxBytes);
      if (route.takesBytes) return answer(body);
      if (route.takesText) return answer(parseText(body));
      return answer(isPage ? new URLSearchParams(body.toString()) : parseJson(body));
    }
    app.route({
      method: route.method,
      url: route.path,
      async handler(request, reply) {
        const result = await respond(request).catch((error: unknown) => {
          const refusal = refusalFor(error);
          const cause =
            refusal.status === 500 && error instanceof Error ? error.stack : messageOf(error) || errnoOf(error);
          if (refusal.status >= 500) log(`${route.method} ${route.path}: ${cause}`);
          reply.headers(refusal.headers);
          return isPage ? failurePage(refusal) : refused(refusal);
        });
        return send(reply, result);
      },
    });
  }
  for (const route of [...API_ROUTES, ...monitoring.routes]) register(route, false);
  for (const route of PAGE_ROUTES) register(route, true);
  app.setNotFoundHandler(({ method, url }, reply) =>
    send(reply, pageAt(method, url) ?? refused(notFound("route on this server"))),
  );
  app.setErrorHandler((error, _request, reply) => send(reply, refused(refusalFor(error))));
  app.addHook("onResponse", ({ method, routeOptions }, { statusCode: status, elapsedTime }, done) => {
    monitoring.observe({ method, route: routeOptions.url ?? "none", status }, elapsedTime / 1000);
    done();
  });
  return { app, routes: [...API_ROUTES, ...monitoring.routes, ...PAGE_ROUTES] };
}

function callOf(
  instance: Instance,
  { params, query, headers, ip, protocol }: FastifyRequest,
  route: Route,
  isPage: boolean,
): Call {
  const bearer = /^(?:token|bearer) (\S+)$/i.exec(headers.authorization ?? "")?.[1];
  return {
    instance,
    params: params as Call["params"],
    query: mapValues(query as Record<string, string | string[]>, (value) => [value].flat()[0]),
    headers,
    address: ip ?? "",
    isSecure: protocol === "https",
    token: isPage ? sessionIn(headers) : (bearer ?? sessionFor(route, headers)),
  };
}

function refused({ status, message, reason }: Refusal): Answer {
  return new Answer(JSON.stringify({ code: status, message, reason }), { "content-type": "application/json" }, status);
}

function send(reply: FastifyReply, result: unknown): FastifyReply {
  reply.headers(SECURITY_HEADERS);
  if (result instanceof Answer) return reply.code(result.status).headers(result.headers).send(result.body);
  return result === undefined ? reply.code(204).send() : reply.send(result);
}
