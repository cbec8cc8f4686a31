// How a run changes the stack's outputs.
import {
  diffValues,
  formatPropertyPath,
  getAtPath,
  getOwn,
  type Json,
  type StepMetadata,
  tryParsePropertyPath,
  type ValueChange,
} from "@purlin/model";

export interface Output {
  readonly name: string;
  readonly kind: "added" | "changed" | "removed" | "same";
  readonly before: Json | undefined;
  readonly after: Json | undefined;
  readonly changes: readonly ValueChange[];
}

/** `step` is the end of the stack's own step. */
export function compareOutputs(step: StepMetadata | undefined): Output[] {
  const olds = step?.old?.outputs ?? {};
  const news = step?.new?.outputs ?? {};
  const byName = new Map<unknown, Map<string, ValueChange>>();
  // Two masked values look the same, so the engine names the paths that differ.
  const named = (step?.outputDiffs ?? []).map((text) => {
    const path = tryParsePropertyPath(text) ?? [text];
    const [before, after] = [olds, news].map((values) => getAtPath(values, path) as Json | undefined);
    return { path, before, after };
  });
  for (const change of [...named, ...diffValues(olds, news)]) {
    const changes = byName.get(change.path[0]) ?? new Map<string, ValueChange>();
    byName.set(change.path[0], changes.set(formatPropertyPath(change.path), change));
  }
  return Object.keys({ ...news, ...olds }).flatMap((name): Output[] => {
    const [before, after] = [getOwn(olds, name), getOwn(news, name)];
    const changes = [...(byName.get(name)?.values() ?? [])];
    if (changes.length === 0) return after === undefined ? [] : [{ name, kind: "same", before, after, changes }];
    const kind = before === undefined ? "added" : after === undefined ? "removed" : "changed";
    return [{ name, kind, before, after, changes }];
  });
}

/** What a JSON document says of the outputs that change. */
export function outputChanges(step: StepMetadata | undefined): Omit<Output, "changes">[] {
  return compareOutputs(step).flatMap(({ changes, ...output }) => (changes.length > 0 ? [output] : []));
}
