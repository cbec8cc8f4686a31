import { setTimeout as sleep } from "node:timers/promises";
import { type ExactObject, isPurlinError, parseExactJson, PurlinError, verifyIntegrity } from "@purlin/model";
import { positiveNumber } from "@purlin/plugin-kit";
import type { BeginUpdateRequest } from "@purlin/protocol/purlin/v1/backend";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import { type ApiConfig, toApiConfig } from "./config.js";
import type { Refused } from "./failures.js";
import { Lease } from "./lease.js";
import { assertRequirementsMet, type Requirements } from "./policies.js";
import { ifPresent, type Server, stackPath } from "./server.js";
import { fetchStack, listLocks } from "./stacks.js";
import { Update } from "./update.js";

interface Created extends Requirements {
  readonly updateID: string;
  readonly messages?: readonly { readonly message: string }[] | null;
}

interface Started {
  readonly token: string;
  readonly purlin?: { readonly isStateValid: boolean; readonly expired?: { version: number; author: string } };
}

type Request = Omit<BeginUpdateRequest, "name">;

/** The API's endpoint for each kind of update. Any other kind only edits the state. */
const ENDPOINTS = new Map([
  ["update", "update"],
  ["resource-import", "update"],
  ["refresh", "refresh"],
  ["destroy", "destroy"],
]);
const DEFAULT_LEASE_SECONDS = 60;
/** The API's default lease, which is also the longest that it grants. */
const STANDARD_LEASE_SECONDS = 300;
const LOCK_POLL_MS = 1000;

export async function beginUpdate(
  server: Server,
  name: StackName,
  request: Request,
  signal: AbortSignal,
): Promise<{ update: Update; notices: string[] }> {
  const asked = positiveNumber(server.api.connection.env, "PURLIN_LEASE_SECONDS", DEFAULT_LEASE_SECONDS);
  const seconds = server.isOurs ? Math.min(asked, STANDARD_LEASE_SECONDS) : STANDARD_LEASE_SECONDS;
  const { created, started, began } = await startInTurn(server, name, request, seconds, signal);
  const path = `${stackPath(name)}/update/${encodeURIComponent(created.updateID)}`;
  const lease = new Lease(
    server.api,
    { connection: server.api.connection, path, token: started.token, seconds },
    began,
  );
  const update = new Update({ server, name, id: created.updateID, lease, allowInvalid: request.allowInvalid });
  try {
    signal.throwIfAborted();
    const isKnownValid = started.purlin?.isStateValid === true;
    if (!isKnownValid && !request.allowInvalid) verifyIntegrity((await update.base()).deployment);
  } catch (error) {
    await update.end("abandoned", {}).catch(() => undefined);
    throw error;
  }
  const notices = (created.messages ?? []).map(({ message }) => message);
  const { expired } = started.purlin ?? {};
  if (expired)
    notices.push(
      `update ${expired.version}, by ${expired.author}, did not finish. All that it recorded is in the state`,
    );
  return { update, notices };
}

async function startInTurn(
  server: Server,
  name: StackName,
  request: Request,
  leaseSeconds: number,
  signal: AbortSignal,
): Promise<{ created: Created; started: Started; began: number }> {
  const deadline = Date.now() + request.waitForLockSeconds * 1000;
  const common = {
    isRepeatable: server.isOurs,
    onRefusal: ({ status }: Refused) => (status === 409 ? new PurlinError("STACK_LOCKED", "") : undefined),
  };
  let created: Created | undefined;
  for (;;) {
    try {
      const endpoint = ENDPOINTS.get(request.kind);
      created ??= await server.onStack<Created>("POST", name, `/${endpoint ?? "update"}`, {
        ...common,
        body: await describeProgram(server, name, request),
      });
      if (request.kind === "update") assertRequirementsMet(server, name, created, request.policyPacks);
      const body = {
        tags: await tagsFor(server, name, request),
        ...(server.isOurs && { journalVersion: 1, leaseSeconds }),
      };
      const began = Date.now();
      const path = `/update/${encodeURIComponent(created.updateID)}`;
      return { created, began, started: await server.onStack<Started>("POST", name, path, { ...common, body }) };
    } catch (error) {
      if (!isPurlinError(error, "STACK_LOCKED")) throw error;
      if (Date.now() >= deadline) throw await locked(server, name);
      await sleep(LOCK_POLL_MS * (0.5 + Math.random()), undefined, { signal });
    }
  }
}

/** They replace the stack's. Only our own server is known to keep those when it gets none. */
async function tagsFor(server: Server, name: StackName, { program }: Request): Promise<object | undefined> {
  if (server.isOurs && !program) return undefined;
  return { ...(await fetchStack(server, name)).tags, ...program?.tags };
}

async function describeProgram(server: Server, name: StackName, request: Request): Promise<object> {
  const { kind, message, environment, configJson, program } = request;
  const isEdit = !ENDPOINTS.has(kind);
  let config = toApiConfig(parseExactJson(configJson || "{}") as ExactObject);
  // Another server lists an edit as an update, and `config refresh` takes the config of the latest one.
  if (isEdit && !server.isOurs) {
    const latest = await ifPresent<{ info?: { config?: ApiConfig } }>(server.api, `${stackPath(name)}/updates/latest`);
    config = latest?.info?.config ?? config;
  }
  const ourKind = isEdit ? "import" : kind === "resource-import" ? kind : undefined;
  return {
    name: name.project,
    runtime: program?.runtime ?? "",
    main: program?.main ?? "",
    description: program?.description ?? "",
    config,
    options: { color: "raw", dryRun: false },
    metadata: { message, environment },
    ...(server.isOurs && { kind: ourKind }),
  };
}

async function locked(server: Server, name: StackName): Promise<PurlinError> {
  const [lock] = await listLocks(server, name).catch(() => []);
  // The Automation APIs recognize the second sentence.
  const message = `the stack is currently locked by ${lock?.holder ?? "another update"}: [409] Conflict: Another update is currently in progress.`;
  return new PurlinError("STACK_LOCKED", message, {
    hint: "Wait for that update, as with --wait-for-lock 10m, or end it with `purlin cancel`.",
  });
}
