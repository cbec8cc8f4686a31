import type { NetworkSettings } from "@purlin/http";

export interface ObjectInfo {
  readonly key: string;
  /** Milliseconds, by the store's own clock. */
  readonly modified: number;
}

export interface StoredObject extends ObjectInfo {
  readonly data: Buffer;
  /** Changes with every write. */
  readonly version: string;
}

/** The version that an object must have. Null means that it must not exist. */
export type Expected = string | null;

/** A write found another version than the one that it expected, and changed nothing. */
export class Conflict extends Error {
  constructor(key: string) {
    super(`${key} was changed by someone else`);
  }
}

/** Which conditions a store itself checks. Only those can stop a writer that was paused just before its request. */
export interface Support {
  readonly conditionalWrites: boolean;
  readonly conditionalDeletes: boolean;
  /** What else `doctor` should say. */
  readonly notes: readonly string[];
}

export const FULL_SUPPORT: Support = { conditionalWrites: true, conditionalDeletes: true, notes: [] };

export async function supportOf(store: Store): Promise<Support> {
  return (await store.support?.()) ?? FULL_SUPPORT;
}

/** A place for objects. A write is atomic, and durable once it returns. */
export interface Store {
  get(key: string): Promise<StoredObject | undefined>;
  /** Everything whose key starts with `prefix`, at any depth. */
  list(prefix: string): Promise<ObjectInfo[]>;
  /** Gives the new version. */
  put(key: string, data: Buffer, expected?: Expected): Promise<string>;
  /** An object that is absent counts as deleted. */
  delete(key: string, expected?: string): Promise<void>;
  /** Only for a store whose `expected` version cannot stop a writer that is paused. */
  readonly staging?: Staging;
  /** Updates the time of an object without any chance of creating it. Gives false if it is gone. */
  touch?(key: string): Promise<boolean>;
  /** While `work` runs, a call that fails is tried again for as long as `wait` says, unless it was denied. */
  throughOutages?<T>(wait: OutageWait, work: () => Promise<T>): Promise<T>;
  /** Absent where every store of the kind has full support. It may have to write in order to find out. */
  support?(): Promise<Support>;
  /** Only for a store that is reached over HTTP. */
  readonly network?: NetworkSettings;
  close?(): Promise<void>;
}

export interface OutageWait {
  /** For each call. */
  readonly ms: number;
  readonly onWait: (failure: Error) => void;
}

export interface Staging {
  /** Gets a write, or without data a deletion, ready in `folder`. Gives the function that carries it out. */
  stage(folder: string, key: string, data: Buffer | undefined, expected: Expected): Promise<() => Promise<string>>;
  /** Makes all that is staged in `folder` fail with a conflict. */
  revoke(folder: string): Promise<void>;
}
