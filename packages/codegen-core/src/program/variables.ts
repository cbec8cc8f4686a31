import type { Program, Variable } from "@purlin/pcl";
import { Names } from "../names.js";
import { configKey } from "./patterns.js";

/** Assigns names to the variables of one generated file. A parameter never shadows another name. */
export class VariableNames {
  readonly #file: Names;
  readonly #parameters = new Set<string>();
  readonly #code = new Map<Variable, string>();

  constructor(
    reserved: Iterable<string>,
    readonly toIdentifier: (name: string) => string,
  ) {
    this.#file = new Names(reserved);
  }

  /** Reserves a name for the whole file. If it is taken, `suffix` is appended. */
  claim(name: string, suffix = "Value"): string {
    const plain = this.toIdentifier(name);
    return this.#file.claim(
      [plain, this.toIdentifier(`${name}${suffix}`)].filter((each) => !this.#parameters.has(each)),
    );
  }

  declare(variable: Variable): string {
    const suffix = variable.kind === "resource" || variable.kind === "component" ? "Resource" : "Value";
    return this.alias(variable, this.claim(variable.name, suffix));
  }

  /** Makes later references to `variable` print as `code`. */
  alias(variable: Variable, code: string): string {
    this.#code.set(variable, code);
    return code;
  }

  of(variable: Variable): string {
    return this.#code.get(variable) ?? "";
  }

  /** Calls `work` with a unique name for each parameter, and frees the names afterwards. `work` may `alias` them. */
  withParameters<T>(parameters: readonly (Variable | string)[], work: (...names: string[]) => T): T {
    const variables = parameters.filter((each) => typeof each !== "string");
    const before = variables.map((variable) => [variable, this.of(variable)] as const);
    const names = parameters.map((each) => {
      const base = typeof each === "string" ? each : each.name;
      let name = this.toIdentifier(base);
      for (let n = 1; this.#file.has(name) || this.#parameters.has(name); n++)
        name = this.toIdentifier(`${base}Value${n > 1 ? n : ""}`);
      this.#parameters.add(name);
      return typeof each === "string" ? name : this.alias(each, name);
    });
    const result = work(...names);
    for (const name of names) this.#parameters.delete(name);
    for (const [variable, code] of before) this.alias(variable, code);
    return result;
  }
}

/** Reserves a variable for each config namespace's reader, and one for each deferred output's resolver function. */
export function claimHelperVariables(
  { names, program, isComponent }: { names: VariableNames; program: Program; isComponent: boolean },
  resolverPrefix: string,
): { configs: ReadonlyMap<string | undefined, string>; resolvers: ReadonlyMap<Variable, string> } {
  const configs = new Map<string | undefined, string>();
  const resolvers = new Map<Variable, string>();
  for (const node of program.nodes) {
    if (node.kind === "deferred") resolvers.set(node.variable, names.claim(resolverPrefix + node.variable.name));
    if (node.kind !== "config" || isComponent) continue;
    const { namespace } = configKey(node);
    if (!configs.has(namespace)) configs.set(namespace, names.claim(namespace ? `${namespace}Config` : "config"));
  }
  return { configs, resolvers };
}
