import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import {
  destroy,
  getOutputs,
  isPurlinError,
  openOrCreateStack,
  openStack,
  setConfig,
  up,
  Workspace,
} from "@purlin/automation";
import { tenantProgram } from "./tenant.js";

export interface ServiceOptions {
  /** Where the tenants' folders go. */
  readonly root: string;
  /** Names the backend and the passphrase. */
  readonly env: Record<string, string>;
  /** Stops every deployment. */
  readonly signal?: AbortSignal;
}

const STATUSES: Readonly<Record<string, number>> = { STACK_NOT_FOUND: 404, STACK_LOCKED: 409 };

export function createTenantService(options: ServiceOptions): Server {
  return createServer((request, response) => {
    serve(options, request, response).catch((error: unknown) => {
      const { code, message } = isPurlinError(error) ? error : { code: "INTERNAL", message: "see the service's log" };
      if (!isPurlinError(error)) console.error(error);
      if (!response.headersSent) response.statusCode = STATUSES[code] ?? 500;
      response.end(line({ error: { code, message } }));
    });
  });
}

async function serve(
  { root, env, signal }: ServiceOptions,
  { method, url = "" }: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { pathname, searchParams } = new URL(url, "http://localhost");
  const tenant = /^\/tenants\/([a-z][a-z\d-]{0,39})$/.exec(pathname)?.[1];
  response.setHeader("content-type", "application/x-ndjson");
  if (!tenant || (method !== "PUT" && method !== "DELETE"))
    return void response
      .writeHead(400)
      .end(line({ error: { code: "USAGE", message: "PUT or DELETE /tenants/<name>" } }));

  await Workspace.use({ env, project: { name: "tenants" } }, async (workspace) => {
    if (method === "DELETE") {
      for await (const event of destroy(await openStack(workspace, tenant), { signal, remove: true }))
        response.write(line(event));
      return void response.end(line({ outputs: {} }));
    }
    const stack = await openOrCreateStack(workspace, tenant);
    await setConfig(stack, "plan", searchParams.get("plan") ?? "small");
    for await (const event of up(stack, { signal, program: tenantProgram(root) })) response.write(line(event));
    response.end(line({ outputs: await getOutputs(stack) }));
  });
}

function line(value: unknown): string {
  return `${JSON.stringify(value)}\n`;
}
