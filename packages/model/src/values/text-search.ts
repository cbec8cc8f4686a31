interface TrieNode<T> {
  /** The characters between the parent and this node. */
  label: string;
  children?: Map<number, TrieNode<T>> | undefined;
  value?: T | undefined;
}

/** The longest pattern. It bounds the work at each position of a text, which keeps a search linear. */
export const MAX_PATTERN_LENGTH = 64;

const PREFIX_LENGTH = 3;
const PREFIX_BITS = 5;
const PREFIX_MASK = (1 << (PREFIX_LENGTH * PREFIX_BITS)) - 1;

/** Finds many patterns in one pass over a text. Patterns may be added between searches. */
export class TextSearch<T> {
  readonly #root: TrieNode<T> = { label: "" };
  /** A bit for the hash of each pattern's first characters. It rules out most positions without a look at the trie. */
  readonly #prefixes = new Uint8Array((PREFIX_MASK + 1) / 8);
  #shortest = Infinity;

  /** Returns the value of a pattern, after adding the pattern with the value `create()` if it is new. */
  ensure(pattern: string, create: () => T): T {
    if (pattern === "" || pattern.length > MAX_PATTERN_LENGTH)
      throw new RangeError(`a pattern has 1 to ${MAX_PATTERN_LENGTH} characters`);
    let hash = 0;
    for (let at = 0; at < PREFIX_LENGTH; at++) hash = nextHash(hash, pattern.charCodeAt(at));
    this.#prefixes[hash >> 3] = (this.#prefixes[hash >> 3] ?? 0) | (1 << (hash & 7));
    this.#shortest = Math.min(this.#shortest, pattern.length);

    let node = this.#root;
    for (let at = 0; at < pattern.length; at += node.label.length) node = descend(node, pattern.slice(at));
    return (node.value ??= create());
  }

  /** Calls `found` for every occurrence of every pattern, in the order of their starts. */
  search(text: string, found: (value: T, start: number, end: number) => void): void {
    const prefixes = this.#prefixes;
    const triesAll = this.#shortest < PREFIX_LENGTH;
    const last = text.length - this.#shortest;
    let hash = nextHash(nextHash(0, text.charCodeAt(0)), text.charCodeAt(1));
    for (let start = 0; start <= last; start++) {
      if (!triesAll) {
        hash = nextHash(hash, text.charCodeAt(start + 2));
        if (((prefixes[hash >> 3] ?? 0) & (1 << (hash & 7))) === 0) continue;
      }
      let end = start;
      let node = this.#root.children?.get(text.charCodeAt(end));
      while (node && text.startsWith(node.label, end)) {
        end += node.label.length;
        if (node.value !== undefined) found(node.value, start, end);
        node = node.children?.get(text.charCodeAt(end));
      }
    }
  }
}

function nextHash(hash: number, code: number): number {
  return ((hash << PREFIX_BITS) ^ code) & PREFIX_MASK;
}

/** Returns the child whose label `rest` starts with. It adds a child, or splits one, if there is none. */
function descend<T>(parent: TrieNode<T>, rest: string): TrieNode<T> {
  const children = (parent.children ??= new Map<number, TrieNode<T>>());
  const child = children.get(rest.charCodeAt(0));
  if (child && rest.startsWith(child.label)) return child;
  const added: TrieNode<T> = { label: rest, children: undefined, value: undefined };
  if (child) {
    let shared = 1;
    while (rest[shared] === child.label[shared]) shared++;
    added.label = rest.slice(0, shared);
    child.label = child.label.slice(shared);
    added.children = new Map([[child.label.charCodeAt(0), child]]);
  }
  children.set(rest.charCodeAt(0), added);
  return added;
}
