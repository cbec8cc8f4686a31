// A snapshot is a whole state. It never changes, and history refers to it.
import {
  integrityProblems,
  parseJsonBytes,
  type SecretsProvider,
  type StoredDeployment,
  toJsonBytes,
  versionOf,
} from "@purlin/model";
import { pieceOfData, readPieces } from "../database/blobs.js";
import { newId, type Queries } from "../database/database.js";
import type { SnapshotRow, StackRow } from "../database/tables.js";
import { fullName, type StackName } from "../names.js";
import { badRequest } from "../refusal.js";
import type { State } from "../shapes.js";
import { type PackedIndex, packIndex, saveIndex } from "./indexes.js";
import { pack, unpack } from "./packing.js";

/** What is known of a stack's state without reading it. */
export interface Summary {
  readonly resourceCount: number;
  /** Unix seconds. */
  readonly lastUpdate?: number | undefined;
  readonly secretsProvider?: SecretsProvider | undefined;
}

export interface Export {
  readonly version: number;
  readonly features?: readonly string[];
  readonly deployment: StoredDeployment;
}

/** A state that is compressed and verified, which is done before the lock is taken. */
export interface Packed {
  readonly data: Buffer;
  readonly problems: readonly string[];
  readonly summary: Summary;
  readonly index: PackedIndex;
}

const PROBLEMS_SHOWN = 5;

export function summaryOf(stack: StackRow): Summary {
  return JSON.parse(stack.summary) as Summary;
}

export function toExport({ deployment, hasByteStrings }: State): Export {
  return { ...versionOf(deployment, hasByteStrings), deployment };
}

export async function packState(state: State): Promise<Packed> {
  const { resources = [], secrets_providers: secretsProvider } = state.deployment;
  return {
    data: await pack(toJsonBytes(toExport(state))),
    index: await packIndex(state.deployment),
    problems: integrityProblems(state.deployment).slice(0, PROBLEMS_SHOWN),
    summary: { resourceCount: resources.length, lastUpdate: Math.floor(Date.now() / 1000), secretsProvider },
  };
}

export function refuseInvalid({ problems }: Packed): void {
  if (problems.length > 0)
    throw badRequest(`the state fails its integrity check: ${problems.join("; ")}`, "SNAPSHOT_INTEGRITY");
}

/** Unless it is forced, invalid state replaces only state that is invalid already. */
export async function admitState(queries: Queries, stack: StackRow, packed: Packed, force: boolean): Promise<void> {
  if (!force && packed.problems.length > 0 && (await isValid(queries, stack.snapshot))) refuseInvalid(packed);
}

export async function isValid({ db }: Queries, id: string): Promise<boolean> {
  const row = await db.selectFrom("snapshots").select("is_valid").where("id", "=", id).executeTakeFirstOrThrow();
  return row.is_valid === 1;
}

/** Makes a snapshot the stack's state, in the database and in `stack`. */
export async function publish(queries: Queries, stack: StackRow, packed: Packed): Promise<void> {
  const { data, problems, summary, index } = packed;
  const id = newId();
  await queries.db
    .insertInto("snapshots")
    .values({ id, stack_id: stack.id, written_as: fullName(stack), is_valid: problems.length === 0 ? 1 : 0, data })
    .execute();
  await saveIndex(queries, stack.id, id, index);
  await changeStack(queries, stack, { snapshot: id, summary: JSON.stringify(summary) });
}

export async function changeStack({ db }: Queries, stack: StackRow, changes: Partial<StackRow>): Promise<void> {
  await db.updateTable("stacks").set(changes).where("id", "=", stack.id).execute();
  Object.assign(stack, changes);
}

export async function loadSnapshot({ db }: Queries, id: string): Promise<SnapshotRow> {
  const row = await db
    .selectFrom("snapshots")
    .select(["id", "stack_id", "written_as", "is_valid", pieceOfData().as("data")])
    .where("id", "=", id)
    .executeTakeFirstOrThrow();
  return { ...row, data: Buffer.concat(await readPieces(db, "snapshots", { id }, row.data)) };
}

/** State that names the stack's own key follows the stack to its present name. */
export async function openSnapshot({ data, written_as: formerName }: SnapshotRow, stack: StackName): Promise<State> {
  const { deployment, features = [] } = parseJsonBytes(await unpack(data)) as unknown as Export;
  return { deployment: withKeyRenamed(deployment, formerName, stack), hasByteStrings: features.includes("byteString") };
}

/** An entry with a secret ID has "id" in a list, and a snapshot's JSON has no spaces. So no parsing is needed. */
export async function mayHaveSecretIds({ data }: SnapshotRow): Promise<boolean> {
  const json = await unpack(data);
  return json.includes('"id"]') || json.includes('"id",');
}

export function withKeyRenamed(deployment: StoredDeployment, formerName: string, now: StackName): StoredDeployment {
  const { type, state } = deployment.secrets_providers ?? {};
  const named = [state?.owner, state?.project, state?.stack];
  if (type !== "service" || !formerName.split("/").every((part, index) => part === named[index])) return deployment;
  return { ...deployment, secrets_providers: { type, state: { ...state, project: now.project, stack: now.name } } };
}
