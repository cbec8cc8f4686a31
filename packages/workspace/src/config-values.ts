import { compareBytewise, type ExactJson, getOwn, isExactObject, mapValues } from "@purlin/model";
import { fitsType } from "./config-declarations.js";
import { asConfigValue, inferType, valueInside, withSignedIntegers, withValueInside } from "./config-path.js";
import type { Project } from "./project.js";
import { hasSecrets, isSecure } from "./secure-values.js";
import type { StackFile } from "./stack-file.js";

/**
 * The stack's values over those of its environment, over the project's. Maps of the first two merge key by key. With
 * `strict`, the result must meet what the project declares.
 */
export function resolveConfig(
  project: Project,
  stack: StackFile,
  strict: boolean,
  environment: ReadonlyMap<string, ExactJson> = new Map(),
): Map<string, ExactJson> {
  const values = new Map(environment);
  for (const [key, value] of stack.values()) values.set(key, merged(value, values.get(key)));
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

function merged(top: ExactJson, base: ExactJson | undefined): ExactJson {
  if (!isExactObject(top) || !isExactObject(base) || isSecure(top) || isSecure(base)) return top;
  return { ...base, ...mapValues(top, (member, key) => merged(member, getOwn(base, key))) };
}

/** Returns where the stack's file and the project's file give a value for each key, as `path:line`. */
export function placesOfConfig(
  project: Project,
  stack: StackFile,
): Record<"own" | "defaults", Map<string | undefined, string>> {
  const given = project.declarations.filter(({ fallback }) => fallback !== undefined).reverse();
  return {
    own: new Map([...stack.lines()].map(([key, line]) => [key, `${stack.path}:${line}`])),
    defaults: new Map(
      given.map(({ key, written }) => [key, `${project.file.path}:${project.file.lineOf(["config", written])}`]),
    ),
  };
}
