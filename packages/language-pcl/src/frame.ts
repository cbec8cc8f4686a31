import type { Variable } from "@purlin/pcl";
import type { Session } from "./session.js";
import type { ResourceHandle, Value } from "./values.js";

/** The variables in scope for an expression, and the stack or component that it belongs to. */
export class Frame {
  readonly #values = new Map<Variable, Value>();

  constructor(
    readonly session: Session,
    readonly owner: ResourceHandle,
    /** The prefix of the names of the resources that are declared in it. */
    readonly prefix: string,
    readonly outer?: Frame,
  ) {}

  get(variable: Variable): Value {
    return this.#values.has(variable) ? (this.#values.get(variable) ?? null) : (this.outer?.get(variable) ?? null);
  }

  set(variable: Variable | undefined, value: Value): this {
    if (variable) this.#values.set(variable, value);
    return this;
  }

  inner(): Frame {
    return new Frame(this.session, this.owner, this.prefix, this);
  }
}
