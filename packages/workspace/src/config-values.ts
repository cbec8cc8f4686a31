import type { Json } from "@purlin/model";
import { fitsType } from "./config-declarations.js";
import type { Project } from "./project.js";
import { hasSecrets } from "./secure-values.js";
import type { StackFile } from "./stack-file.js";

/** The stack's values over the project's, by key. With `strict`, they must meet what the project declares. */
export function resolveConfig(project: Project, stack: StackFile, strict: boolean): Map<string, Json> {
  const values = stack.values();
  for (const { key, written, shape, secret, fallback } of project.declarations) {
    const own = values.get(key);
    if (own === undefined && fallback !== undefined) values.set(key, fallback);
    if (!strict) continue;
    const hint = `Run \`purlin config set ${secret ? "--secret " : ""}${written} VALUE\`.`;
    const fail = (problem: string): never => {
      throw project.file.error(["config", written], `the config key ${key} ${problem}`, hint, "CONFIG_INVALID");
    };
    if (!values.has(key)) fail("has no value in this stack");
    else if (own !== undefined && secret && !hasSecrets(own)) fail("has to be a secret");
    else if (own !== undefined && !fitsType(own, shape)) fail(`has to be of the type ${JSON.stringify(shape.type)}`);
  }
  return new Map([...values].sort(([a], [b]) => (a < b ? -1 : 1)));
}
