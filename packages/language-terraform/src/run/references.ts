// The values that an expression sees under names such as `var`, `aws_vpc` and `path`.
import type { Value } from "@purlin/hcl";
import { getOwn } from "@purlin/model";
import type { ModuleNode } from "../config/tree.js";
import { refuse } from "../errors.js";
import { type Scope, withVariables } from "../expressions/scope.js";
import type { Session } from "./session.js";

/** Returns the scope that has no declarations in it. */
export function baseScope({ options, context }: Session, { definition }: ModuleNode): Scope {
  const { config, project, configuration, isPreview } = options;
  const workspace = new Map([["workspace", getOwn(config, `${project}:terraformWorkspace`) ?? "default"]]);
  const path = new Map(Object.entries({ module: definition.module.folder, root: ".", cwd: configuration.directory }));
  const variables = new Map<string, Value>(Object.entries({ path, terraform: workspace, tofu: workspace }));
  return {
    variable: (name) => variables.get(name),
    context,
    isPreview,
    callProvider: ({ range }) => refuse(range, "a provider's function cannot be called here"),
  };
}

/** Adds values by keys such as `var.name` and `data.type.name`. */
export function withReferences(scope: Scope, values: Iterable<readonly [string, Value]>): Scope {
  const roots = new Map<string, Value>();
  for (const [key, value] of values) {
    const names = key.split(".");
    let holder = roots;
    for (const name of names.slice(0, -1)) {
      if (!holder.has(name)) holder.set(name, new Map());
      holder = holder.get(name) as Map<string, Value>;
    }
    holder.set(names.at(-1) ?? "", value);
  }
  return withVariables(scope, roots);
}
