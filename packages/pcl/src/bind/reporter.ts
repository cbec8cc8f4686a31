import { type Block, type Diagnostic, didYouMean, type Range } from "@purlin/hcl";
import { invalid } from "../build.js";
import type { Expression } from "../model/expression.js";

const MAX_DIAGNOSTICS = 200;

export class Reporter {
  readonly diagnostics: Diagnostic[] = [];
  readonly #seen = new Set<string>();

  /** If not strict, a missing required input is only a warning. */
  constructor(readonly isStrict: boolean) {}

  add(diagnostic: Diagnostic): void {
    const { range, message } = diagnostic;
    const key = `${range.file.name} ${range.start} ${message}`;
    if (this.#seen.has(key) || this.diagnostics.length > MAX_DIAGNOSTICS) return;
    this.#seen.add(key);
    const last = { severity: "error", message: `there are over ${MAX_DIAGNOSTICS} problems`, range } as const;
    this.diagnostics.push(this.diagnostics.length < MAX_DIAGNOSTICS ? diagnostic : last);
  }

  /** Reports an error, and returns a placeholder expression with which binding can go on. */
  error(range: Range, message: string, hint?: string): Expression {
    this.add({ severity: "error", message, hint, range });
    return invalid(range);
  }

  unknown(range: Range, message: string, name: string, names: Iterable<string>): Expression {
    return this.error(range, message, this.diagnostics.length < MAX_DIAGNOSTICS ? didYouMean(name, names) : undefined);
  }

  /**
   * Reports the attributes and nested blocks that a block does not allow. Without `attributes`, any attribute is
   * allowed.
   */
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
