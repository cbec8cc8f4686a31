import {
  changedKeys,
  type DiffKind,
  formatPropertyPath,
  getOwn,
  isList,
  isPropertyMap,
  mapValues,
  parsePropertyPath,
  pathContains,
  type PropertyDiff,
  type PropertyMap,
  type PropertyPath,
  type PropertyValue,
  setOwn,
  tryParsePropertyPath,
  valuesEqual,
} from "@purlin/model";

export interface Diff {
  readonly changed: boolean;
  readonly changedKeys: readonly string[];
  readonly replaceKeys: readonly string[];
  /** By property path. */
  readonly detailed?: Readonly<Record<string, PropertyDiff>> | undefined;
  readonly deleteBeforeReplace?: boolean;
}

/** A provider may leave `changed` open, for the engine to settle. */
export type ProviderDiff = Omit<Diff, "changed"> & { readonly changed: boolean | undefined };

export const NO_OPINION: ProviderDiff = { changed: undefined, changedKeys: [], replaceKeys: [] };
export const NO_CHANGE: Diff = { changed: false, changedKeys: [], replaceKeys: [] };

export function settleDiff(diff: ProviderDiff, olds: PropertyMap = {}, news: PropertyMap = {}): Diff {
  if (diff.changed !== undefined) return { ...diff, changed: diff.changed };
  const keys = changedKeys(olds, news);
  return { ...diff, changed: keys.length > 0, changedKeys: keys, detailed: diffByPath(olds, news) };
}

/** The paths that force a replacement. */
export function replacingPaths(diff: Diff): string[] {
  if (!diff.changed) return [];
  const detailed = Object.entries(diff.detailed ?? {}).filter(([, { diffKind }]) => diffKind.endsWith("-replace"));
  return detailed.length > 0 ? detailed.map(([path]) => path) : [...diff.replaceKeys];
}

export function applyReplaceOnChanges(diff: Diff, patterns: readonly string[] = []): Diff {
  if (!diff.changed || patterns.length === 0) return diff;
  const parsed = patterns.map(parsePropertyPath);
  const matches = (text: string): boolean =>
    parsed.some((pattern) => pathContains(pattern, tryParsePropertyPath(text) ?? [text]));
  const promote = (entry: PropertyDiff, path: string): PropertyDiff =>
    matches(path) ? { ...entry, diffKind: `${plainKind(entry.diffKind)}-replace` } : entry;
  return {
    ...diff,
    replaceKeys: [...new Set([...diff.replaceKeys, ...diff.changedKeys.filter(matches)])],
    detailed: diff.detailed && mapValues(diff.detailed, promote),
  };
}

/** Turns "what would bring the object back" into "what happened to the object". */
export function invertDiff(diff: Diff): Diff {
  const opposite = { add: "delete", delete: "add", update: "update" } as const;
  const invert = (entry: PropertyDiff): PropertyDiff => ({ ...entry, diffKind: opposite[plainKind(entry.diffKind)] });
  return { ...diff, replaceKeys: [], detailed: diff.detailed && mapValues(diff.detailed, invert) };
}

function plainKind(kind: DiffKind): "add" | "delete" | "update" {
  return kind.replace("-replace", "") as "add" | "delete" | "update";
}

function diffByPath(olds: PropertyMap, news: PropertyMap): Record<string, PropertyDiff> {
  const result: Record<string, PropertyDiff> = {};
  const visit = (path: PropertyPath, a: PropertyValue = null, b: PropertyValue = null): void => {
    if (isPropertyMap(a) && isPropertyMap(b)) {
      for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
        visit([...path, key], getOwn(a, key), getOwn(b, key));
      }
    } else if (isList(a) && isList(b)) {
      for (let index = 0; index < Math.max(a.length, b.length); index++) visit([...path, index], a[index], b[index]);
    } else if (!valuesEqual(a, b)) {
      const diffKind = a === null ? "add" : b === null ? "delete" : "update";
      setOwn(result, formatPropertyPath(path), { diffKind, inputDiff: true });
    }
  };
  visit([], olds, news);
  return result;
}
