import { integrityProblems, isEncrypted, type StoredDeployment, verifyIntegrity } from "@purlin/model";
import { compress, type Suffix } from "../checkpoint/compression.js";
import { type Checkpoint, type FoundCheckpoints, hashOf, revocationKey } from "../checkpoint/find.js";
import { formatCheckpoint } from "../checkpoint/format.js";
import { encryptFor, type Encryption } from "../encryption/objects.js";
import { baseKey } from "../journal/files.js";
import type { Verdict } from "../journal/records.js";
import { type JournalWriter, leaseLost } from "../journal/writer.js";
import { isSwitchedOn, type StackLocation } from "../location.js";
import { putIfAbsent } from "../stores/bulk.js";
import { type Expected, supportOf } from "../stores/store.js";
import type { Draft } from "../journal/draft.js";
import { withMarker } from "../checkpoint/marker.js";

/** Writes checkpoints for the owner of a journal. Once a successor has sealed that journal, these writes fail. */
export class Publisher {
  readonly #location: StackLocation;
  readonly #journal: JournalWriter;
  #base: Checkpoint | undefined;
  #revoked: readonly Checkpoint[];
  /** The newest first. */
  checkpoints: readonly Checkpoint[];

  /** `base` is the checkpoint that the journal starts from, if it is still there. */
  constructor(
    location: StackLocation,
    journal: JournalWriter,
    { checkpoints, revoked }: FoundCheckpoints,
    base: Checkpoint | undefined,
  ) {
    this.#location = location;
    this.#journal = journal;
    this.checkpoints = checkpoints;
    this.#revoked = revoked;
    this.#base = base;
  }

  /** Without a verdict the update goes on, and the checkpoint says so. */
  async publish(draft: Draft, verdict: Verdict | undefined, allowInvalid: boolean): Promise<void> {
    if (draft.removed) return this.#replace(draft, undefined, verdict);
    const deployment = draft.deployment();
    if (!allowInvalid) verifyIntegrity(deployment);
    const { keys } = this.#location;
    const hasByteStrings = draft.entries.some((entry) => entry.requiresByteString);
    const suffix = this.#suffix();
    const text = formatCheckpoint(
      keys.name,
      verdict ? deployment : withMarker(deployment, keys),
      draft.envelope,
      hasByteStrings,
    );
    const plain = { key: keys.checkpoint + suffix, data: await compress(text, suffix) };
    const outline = { resourceCount: deployment.resources?.length ?? 0, time: new Date().toISOString() };
    await this.#replace(
      draft,
      { ...plain, data: await encryptFor(this.#location, draft.key, plain, outline) },
      verdict,
    );
  }

  /** What the closing batch has to say of an encrypted stack. Call it once a draft that has changed is published. */
  encryptionOf(draft: Draft): Encryption | undefined {
    if (!draft.key || !draft.exists) return undefined;
    return draft.changed ? { key: draft.key, hash: this.checkpoints[0]?.hash ?? null } : draft.encryption;
  }

  async #replace(
    draft: Draft,
    next: { key: string; data: Buffer } | undefined,
    verdict: Verdict | undefined,
  ): Promise<void> {
    const { store } = this.#location;
    if (this.#base) {
      // Plaintext that has been put in the place of an encrypted checkpoint is kept too, but not as plaintext.
      const key = isEncrypted(this.#base.data) ? undefined : draft.encryption?.key;
      const backup = await encryptFor(this.#location, key, this.#base);
      const copies = [
        putIfAbsent(store, baseKey(this.#location, this.#journal.epoch), this.#base.data),
        store.put(`${this.#base.key}.bak`, backup),
      ];
      // Neither may be left running if the other fails.
      await Promise.allSettled(copies);
      await Promise.all(copies);
      this.#base = undefined;
    }
    const existing = [...this.checkpoints, ...this.#revoked];
    const expected = existing.find(({ key }) => key === next?.key)?.version ?? null;
    const write = next && (await this.#prepare(next.key, next.data, expected));
    const obsolete = existing.filter(({ key }) => key !== next?.key).reverse();
    const removals = [];
    for (const { key, version } of obsolete) removals.push(await this.#prepare(key, undefined, version));
    const hash = next ? hashOf(next.data) : null;
    const removes = obsolete.length > 0 ? obsolete.map(({ key }) => key) : undefined;
    await this.#journal.append({ kind: "commit", hash, verdict, removes, converts: draft.converts || undefined });
    const version = await write?.();
    const written = next && hash && version ? { ...next, hash, version, modified: Date.now() } : undefined;
    if (written && expected === null) await this.#withdrawIfRevoked(written);
    for (const remove of removals) await remove();
    this.checkpoints = written ? [written] : [];
    this.#revoked = [];
  }

  /** Purlin ignores a revoked checkpoint, but Pulumi would read it. */
  async #withdrawIfRevoked({ key, hash, version }: Checkpoint): Promise<void> {
    const { store } = this.#location;
    if (store.staging || !(await store.get(revocationKey(this.#location, hash)))) return;
    if ((await supportOf(store)).conditionalDeletes) await store.delete(key, version);
    throw leaseLost(this.#location);
  }

  async #prepare(key: string, data: Buffer | undefined, expected: Expected): Promise<() => Promise<string | void>> {
    const { store, keys } = this.#location;
    if (store.staging) return store.staging.stage(keys.staged, key, data, expected);
    return () => (data ? store.put(key, data, expected) : store.delete(key, expected ?? undefined));
  }

  /** A stack keeps its compression, unless a switch asks for another. */
  #suffix(): Suffix {
    const { env, keys } = this.#location;
    if (isSwitchedOn(env, "ZSTD")) return ".zst";
    if (isSwitchedOn(env, "GZIP")) return ".gz";
    const switchedOff = ["ZSTD", "GZIP"].some((name) => env[`PULUMI_DIY_BACKEND_${name}`]);
    return switchedOff ? "" : ((this.checkpoints[0]?.key.slice(keys.checkpoint.length) ?? "") as Suffix);
  }
}

export function isValid(deployment: StoredDeployment): boolean {
  return integrityProblems(deployment).length === 0;
}
