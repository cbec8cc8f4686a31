import type { Expression as Syntax, Range } from "@purlin/hcl";
import type { Expression } from "../model/expression.js";
import type { Packages } from "./packages.js";
import type { Reporter } from "./reporter.js";

export type Bind = (node: Syntax, scope: Scope) => Expression;

/** The names that an expression can refer to, and the services that binding it needs. */
export class Scope {
  constructor(
    readonly reporter: Reporter,
    readonly packages: Packages,
    readonly bindExpression: Bind,
    readonly names = new Map<string, Expression>(),
    readonly outer?: Scope,
    /** Whether this is inside `try` or `can`, where a missing key has to fail at run time. */
    readonly isChecked = false,
    /** Whether collections with outputs inside stay plain where they can, since a `range` may depend on their size. */
    readonly keepsPlain = false,
  ) {}

  bind(node: Syntax): Expression {
    return this.bindExpression(node, this);
  }

  with(names: Iterable<readonly [string, Expression]>, isChecked = this.isChecked): Scope {
    return new Scope(
      this.reporter,
      this.packages,
      this.bindExpression,
      new Map(names),
      this,
      isChecked,
      this.keepsPlain,
    );
  }

  keepingPlain(keepsPlain = true): Scope {
    return new Scope(this.reporter, this.packages, this.bindExpression, new Map(), this, this.isChecked, keepsPlain);
  }

  lookUp(name: string, range: Range): Expression {
    const found = this.#find(name);
    return found ? { ...found, range } : this.reporter.unknown(range, `"${name}" is not defined`, name, this.#all());
  }

  #find(name: string): Expression | undefined {
    return this.names.get(name) ?? (this.outer && this.outer.#find(name));
  }

  *#all(): Iterable<string> {
    yield* this.names.keys();
    if (this.outer) yield* this.outer.#all();
  }
}
