import { type Block, type Diagnostic, didYouMean, type Range } from "@purlin/hcl";
import { invalid } from "../build.js";
import type { Expression } from "../model/expression.js";

const MOST_DIAGNOSTICS = 200;

export class Reporter {
  readonly diagnostics: Diagnostic[] = [];
  readonly #seen = new Set<string>();

  /** Unless it is strict, a required input may be missing. */
  constructor(readonly isStrict: boolean) {}

  add(diagnostic: Diagnostic): void {
    const { range, message } = diagnostic;
    const key = `${range.file.name} ${range.start} ${message}`;
    if (this.#seen.has(key) || this.diagnostics.length > MOST_DIAGNOSTICS) return;
    this.#seen.add(key);
    const last = { severity: "error", message: `there are over ${MOST_DIAGNOSTICS} problems`, range } as const;
    this.diagnostics.push(this.diagnostics.length < MOST_DIAGNOSTICS ? diagnostic : last);
  }

  /** Gives what can stand in the place of the mistake. */
  error(range: Range, message: string, hint?: string): Expression {
    this.add({ severity: "error", message, hint, range });
    return invalid(range);
  }

  unknown(range: Range, message: string, name: string, names: Iterable<string>): Expression {
    return this.error(range, message, this.diagnostics.length < MOST_DIAGNOSTICS ? didYouMean(name, names) : undefined);
  }

  /** Refuses what a block does not take. Without `attributes` it takes any. */
  checkItems(block: Block, attributes: readonly string[] | undefined, blocks: readonly string[] = []): void {
    const seen = new Set<string>();
    for (const item of block.body.items) {
      if (item.kind === "attribute") {
        if (attributes && !attributes.includes(item.name))
          this.unknown(item.nameRange, `"${block.type}" takes no "${item.name}"`, item.name, attributes);
      } else if (!blocks.includes(item.type))
        this.unknown(item.typeRange, `"${block.type}" takes no block "${item.type}"`, item.type, blocks);
      else if (seen.has(item.type)) this.error(item.typeRange, `there is a block "${item.type}" already`);
      else seen.add(item.type);
    }
  }
}
