import { getOwn, type StoredDeployment } from "@purlin/model";
import type { Comparison, Page, ResourceHistory, StackViews, UpdateFacts, Views } from "../api.js";
import { compare, compareResource } from "./comparison.js";
import { PAGE_SIZE, skipOf } from "./paging.js";
import { detailsOf, outlineOf, overviewOf } from "./resources.js";
import {
  type Query,
  type RecordedUpdate,
  type Source,
  type StackSource,
  type StateHandle,
  ViewError,
} from "./source.js";
import { search } from "./stack-index.js";
import { States } from "./states.js";
import { describeUpdate, listMessages, listSteps } from "./update.js";

type Builders<Answers> = { readonly [Name in keyof Answers]: () => Promise<Answers[Name]> };

/** A page of a resource's history ends once it has read states with this many resources. */
const HISTORY_BUDGET = 10_000;

/** Builds every view, for a server and for `purlin console` alike. */
export class Viewer {
  readonly #states = new States();

  view(source: Source, name: string, query: Query): Promise<unknown> {
    return build<Views>(name, {
      session: () => source.session(),
      stacks: () => source.stacks(),
      search: () => search(source, query),
    });
  }

  stackView(stack: StackSource, name: string, query: Query): Promise<unknown> {
    const current = async (): Promise<StoredDeployment> => this.#states.read(await stack.current());
    return build<StackViews>(name, {
      facts: () => stack.facts(),
      overview: async () => overviewOf(await current()),
      outline: async () => outlineOf(await current()),
      resource: async () => detailsOf(await current(), query.urn),
      "resource-history": () => this.#resourceHistory(stack, query),
      updates: () => listUpdates(stack, query),
      update: async () => describeUpdate(await findUpdate(stack, query.update)),
      steps: async () => listSteps(stack, this.#states, await findUpdate(stack, query.update), query),
      messages: async () => listMessages(await findUpdate(stack, query.update), query),
      changes: () => this.#changes(stack, query),
    });
  }

  /** Compares the states around `update`, or those after the versions `from` and `to`. */
  async #changes(stack: StackSource, query: Query): Promise<Comparison> {
    const last = await findUpdate(stack, query.update ?? query.to);
    const before = query.update === undefined ? (await findUpdate(stack, query.from)).after : last.before;
    if (!before || !last.after) throw new ViewError(404, "Not Found: the history does not have both states");
    return compare(...(await this.#readBoth(before, last.after)), query);
  }

  async #resourceHistory(stack: StackSource, query: Query): Promise<ResourceHistory> {
    const skip = skipOf(query);
    const updates = await stack.updates({ skip, limit: PAGE_SIZE + 1 });
    const items: ResourceHistory["items"][number][] = [];
    let [seen, cost] = [0, 0];
    for (const { facts, before, after } of updates.slice(0, PAGE_SIZE)) {
      if (cost >= HISTORY_BUDGET) break;
      seen++;
      if (!before || !after || (before.key !== undefined && before.key === after.key)) continue;
      const states = await this.#readBoth(before, after);
      const changes = compareResource(...states, query.urn ?? "");
      if (changes.length > 0) items.push({ update: facts, changes });
      cost += states[0].resources?.length ?? 0;
    }
    return { items, reached: updates[seen - 1]?.facts.id, next: seen < updates.length ? skip + seen : undefined };
  }

  #readBoth(before: StateHandle, after: StateHandle): Promise<[StoredDeployment, StoredDeployment]> {
    return Promise.all([this.#states.read(before), this.#states.read(after)]);
  }
}

async function build<Answers>(name: string, builders: Builders<Answers>): Promise<unknown> {
  const builder = getOwn<() => Promise<unknown>>(builders, name);
  if (!builder) throw new ViewError(404, "Not Found: there is no such view");
  return builder();
}

async function listUpdates(stack: StackSource, query: Query): Promise<Page<UpdateFacts>> {
  const skip = skipOf(query);
  const updates = await stack.updates({ skip, limit: PAGE_SIZE + 1, previews: query.only === "previews" });
  return {
    items: updates.slice(0, PAGE_SIZE).map(({ facts }) => facts),
    next: updates.length > PAGE_SIZE ? skip + PAGE_SIZE : undefined,
  };
}

async function findUpdate(stack: StackSource, id = ""): Promise<RecordedUpdate> {
  const update = await stack.update(id);
  if (!update) throw new ViewError(404, "Not Found: the stack has no such update");
  return update;
}
