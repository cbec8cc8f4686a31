import { randomUUID } from "node:crypto";
import { PurlinError, type SecretsProvider, type StoredJournalEntry, verifyIntegrity } from "@purlin/model";
import { fromStateChunks, type Handlers, toMessageJson, toStateChunks } from "@purlin/protocol";
import {
  type BackendDefinition,
  type OpenRequest,
  type ReplaceStateRequest,
  UpdateResult,
} from "@purlin/protocol/purlin/v1/backend";
import type { CallOptions, Reply } from "./api.js";
import { beginUpdate } from "./begin.js";
import { listHistory } from "./history.js";
import { policyHandlers } from "./policies.js";
import { decrypt, encrypt } from "./secrets.js";
import { checked, type Server } from "./server.js";
import {
  configSourceOf,
  createStack,
  describeStack,
  exportState,
  fetchStack,
  listLocks,
  listStacks,
  removeStack,
  renameStack,
} from "./stacks.js";
import { type Ending, Update } from "./update.js";

const ENDINGS: Readonly<Partial<Record<UpdateResult, Ending>>> = {
  [UpdateResult.UPDATE_RESULT_SUCCEEDED]: "succeeded",
  [UpdateResult.UPDATE_RESULT_ABANDONED]: "abandoned",
};

/** One instance of the component: a server, and the updates that it holds there. */
export class BackendService {
  #opened: Server | undefined;
  readonly #updates = new Map<string, Update>();

  constructor(readonly openServer: (request: OpenRequest) => Promise<Server>) {}

  get #server(): Server {
    if (this.#opened) return this.#opened;
    throw new PurlinError("INVALID_REQUEST", "no server has been opened");
  }

