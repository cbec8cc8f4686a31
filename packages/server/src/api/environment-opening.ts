// Checking and opening environments, and the keys that clouds need in order to trust the server's OIDC tokens.
import { stacksReadBy } from "@purlin/environment-providers";
import {
  ANONYMOUS,
  type Definition,
  environmentFromWire,
  environmentToWire,
  parseJson,
  toJson,
  valueAt,
  valueToWire,
} from "@purlin/environments";
import { parsePropertyPath } from "@purlin/model";
import { z } from "zod";
import { definitionOf, evaluateFor, type Request } from "../environments/evaluation.js";
import { describeIssuer, publicKeys } from "../environments/issuer.js";
import { readRevision } from "../environments/revisions.js";
import { keepSession, lifetimeOf, readSession } from "../environments/sessions.js";
import { alsoForRuns, type Answer, type Call, forAnyone, type OrganizationCall, type Route } from "../http/route.js";
import { notFound } from "../refusal.js";
import { mapOf, parse } from "../shapes.js";
import {
  ENVIRONMENT,
  ENVIRONMENTS,
  jsonAnswer,
  OLD_ENVIRONMENT,
  OLD_ENVIRONMENTS,
  onDocuments,
  onEnvironment,
  plainAnswer,
  refusalOf,
  takingYaml,
} from "./environment-call.js";

const FOR_DEPLOYMENTS: readonly Route[] = [
  ...[ENVIRONMENTS, OLD_ENVIRONMENTS].flatMap((path) => [
    takingYaml(onDocuments("read")("POST", `${path}/:organization/yaml/check`, (call, text) => check(call, anonymous(text)))),
    takingYaml(onDocuments("read")("POST", `${path}/:organization/yaml/open`, (call, text) => open(call, anonymous(text)))),
    onDocuments("read")("GET", `${path}/:organization/yaml/open/:session`, fetchOpened),
  ]),
  ...[ENVIRONMENT, `${ENVIRONMENT}/versions/:version`, OLD_ENVIRONMENT].map((path) =>
    onEnvironment("read")("POST", `${path}/open`, async (call) => {
      const { instance, environment, params } = call;
      const { text } = await readRevision(instance.database, environment, params.version);
      return open(call, definitionOf(instance, environment, text));
    }),
  ),
  ...[ENVIRONMENT, OLD_ENVIRONMENT].map((path) => onEnvironment("read")("GET", `${path}/open/:session`, fetchOpened)),
];

export const OPENING_ROUTES: readonly Route[] = [
  ...FOR_DEPLOYMENTS.map(alsoForRuns),
  forAnyone("GET", "/oidc/.well-known/openid-configuration", (call) => describeIssuer(issuerOf(call))),
  forAnyone("GET", "/oidc/.well-known/jwks", (call) => (issuerOf(call), publicKeys(call.instance))),
];

function anonymous(text: unknown): Definition {
  return { name: ANONYMOUS, text: text as string };
}

function issuerOf({ instance }: Call): string {
  if (instance.outbound.issuer) return instance.outbound.issuer;
  throw notFound("issuer on a server without --public-url");
}

function requestOf({ instance, caller, organization, query }: OrganizationCall): Omit<Request, "mode"> {
  const { environmentOverrides: encoded, project, stack } = query;
  const given = encoded ? parseJson(Buffer.from(encoded, "base64url").toString()) : {};
  const overrides = parse(mapOf(z.string()), given, "environmentOverrides");
  return { instance, caller, organization, overrides, project, stack };
}

async function check(call: OrganizationCall, root: Definition): Promise<Answer> {
  const showSecrets = call.query.showSecrets === "true";
  const evaluation = await evaluateFor({ ...requestOf(call), mode: "check", showSecrets }, root);
  const { value, document, diagnostics } = evaluation;
  // `stacks` is our own addition, from which a client orders a set of stacks.
  return refusalOf(diagnostics) ?? plainAnswer({ ...environmentToWire(value, showSecrets, document), stacks: stacksReadBy(evaluation) });
}

/** Warnings go under a key of our own, since Pulumi ends a command at any diagnostic. */
async function open(call: OrganizationCall, root: Definition): Promise<object> {
  const seconds = lifetimeOf(call.query.duration);
  const request = requestOf(call);
  const unusedOverrides = new Set(Object.keys(request.overrides ?? {}));
  const { value, diagnostics } = await evaluateFor({ ...request, unusedOverrides, mode: "open" }, root);
  const refusal = refusalOf(diagnostics);
  if (refusal) return refusal;
  const id = await keepSession(call.instance.database, call.caller, toJson(environmentToWire(value, true)), seconds);
  return { id, warnings: diagnostics, unusedOverrides: [...unusedOverrides] };
}

async function fetchOpened({ instance, caller, params, query: { property } }: OrganizationCall): Promise<Answer> {
  const json = await readSession(instance.database, caller, params.session ?? "");
  if (!property) return jsonAnswer(json);
  const value = valueAt(environmentFromWire(parseJson(json), ANONYMOUS), parsePropertyPath(property));
  if (value) return plainAnswer(valueToWire(value, true));
  throw notFound("property");
}
