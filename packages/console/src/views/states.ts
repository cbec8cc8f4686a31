import type { StoredDeployment } from "@purlin/model";
import type { StateHandle } from "./source.js";

const MOST_KEPT = 6;
const KEPT_MS = 30_000;

/** Keeps the last few states for a moment, since one page asks for several views of the same one. */
export class States {
  readonly #kept = new Map<string, Promise<StoredDeployment>>();

  read(handle: StateHandle): Promise<StoredDeployment> {
    const { key } = handle;
    if (key === undefined) return handle.read();
    const kept = this.#kept.get(key);
    if (kept) return kept;
    const state = handle.read();
    const forget = (): boolean => this.#kept.delete(key);
    this.#kept.set(key, state);
    state.catch(forget);
    setTimeout(forget, KEPT_MS).unref();
    const [oldest = ""] = this.#kept.keys();
    if (this.#kept.size > MOST_KEPT) this.#kept.delete(oldest);
    return state;
  }
}