  readonly handlers: Handlers<typeof BackendDefinition> = {
    open: async (request) => {
      this.#opened = await this.openServer(request);
      const { url, user, organizations, defaultOrganization, exchanged } = this.#opened;
      return {
        url,
        user,
        organizations: [...organizations],
        defaultOrganization,
        keepsKeys: true,
        keepsEvents: true,
        exchanged,
      };
    },
    listStacks: async (request) => ({ stacks: await listStacks(this.#server, request) }),
    getStack: (name) => describeStack(this.#server, checked(name)),
    createStack: ({ name, secretsProviderJson: json, program }) => {
      const provider = json ? (JSON.parse(json) as SecretsProvider) : undefined;
      return createStack(this.#server, checked(name), provider, program).then(nothing);
    },
    // A server keeps nothing of a stack that is removed, which is all that `removeBackups` asks for.
    removeStack: ({ name, force }) => removeStack(this.#server, checked(name), force).then(nothing),
    renameStack: ({ name, newName }) => renameStack(this.#server, checked(name), checked(newName)).then(nothing),
    getTags: async (name) => ({ tags: (await fetchStack(this.#server, checked(name))).tags }),
    setTags: ({ name, tags }) =>
      this.#server.onStack("PATCH", checked(name), "/tags", { body: tags, isRepeatable: true }).then(nothing),
    // A server has no layout without projects.
    upgrade: () => ({ stacks: [] }),

    readState: ({ name, version, allowInvalid }) =>
      later(async () => {
        const { deployment } = await exportState(this.#server, checked(name), version);
        if (!allowInvalid && version === 0) verifyIntegrity(deployment);
        return toStateChunks(deployment);
      }),
    ...policyHandlers(() => this.#server),
    getConfigSource: (name) => configSourceOf(this.#server, checked(name)),
    beginUpdate: async ({ name, ...request }, { signal }) => {
      const { update, notices } = await beginUpdate(this.#server, checked(name), request, signal);
      const updateId = randomUUID();
      this.#updates.set(updateId, update);
      return { updateId, notices };
    },
    appendJournal: ({ updateId, entriesJson }) =>
      this.#update(updateId).append(parseEach<StoredJournalEntry>(entriesJson)).then(nothing),
    recordEvents: ({ updateId, eventsJson }) => this.#update(updateId).recordEvents(eventsJson).then(nothing),
    replaceState: async (stream) => {
      const chunks = [];
      let first: ReplaceStateRequest | undefined;
      for await (const request of stream) {
        first ??= request;
        if (request.chunk) chunks.push(request.chunk);
      }
      this.#update(first?.updateId ?? "").stage(await fromStateChunks(chunks), first?.allowInvalid === true);
      return {};
    },
    commitTogether: ({ updateIds }) =>
      Update.commitTogether(
        this.#server,
        updateIds.map((id) => this.#update(id)),
      ).then(nothing),
    endUpdate: async ({ updateId, result, resourceChanges }) => {
      const update = this.#update(updateId);
      this.#updates.delete(updateId);
      return update.end(ENDINGS[result] ?? "failed", resourceChanges).then(nothing);
    },

    listLocks: async (name) => ({ locks: await listLocks(this.#server, checked(name)) }),
    breakLocks: async ({ name, ids }) => {
      for (const { id } of await listLocks(this.#server, checked(name))) {
        const path = `/update/${encodeURIComponent(id)}/cancel`;
        if (ids.includes(id)) await this.#server.onStack("POST", checked(name), path, { isRepeatable: true });
      }
      return {};
    },

    listHistory: ({ name, ...range }) => listHistory(this.#server, checked(name), range),
    readJournal: ({ name, version }) =>
      later(async () => {
        this.#server.requireOurs("the journal of an update");
        const path = `/updates/${version}/journal`;
        const { entries } = await this.#server.onStack<{ entries: object[] }>("GET", checked(name), path);
        return entries.map((entry) => ({ entriesJson: [toMessageJson(entry)] }));
      }),
    pruneHistory: ({ name, keep }) => {
      this.#server.requireOurs("pruning history");
      return this.#server.onStack("POST", checked(name), "/prune", { body: { keep } });
    },

    encrypt: async ({ name, texts }) => ({
      texts: await this.#forUpdates((options) => encrypt(this.#server, checked(name), texts, options)),
    }),
    decrypt: async ({ name, texts }) => ({
      texts: await this.#forUpdates((options) => decrypt(this.#server, checked(name), texts, options)),
    }),
    administer: async ({ method, path, query, bodyJson }) => {
      this.#server.requireOurs(path[0] === "admin" ? "`purlin admin`" : "this command");
      const body: unknown = bodyJson ? JSON.parse(bodyJson) : undefined;
      return { json: JSON.stringify(await this.#server.api.call(method, apiPath(path), { query, body })) };
    },
    callEnvironments: async ({ method, path, query, body, etag }) => {
      const reply = await this.#server.api.call<Reply>(method, apiPath(["esc", "environments", ...path]), {
        query,
        body: body === undefined ? undefined : Buffer.from(body),
        // Servers differ in which of the two they read.
        headers: etag ? { etag, "if-match": etag } : {},
        isRepeatable: method === "GET" || ["open", "check"].includes(path.at(-1) ?? ""),
        rawStatuses: [400, 404, 409],
      });
      return { status: reply.status, body: reply.body.toString(), etag: reply.etag ?? "" };
    },
  };

  /** Frees the stacks of updates that were never ended. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.#updates.values()].map((update) => update.end("abandoned", {})));
    await this.#opened?.api.close();
  }

  /** While an update runs, its key has to outlast an outage as its writes do. */
  #forUpdates<T>(call: (options?: CallOptions) => Promise<T>): Promise<T> {
    const [update] = this.#updates.values();
    return update ? update.withVitalCall(call) : call();
  }

  #update(id: string): Update {
    const update = this.#updates.get(id);
    if (update) return update;
    throw new PurlinError("INVALID_REQUEST", "that update has ended");
  }
}

function apiPath(segments: readonly string[]): string {
  if (segments.some((part) => /^\.*$/.test(part)))
    throw new PurlinError("INVALID_REQUEST", "a name is empty or only dots");
  return `/api/${segments.map(encodeURIComponent).join("/")}`;
}

function nothing(): Record<string, never> {
  return {};
}

function parseEach<T>(texts: readonly string[]): T[] {
  return texts.map((text) => JSON.parse(text) as T);
}

async function* later<T>(produce: () => Promise<Iterable<T>>): AsyncIterable<T> {
  yield* await produce();
}
