// SDKs do not say which resource an output comes from, or which output of another stack an input does. So a change is
// traced by its old value: if an input loses the text that an output has lost, it is taken to come from that output.
import { type PropertyValue, someValue } from "@purlin/model";

export interface ValueChange {
  readonly before: PropertyValue;
  readonly after: PropertyValue;
}

/** A shorter text would turn up inside any other by chance. */
const SHORTEST_INSIDE = 4;

/** Returns the function that finds the source of a change. Of several that fit, it gives the first. */
export function indexSources<Source extends ValueChange>(
  sources: readonly Source[],
): (change: ValueChange) => Source | undefined {
  const byText = new Map<string, Source>();
  for (const source of sources) for (const text of lostTexts(source)) if (!byText.has(text)) byText.set(text, source);
  return (change) => {
    const lost = lostTexts(change);
    const whole = lost.find((text) => byText.has(text));
    if (whole !== undefined) return byText.get(whole);
    for (const [part, source] of byText)
      if (part.length >= SHORTEST_INSIDE && lost.some((text) => text.includes(part))) return source;
    return undefined;
  };
}

function lostTexts({ before, after }: ValueChange): string[] {
  const kept = textsIn(after);
  return [...textsIn(before)].filter((text) => !kept.has(text));
}

function textsIn(value: PropertyValue): Set<string> {
  const texts = new Set<string>();
  someValue(value, (part) => {
    if ((typeof part === "string" && part !== "") || typeof part === "number") texts.add(String(part));
    return false;
  });
  return texts;
}
