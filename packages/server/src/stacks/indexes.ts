// A stack's index lets the console list and search many stacks without reading their states.
import { indexOf } from "@purlin/console";
import type { StoredDeployment } from "@purlin/model";
import type { IndexRow } from "../database/console-tables.js";
import type { Queries } from "../database/database.js";
import { pack } from "./packing.js";

export type PackedIndex = Pick<IndexRow, "refers_to" | "data">;

export async function packIndex(deployment: StoredDeployment): Promise<PackedIndex> {
  const { references, resources } = indexOf(deployment);
  return { refers_to: JSON.stringify(references), data: await pack(JSON.stringify(resources)) };
}

export async function saveIndex({ db }: Queries, stackId: string, snapshot: string, index: PackedIndex): Promise<void> {
  await db
    .insertInto("stack_indexes")
    .values({ stack_id: stackId, snapshot, ...index })
    .onConflict((clash) =>
      clash.column("stack_id").doUpdateSet((update) => ({
        snapshot,
        refers_to: update.ref("excluded.refers_to"),
        data: update.ref("excluded.data"),
      })),
    )
    .execute();
}
