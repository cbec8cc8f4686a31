// What a compilation has read from the disk, and whether that is still the same. Content decides, so a fresh install
// of the same packages is no change.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Fingerprint, type Inputs, isOwnSource } from "./settings.js";

/**
 * What the compiler has asked about a path: a file's content, whether it is a file or a folder, all the entries of a
 * folder, only those that can hold source, or where its links lead.
 */
export type Access = "read" | "kind" | "list" | "sources" | "real";

export type Kind = "file" | "folder" | "";

export interface Observation<Value> {
  /** Undefined for what is absent or unreadable. */
  readonly value: Value | undefined;
  readonly fingerprint: Fingerprint;
}

export const SOURCE_NAME: RegExp = /\.[cm]?[jt]sx?$/;

/** A file system's clock can be this coarse, so a second change within this time may leave a file's times as they are. */
const CLOCK_STEP_MS = 2000;

const ABSENT = { value: undefined, fingerprint: [""] } as const;

export function observeFile(path: string): Observation<Buffer> {
  try {
    const stamp = stampOf(path);
    const value = readFileSync(path);
    return { value, fingerprint: stamp ? [digest(value), stamp] : [digest(value)] };
  } catch {
    return ABSENT;
  }
}

export function observeKind(path: string): Observation<Kind> {
  const value = kindOf(path);
  return { value, fingerprint: [value] };
}

export function observeList(path: string): Observation<Map<string, Kind>> {
  try {
    let stamp = stampOf(path);
    const value = new Map<string, Kind>();
    for (const entry of readdirSync(path, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const kind = entry.isFile() ? "file" : entry.isDirectory() ? "folder" : undefined;
      // The target of a link can come and go without a change to the folder's times.
      if (!kind) stamp = undefined;
      value.set(entry.name, kind ?? kindOf(join(path, entry.name)));
    }
    const content = digest(JSON.stringify([...value]));
    return { value, fingerprint: stamp ? [content, stamp] : [content] };
  } catch {
    return ABSENT;
  }
}

export function observeSources(path: string): Observation<[string, Kind][]> {
  const entries = [...(observeList(path).value ?? [])];
  const value = entries.filter(([name, kind]) => kind === "folder" || SOURCE_NAME.test(name));
  return { value, fingerprint: [digest(JSON.stringify(value))] };
}

export function observeRealPath(path: string): Observation<string> {
  try {
    const value = realpathSync.native(path);
    return { value, fingerprint: [value] };
  } catch {
    return ABSENT;
  }
}

const OBSERVERS: Readonly<Record<Access, (path: string) => Observation<unknown>>> = {
  read: observeFile,
  kind: observeKind,
  list: observeList,
  sources: observeSources,
  real: observeRealPath,
};

export function inputKey(access: Access, path: string): string {
  return `${access}:${path}`;
}

/** Returns undefined if an input has changed. If only stamps have, it returns a copy that has the new ones. */
export function revalidate(inputs: Inputs): Inputs | undefined {
  const renewed: Record<string, Fingerprint> = {};
  for (const [key, [content, stamp]] of Object.entries(inputs)) {
    const colon = key.indexOf(":");
    const path = key.slice(colon + 1);
    if (stamp && stamp === stampOf(path)) continue;
    const { fingerprint } = OBSERVERS[key.slice(0, colon) as Access](path);
    if (fingerprint[0] !== content) return undefined;
    if (fingerprint[1] !== stamp) renewed[key] = fingerprint;
  }
  return Object.keys(renewed).length > 0 ? { ...inputs, ...renewed } : inputs;
}

export function digest(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("base64url");
}

/** Installed packages are many and large. While a file's identity, size and times stay the same, it is not read again. */
function stampOf(path: string): string | undefined {
  try {
    const stats = isOwnSource(path) ? undefined : statSync(path, { throwIfNoEntry: false });
    if (!stats || Date.now() - stats.ctimeMs < CLOCK_STEP_MS) return undefined;
    return `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
  } catch {
    return undefined;
  }
}

function kindOf(path: string): Kind {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? "file" : stats?.isDirectory() ? "folder" : "";
  } catch {
    return "";
  }
}
