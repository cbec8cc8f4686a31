// Listing, creating, reading, saving and removing environments, and their roles.
import { MAX_DOCUMENT_LENGTH, replaceSecrets } from "@purlin/environments";
import { type AdminListings, MASKED_SECRET } from "@purlin/model";
import { z } from "zod";
import { admitToOrganization, allows, demand } from "../access/roles.js";
import { listTeamRoles } from "../access/teams.js";
import { type Role, ROLES } from "../database/tables.js";
import { findVisible, listEnvironmentGrants, recordOnEnvironment, setEnvironmentGrant } from "../environments/access.js";
import { definitionOf, evaluateFor } from "../environments/evaluation.js";
import { cloneEnvironment, createEnvironment, removeEnvironment } from "../environments/life-cycle.js";
import { addRevision, changedMeanwhile, readRevision } from "../environments/revisions.js";
import { EnvironmentKey } from "../environments/secrets.js";
import { Answer, forUsers, onOrganization, type Route, type UserCall } from "../http/route.js";
import { badRequest } from "../refusal.js";
import { parse } from "../shapes.js";
import {
  ENVIRONMENT,
  type EnvironmentCall,
  ENVIRONMENTS,
  jsonAnswer,
  OLD_ENVIRONMENT,
  OLD_ENVIRONMENTS,
  onDocuments,
  onEnvironment,
  refusalOf,
  takingYaml,
  writing,
} from "./environment-call.js";

const creation = z.object({ project: z.string(), name: z.string() });
const flag = z.boolean().optional();
const cloning = z.object({
  project: z.string().optional(),
  name: z.string(),
  version: z.undefined("this server clones only the latest revision").optional(),
  preserveHistory: flag,
  preserveAccess: flag,
  preserveEnvironmentTags: flag,
  preserveRevisionTags: flag,
});

export const ENVIRONMENT_ROUTES: readonly Route[] = [
  ...[ENVIRONMENTS, OLD_ENVIRONMENTS].map((path) => forUsers("GET", path, list)),
  onDocuments("view")("GET", `${ENVIRONMENTS}/:organization`, list),

  onOrganization("write")("POST", `${ENVIRONMENTS}/:organization`, async ({ instance, caller, organization }, body) => {
    await createEnvironment(instance, caller, { organization, ...parse(creation, body) });
    return {};
  }),
  onOrganization("write")("POST", OLD_ENVIRONMENT, async ({ instance, caller, organization, params: { name = "" } }) => {
    await createEnvironment(instance, caller, { organization, project: "default", name });
    return {};
  }),
  onEnvironment("read")("POST", `${ENVIRONMENT}/clone`, async ({ instance, caller, organization, environment, role }, body) => {
    await admitToOrganization(instance.database, caller, organization, "write");
    const { project, name, ...kept } = parse(cloning, body);
    if (kept.preserveAccess) demand(role, "admin");
    await cloneEnvironment(instance, caller, environment, { organization, project: project || environment.project, name }, kept);
  }),

  ...[ENVIRONMENT, `${ENVIRONMENT}/versions/:version`, OLD_ENVIRONMENT].flatMap((path) => [
    onEnvironment("view")("GET", path, (call) => read(call, false)),
    onEnvironment("read")("GET", `${path}/decrypt`, (call) => read(call, true)),
  ]),
  ...[ENVIRONMENT, OLD_ENVIRONMENT].flatMap((path) => [
    takingYaml(onEnvironment("write")("PATCH", path, (call, text) => save(call, text as string))),
    onEnvironment("write")("DELETE", path, (call) =>
      writing(call, (queries) => removeEnvironment(queries, call.caller, call.environment)),
    ),
  ]),

  onEnvironment("view")("GET", `${ENVIRONMENT}/roles`, async ({ instance, environment }): Promise<AdminListings["roles"]> => ({
    roles: await listEnvironmentGrants(instance.database, environment),
    teams: await listTeamRoles(instance.database, { organization: environment.organization, environment }),
  })),
  onEnvironment("admin")("PUT", `${ENVIRONMENT}/roles/:user`, (call, body) =>
    grant(call, parse(z.object({ role: z.enum(ROLES).exclude(["outputs"]) }), body).role),
  ),
  onEnvironment("admin")("DELETE", `${ENVIRONMENT}/roles/:user`, (call) => grant(call, undefined)),
];

async function list({ instance, caller, params: { organization } }: UserCall): Promise<object> {
  const visible = await findVisible(instance.database, caller, organization === undefined ? {} : { organization });
  const environments = visible.map(({ environment: { organization, project, name } }) => ({ organization, project, name }));
  return { environments };
}

/** The tag has the environment's ID, so that it does not fit a later environment of the same name. */
function revisionHeaders({ environment }: EnvironmentCall, number: number): Record<string, string> {
  return { etag: `"${environment.id}.${number}"`, "pulumi-esc-revision": String(number) };
}

async function read(call: EnvironmentCall, decrypts: boolean): Promise<Answer> {
  const { instance, caller, environment, params } = call;
  const { number, text } = await readRevision(instance.database, environment, params.version);
  const shown = decrypts ? await new EnvironmentKey(instance, environment).decryptAll(text) : await storedFor(call, text);
  if (decrypts) await recordOnEnvironment(instance.database, caller, "environment.decrypt", environment, { revision: number });
  const body = shown === "\n" ? "" : shown;
  return new Answer(body, { "content-type": "application/x-yaml", ...revisionHeaders(call, number) });
}

/** Below `read`, not even a ciphertext is shown. */
async function storedFor({ environment: { name }, role }: EnvironmentCall, text: string): Promise<string> {
  return allows(role, "read") ? text : replaceSecrets({ name, text }, () => Promise.resolve(JSON.stringify(MASKED_SECRET)));
}

/** A document is saved only if it passes a check, and with its secrets encrypted. */
async function save(call: EnvironmentCall, text: string): Promise<Answer> {
  const { instance, caller, organization, environment, headers } = call;
  const expected = headers["if-match"] ?? headers.etag;
  // A proxy that compresses an answer marks its tag as weak.
  if (expected && expected.replace(/^W\//, "") !== revisionHeaders(call, environment.revision).etag) throw changedMeanwhile();
  const definition = definitionOf(instance, environment, text);
  const { diagnostics } = await evaluateFor({ instance, caller, organization, mode: "check" }, definition);
  const refusal = refusalOf(diagnostics);
  if (refusal) return refusal;
  const key = new EnvironmentKey(instance, environment);
  // This fails on a ciphertext that is not this environment's.
  await key.decryptAll(text);
  const encrypted = (await key.encryptAll(text)) || "\n";
  if (Buffer.byteLength(encrypted) > MAX_DOCUMENT_LENGTH) throw badRequest("with its secrets encrypted, the document is too large");
  const number = await writing(call, (queries) => addRevision(queries, caller, environment, encrypted));
  return jsonAnswer(JSON.stringify({ diagnostics }), revisionHeaders(call, number));
}

function grant(call: EnvironmentCall, role: Role | undefined): Promise<void> {
  const { caller, environment, params } = call;
  return writing(call, (queries) => setEnvironmentGrant(queries, caller, environment, params.user ?? "", role));
}
