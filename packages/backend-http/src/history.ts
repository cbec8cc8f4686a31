import { stringifyExactJson } from "@purlin/model";
import type { ListHistoryRequest, UpdateRecord } from "@purlin/protocol/purlin/v1/backend";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import { type ApiConfig, fromApiConfig } from "./config.js";
import type { Server } from "./server.js";

type ApiUpdate = Partial<Omit<UpdateRecord, "configJson">> & { readonly config?: ApiConfig | null };

const PAGE_SIZE = 100;

/** Newest first. An update that is still running is among them, with the result `in-progress`. */
export async function* listHistory(
  server: Server,
  name: StackName,
  { skip, limit }: Omit<ListHistoryRequest, "name">,
): AsyncIterable<Partial<UpdateRecord>> {
  const pageSize = Math.min(limit || PAGE_SIZE, PAGE_SIZE);
  let wanted = limit || Infinity;
  let oldest = Infinity;
  for (let page = Math.floor(skip / pageSize) + 1, from = skip % pageSize; wanted > 0; page++, from = 0) {
    const { updates } = await server.onStack<{ updates?: ApiUpdate[] }>("GET", name, "/updates", {
      query: { page, pageSize },
    });
    for (const { config, environment, resourceChanges, ...update } of updates?.slice(from) ?? []) {
      // An update that starts meanwhile pushes others on to the next page.
      if ((update.version ?? 0) >= oldest || wanted-- <= 0) continue;
      oldest = update.version ?? Infinity;
      yield {
        ...update,
        environment: environment ?? {},
        resourceChanges: resourceChanges ?? {},
        configJson: stringifyExactJson(fromApiConfig(config ?? {})),
      };
    }
    if (updates?.length !== pageSize) return;
  }
}
