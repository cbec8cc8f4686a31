// An environment's document as a browser gets it: each secret is a placeholder, which stands for that secret when the
// document is saved.
import type { EnvironmentDocument } from "@purlin/console";
import { parseValue, replaceSecrets } from "@purlin/environments";
import { formatPropertyPath, type PropertyPath } from "@purlin/model";
import { z } from "zod";
import { hashOf } from "../access/tokens.js";
import { ENVIRONMENT, type EnvironmentCall, onEnvironment } from "../api/environment-call.js";
import { ENVIRONMENT_ROUTES } from "../api/environments.js";
import { recordOnEnvironment } from "../environments/access.js";
import { readRevision } from "../environments/revisions.js";
import { EnvironmentKey } from "../environments/secrets.js";
import type { Route } from "../http/route.js";
import { badRequest, notFound } from "../refusal.js";
import { natural, parse } from "../shapes.js";

const DOCUMENT = "/api/console/environments/:organization/:project/:name";
const PLACEHOLDER = /^\[hidden [\da-f]{12}\]$/;

export const DOCUMENT_ROUTES: readonly Route[] = [
  onEnvironment("view")("GET", DOCUMENT, async (call): Promise<EnvironmentDocument> => {
    const { text, secrets } = await hiddenDocument(call);
    return { role: call.role, revision: call.environment.revision, text, secrets };
  }),

  onEnvironment("write")("PUT", DOCUMENT, async (call, body) => {
    const { text, revision } = parse(z.object({ text: z.string(), revision: natural }), body);
    const { stored } = await hiddenDocument(call);
    // The API's route checks, encrypts and audits the document, and refuses it if the environment has changed.
    const route = ENVIRONMENT_ROUTES.find(({ method, path }) => method === "PATCH" && path === ENVIRONMENT);
    const save = await route?.admit({ ...call, headers: { "if-match": `"${call.environment.id}.${revision}"` } });
    const isCurrent = revision === call.environment.revision;
    return save?.(isCurrent ? await withSecrets(call, text, stored) : text);
  }),

  onEnvironment("read")("POST", `${DOCUMENT}/reveal`, async (call, body) => {
    const { instance, caller, environment } = call;
    const { placeholder } = parse(z.object({ placeholder: z.string() }), body);
    const { number, stored, secrets } = await hiddenDocument(call);
    const secret = stored.get(placeholder);
    if (secret === undefined) throw notFound("secret in the environment now");
    const plain = await new EnvironmentKey(instance, environment).decryptAll(
      `values:\n  it:\n    fn::secret: ${secret}\n`,
    );
    const path = secrets.find((each) => each.placeholder === placeholder)?.path ?? "";
    await recordOnEnvironment(instance.database, caller, "environment.reveal", environment, { revision: number, path });
    let value = "";
    await replaceSecrets({ name: environment.name, text: plain }, ({ text }) => Promise.resolve(void (value = text)));
    return { value };
  }),
];

async function hiddenDocument({
  instance,
  environment,
}: EnvironmentCall): Promise<
  Pick<EnvironmentDocument, "text" | "secrets"> & { number: number; stored: Map<string, string> }
> {
  const { number, text: whole } = await readRevision(instance.database, environment);
  const stored = new Map<string, string>();
  const text = await replaceSecrets({ name: environment.name, text: whole }, (secret) => {
    // A ciphertext is random, so its digest tells nothing about the secret.
    const placeholder = `[hidden ${hashOf(secret.text).slice(0, 12)}]`;
    stored.set(placeholder, `{ ciphertext: ${secret.text} }`);
    return Promise.resolve(JSON.stringify(placeholder));
  });
  const secrets = stored.size > 0 ? placeholdersIn(parseValue(text.replace(/^---.*\n/m, "")), []) : [];
  return {
    number,
    stored,
    text: text === "\n" ? "" : text,
    secrets: secrets.filter(({ placeholder }) => stored.has(placeholder)),
  };
}

function placeholdersIn(value: unknown, path: PropertyPath): EnvironmentDocument["secrets"] {
  if (typeof value === "string")
    return path.at(-1) === "fn::secret" ? [{ path: formatPropertyPath(path.slice(1, -1)), placeholder: value }] : [];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    placeholdersIn(inner, [...path, Array.isArray(value) ? Number(key) : key]),
  );
}

function withSecrets(
  { environment }: EnvironmentCall,
  text: string,
  stored: ReadonlyMap<string, string>,
): Promise<string> {
  return replaceSecrets({ name: environment.name, text }, (secret) => {
    if (PLACEHOLDER.test(secret.text) && !stored.has(secret.text))
      throw badRequest(`${secret.text} stands for no secret of this environment. Write the secret's value there`);
    return Promise.resolve(stored.get(secret.text));
  });
}
