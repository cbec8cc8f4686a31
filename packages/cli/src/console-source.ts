// A self-managed backend, as the console's views read it. It takes no lock, and decrypts no secret.
import type { Stack, Workspace } from "@purlin/automation";
import {
  indexOf,
  type LocalSource,
  type RecordedUpdate,
  resolveReferences,
  type StackFacts,
  type StackIndex,
  type StateHandle,
} from "@purlin/console";
import { isJsonObject, isList, isPurlinError, type Json, type JsonObject } from "@purlin/model";
import type { StackInfo, UpdateRecord } from "@purlin/protocol/purlin/v1/backend";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import pLimit from "p-limit";
import type { Session } from "./command.js";

interface Listed {
  readonly stack: Stack;
  readonly info: StackInfo;
}

interface Summary {
  /** What the backend said of the stack when this was read. */
  readonly stamp: string;
  readonly facts: StackFacts;
  readonly index: StackIndex | undefined;
}

const UPDATES_SHOWN = 8;
const READS_AT_ONCE = 8;
/** Listing reads every state, so the views of one page share a listing. */
const LISTING_MS = 2000;

/** A store in the layout without projects gets `-` for each. */
export function pageName({ organization, project, stack }: StackName): string {
  return `${organization}/${project || "-"}/${stack}`;
}

export function backendSource(
  automation: Session["automation"],
  workspace: Workspace,
  backend: Stack["backend"],
): LocalSource & { list(): Promise<Listed[]> } {
  const { client } = backend;
  const limit = pLimit(READS_AT_ONCE);
  const summaries = new Map<string, Summary>();
  let listing: Promise<Listed[]> | undefined;

  function list(): Promise<Listed[]> {
    return (listing ??= client
      .listStacks({})
      .then(({ stacks }) =>
        stacks.flatMap((info) => (info.name ? { stack: { workspace, backend, name: info.name }, info } : [])),
      )
      .finally(() => setTimeout(() => (listing = undefined), LISTING_MS).unref()));
  }
  function state({ name }: Stack, version: number, stamp?: string): StateHandle {
    return {
      key: stamp && `${pageName(name)} ${version} ${stamp}`,
      read: async () => (await automation.exportState({ workspace, backend, name }, { version })).deployment,
    };
  }
  async function history({ name }: Stack, skip: number, count: number): Promise<UpdateRecord[]> {
    const records = [];
    for await (const record of client.listHistory({ name, skip, limit: count })) records.push(record);
    return records;
  }
  async function updates(stack: Stack, skip: number, count: number): Promise<RecordedUpdate[]> {
    const records = await history(stack, skip, count + 1);
    const left = (record: UpdateRecord): StateHandle =>
      state(stack, record.version, `${record.startTime} ${record.endTime}`);
    return records.slice(0, count).map((record, at) => {
      const earlier = records[at + 1];
      const before = earlier
        ? left(earlier)
        : record.version === 1
          ? { key: "empty", read: () => Promise.resolve({}) }
          : undefined;
      return { ...describe(record), before, after: left(record) };
    });
  }
  async function factsOf({ stack, info }: Listed): Promise<StackFacts> {
    const recent = (await history(stack, 0, UPDATES_SHOWN)).map((record) => describe(record).facts);
    const { resourceCount, tags, updateInProgress: isRunning } = info;
    return { name: pageName(stack.name), role: "view", resourceCount, tags, isRunning, updates: recent };
  }
  async function summaryOf(listed: Listed): Promise<Summary> {
    const name = pageName(listed.stack.name);
    // An update that fails may leave the state as it was, so history is always read again.
    const facts = await factsOf(listed);
    const stamp = JSON.stringify([listed.info, facts.updates[0]]);
    const known = summaries.get(name);
    const index =
      known?.stamp === stamp
        ? known.index
        : await state(listed.stack, 0)
            .read()
            .then(indexOf, () => undefined);
    summaries.set(name, { stamp, facts, index });
    return { stamp, facts, index };
  }
  const all = async (): Promise<Summary[]> => Promise.all((await list()).map((listed) => limit(summaryOf, listed)));

  return {
    list,
    session: () =>
      Promise.resolve({ user: backend.info.user, isAdmin: false, organizations: [], backend: backend.info.url }),
    stacks: async () =>
      (await all()).map(({ facts, index }) => ({
        ...facts,
        references: resolveReferences(index?.references ?? [], facts.name),
      })),
    async *indexes() {
      for (const { facts, index } of await all()) yield { stack: facts.name, index: index?.resources };
    },
    async stack(text) {
      const [organization = "", project = "", short = ""] = text.split("/");
      const name = { organization, project: project === "-" ? "" : project, stack: short };
      const info = await client.getStack(name).catch((error: unknown) => {
        if (!isPurlinError(error, "STACK_NOT_FOUND") && !isPurlinError(error, "INVALID_STACK_NAME")) throw error;
      });
      if (!info) return undefined;
      const stack = { workspace, backend, name };
      return {
        facts: () => factsOf({ stack, info }),
        current: () => Promise.resolve(state(stack, 0)),
        updates: async ({ skip, limit: count, previews }) => (previews ? [] : updates(stack, skip, count)),
        async update(id) {
          const [latest] = await history(stack, 0, 1);
          const skip = /^\d{1,9}$/.test(id) && latest ? latest.version - Number(id) : -1;
          return skip < 0 ? undefined : (await updates(stack, skip, 1)).find(({ facts }) => facts.id === id);
        },
      };
    },
  };
}

function describe(record: UpdateRecord): Omit<RecordedUpdate, "before" | "after"> {
  const { version, kind, message, environment, result, resourceChanges: counts, startTime, endTime } = record;
  const config = Object.entries(JSON.parse(record.configJson || "{}") as JsonObject);
  return {
    facts: {
      id: String(version),
      kind,
      message,
      counts,
      result: result === "succeeded" ? result : "failed",
      started: startTime * 1000,
      ended: endTime * 1000,
      author: environment["git.author"] ?? "",
    },
    config: config.map(([key, value]) => ({
      key,
      text: hasSecret(value) ? undefined : typeof value === "string" ? value : JSON.stringify(value),
    })),
    origin: environment,
  };
}

function hasSecret(value: Json | undefined): boolean {
  if (isList(value)) return value.some(hasSecret);
  return isJsonObject(value) && (Object.hasOwn(value, "secure") || Object.values(value).some(hasSecret));
}
