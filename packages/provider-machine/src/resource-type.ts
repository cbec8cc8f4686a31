import type { JsonObject } from "@purlin/model";
import type { ComponentContext } from "@purlin/plugin-kit";

export interface Property {
  readonly type: "string" | "integer" | "array" | "object";
  readonly description: string;
  readonly required?: boolean;
  readonly default?: string | number;
  /** A change needs a new object. */
  readonly replaces?: boolean;
  readonly secret?: boolean;
  /** Returns the problem with a value that has the right type, if there is one. */
  readonly validate?: (value: never) => string | undefined;
}

export interface Machine extends Pick<ComponentContext, "cwd" | "env"> {
  /** Aborts when the deployment is cancelled. */
  readonly signal: AbortSignal;
}

/** A kind of object. Its state is its inputs, and its outputs beside them. Values here are known and in plain. */
export interface ResourceType<State = JsonObject> {
  readonly description: string;
  readonly inputs: Readonly<Record<string, Property>>;
  readonly outputs: Readonly<Record<string, Property>>;
  create(inputs: State, machine: Machine): Promise<{ id: string; state: State }>;
  /** Returns undefined when the object is gone. An import has no old state. */
  read(id: string, old: State | undefined, machine: Machine): Promise<State | undefined>;
  update?(id: string, old: State, inputs: State, machine: Machine): Promise<State>;
  delete(id: string, old: State, machine: Machine): Promise<void>;
}
