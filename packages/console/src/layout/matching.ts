/** Returns a test of whether each word of a search is in one of the texts, in any case. */
export function matcher(search = ""): (...texts: readonly (string | undefined)[]) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return (...texts) => {
    if (words.length === 0) return true;
    const text = texts.join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  };
}
