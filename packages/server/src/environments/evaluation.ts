// Evaluates a document for a user. The server has no provider that runs a command or reads a file or a variable.
import { cloudProviders, stacksProvider, type StoredOutputs, type Surroundings } from "@purlin/environment-providers";
import {
  ANONYMOUS,
  type Definition,
  evaluate,
  type Evaluation,
  type Host,
  type Mode,
  overriding,
  parseName,
} from "@purlin/environments";
import { decryptSecrets, PurlinError, stackOutputs } from "@purlin/model";
import { record, recordOnStack } from "../access/audit.js";
import { allows, findWithRole, whyAuthorsDenyStack } from "../access/roles.js";
import type { Caller } from "../access/tokens.js";
import type { EnvironmentRow } from "../database/tables.js";
import type { Instance } from "../instance.js";
import { unseal } from "../keys/cipher.js";
import { Refusal } from "../refusal.js";
import { loadVersion } from "../stacks/history.js";
import { openState } from "../stacks/journal.js";
import { findVisible, whyAuthorsDenyEnvironment } from "./access.js";
import { issueToken } from "./issuer.js";
import { readRevision } from "./revisions.js";
import { EnvironmentKey } from "./secrets.js";

export interface Request {
  readonly instance: Instance;
  readonly caller: Caller;
  readonly organization: string;
  readonly mode: Mode;
  readonly showSecrets?: boolean | undefined;
  readonly overrides?: Readonly<Record<string, string>> | undefined;
  /** Loses each key of `overrides` that has an effect. */
  readonly unusedOverrides?: Set<string> | undefined;
  /** For `${context}`. Only Purlin's client sends them, and they prove nothing. */
  readonly project?: string | undefined;
  readonly stack?: string | undefined;
}

export function definitionOf(instance: Instance, environment: EnvironmentRow, text: string): Definition {
  const { name, decrypt } = new EnvironmentKey(instance, environment);
  return { name, text, decrypt };
}

/** The user needs a role on each environment that is imported. The audit log lists those whose secrets were opened. */
export async function evaluateFor(request: Request, root: Definition): Promise<Evaluation> {
  const reachable = await reachableBy(request);
  if (root.name !== ANONYMOUS && reachable?.has(keyOf(root.name)) === false) throw notNamed(root.name);
  const { instance, caller, organization, mode, showSecrets, overrides = {}, project, stack } = request;
  const { env, admit } = instance.outbound;
  const surroundings: Surroundings = {
    env,
    admit,
    usesAmbientCredentials: false,
    identityToken: (token, session) => issueToken(instance, { organization, user: caller.name }, token, session),
  };
  const imports: string[] = [];
  const host: Host = {
    resolve: overriding(overrides, request.unusedOverrides),
    async load(name) {
      if (reachable?.has(keyOf(name)) === false) throw notNamed(name);
      imports.push(name);
      return load(request, name);
    },
    providers: { ...cloudProviders(surroundings), ...stacksProvider(surroundings, (name) => outputsOf(request, name)) },
    context: {
      pulumi: { user: { id: caller.name, login: caller.name }, organization: { login: organization } },
      project: project ? { name: project } : undefined,
      stack: stack ? { name: stack } : undefined,
    },
    unknownContext: mode === "check" ? ["project", "stack"] : [],
  };
  const evaluation = await evaluate(root, host, { mode, showSecrets });
  if (mode !== "check" || showSecrets) {
    const action = mode === "check" ? "environment.decrypt" : "environment.open";
    const details = { environment: `${organization}/${root.name}`, imports: imports.sort() };
    await record(instance.database, caller, action, organization, details);
  }
  return evaluation;
}

/** For the token of a run, returns the environments that it has named and those that they import. */
async function reachableBy(request: Request): Promise<ReadonlySet<string> | undefined> {
  const imports = request.caller.stackScope?.environments;
  if (!imports) return undefined;
  const reachable = new Set<string>();
  const host: Host = {
    resolve: overriding({}, undefined),
    load: (name) => (reachable.add(keyOf(name)), load(request, name)),
    providers: {},
    context: {},
  };
  await evaluate({ name: ANONYMOUS, text: JSON.stringify({ imports }) }, host, { mode: "check" });
  return reachable;
}

function keyOf(text: string): string {
  const { project, name } = parseName(text);
  return `${project}/${name}`;
}

function notNamed(name: string): PurlinError {
  return new PurlinError(
    "ENVIRONMENT_NOT_FOUND",
    `a run opens only the environments that its stack's config names, and ${name} is not among them`,
  );
}

async function load({ instance, caller, organization }: Request, text: string): Promise<Definition> {
  const { project, name, version } = parseName(text);
  const absent = new PurlinError("ENVIRONMENT_NOT_FOUND", `there is no environment ${text} that you may read`);
  const [found] = await findVisible(instance.database, caller, { organization, project, name });
  if (!found || !allows(found.role, "read")) throw absent;
  const denial = await whyAuthorsDenyEnvironment(instance.database, caller, { organization, project, name });
  if (denial) throw new PurlinError("STORE_DENIED", denial);
  const revision = await readRevision(instance.database, found.environment, version).catch((error: unknown) => {
    throw error instanceof Refusal ? absent : error;
  });
  return definitionOf(instance, found.environment, revision.text);
}

async function outputsOf({ instance, caller, organization }: Request, text: string): Promise<StoredOutputs> {
  const { database, masterKeys } = instance;
  const [name = "", project = "", owner = organization, extra] = text.split("/").reverse();
  const found = extra === undefined && (await findWithRole(database, caller, { organization: owner, project, name }));
  if (!found || !allows(found.role, "outputs"))
    throw new PurlinError("STACK_NOT_FOUND", `there is no stack ${text} that you may read`, {
      hint: "Write project/stack.",
    });
  const { stack } = found;
  const denial = await whyAuthorsDenyStack(database, caller, stack);
  if (denial) throw new PurlinError("STORE_DENIED", denial);
  const state = await openState(await database.read((queries) => loadVersion(queries, stack, undefined)), stack);
  async function decrypt(ciphertexts: readonly string[]): Promise<string[]> {
    const key = await masterKeys.unwrap(stack);
    const plaintexts = ciphertexts.map((each) => unseal(key, stack.id, Buffer.from(each, "base64"))?.toString());
    if (!plaintexts.every((each) => each !== undefined)) {
      throw new PurlinError("DECRYPT_FAILED", `${text} has secret outputs under a key that the server does not have`, {
        hint: "List the plain ones that you need under `outputs`.",
      });
    }
    await recordOnStack(database, caller, "secrets.decrypt", stack, { count: plaintexts.length });
    return plaintexts;
  }
  return { outputs: stackOutputs(state.deployment), decrypt: (outputs) => decryptSecrets(outputs, decrypt) };
}
