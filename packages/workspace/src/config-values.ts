import { compareBytewise, type ExactJson } from "@purlin/model";
import { fitsType } from "./config-declarations.js";
import { asConfigValue, inferType, valueInside, withSignedIntegers, withValueInside } from "./config-path.js";
import type { Project } from "./project.js";
import { hasSecrets } from "./secure-values.js";
import type { StackFile } from "./stack-file.js";

/** The stack's values over the project's, by key. With `strict`, they must meet what the project declares. */
export function resolveConfig(project: Project, stack: StackFile, strict: boolean): Map<string, ExactJson> {
  const values = stack.values();
  for (const { key, path, written, shape, secret, fallback } of project.declarations) {
    const own = valueInside(values.get(key), path);
    const flags = `${secret ? "--secret " : ""}${path.length > 0 ? "--path " : ""}`;
    const fail = (problem: string): never => {
      const name = written.includes(":") ? written : `${project.name}:${written}`;
      const hint = `Run \`purlin config set ${flags}${written} VALUE\`.`;
      throw project.file.error(["config", written], `the config key ${name} ${problem}`, hint, "CONFIG_INVALID");
    };
    if (own === undefined && fallback !== undefined) {
      const value =
        path.length > 0 && typeof fallback === "string" ? inferType(fallback) : withSignedIntegers(fallback);
      values.set(key, asConfigValue(withValueInside(values.get(key), { key, path }, value) ?? null));
    } else if (!strict) continue;
    else if (own === undefined) fail("has no value in this stack");
    else if (secret && !hasSecrets(own)) fail("has to be a secret");
    else if (!fitsType(own, shape)) fail(`has to be of the type ${JSON.stringify(shape.type)}`);
  }
  return new Map([...values].sort(([a], [b]) => compareBytewise(a, b)));
}
