// Checks the server's answers against Pulumi's OpenAPI document, which is in the corpus.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { CORPUS } from "./corpus.js";

/** Name it to `describeWithCorpus`. */
export const OPENAPI_FILE = "pulumi-cloud-api.json";

interface Operation {
  readonly responses: Record<string, { readonly content?: Record<string, { readonly schema?: object }> }>;
}

let loaded: { paths: Record<string, Record<string, Operation>>; ajv: Ajv } | undefined;

/**
 * Throws unless the document has the route, gives it that status, and allows that body. Returns the parsed body.
 * `call` is like `GET /api/orgs/acme/hooks?page=1`.
 */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- as from JSON.parse
export function checkAnswer(call: string, { status, text }: { status: number; text: string }): any {
  const { paths, ajv } = (loaded ??= load());
  const [method = "", path = ""] = call.split(/[ ?]/);
  const verb = method.toLowerCase();
  const [template] = Object.keys(paths)
    .filter((each) => paths[each]?.[verb] && new RegExp(`^${each.replace(/\{.*?\}/g, "[^/]+")}$`).test(path))
    .sort((a, b) => a.split("{").length - b.split("{").length);
  if (!template) throw new Error(`${call} is not in ${OPENAPI_FILE}`);
  const responses = paths[template]?.[verb]?.responses ?? {};
  if (!responses[status]) throw new Error(`${call} answered ${status}, not ${Object.keys(responses).join()}: ${text}`);
  const body: unknown = text ? JSON.parse(text) : undefined;
  if (!responses[status].content?.["application/json"]?.schema) return body;
  const steps = ["paths", template, verb, "responses", String(status), "content", "application/json", "schema"];
  const pointer = steps.map((step) => encodeURIComponent(step.replaceAll("/", "~1"))).join("/");
  if (!ajv.validate(`api#/${pointer}`, body)) throw new Error(`${call}: ${ajv.errorsText()} in ${text}`);
  return body;
}

function load(): NonNullable<typeof loaded> {
  const { paths, components } = JSON.parse(readFileSync(join(CORPUS, OPENAPI_FILE), "utf8")) as {
    paths: Record<string, Record<string, Operation>>;
    components: object;
  };
  const formats = { "date-time": /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/ };
  const ajv = new Ajv({ strict: false, allErrors: true, validateSchema: false, logger: false, formats });
  return { paths, ajv: ajv.addSchema({ paths, components }, "api") };
}
