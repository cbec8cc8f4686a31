// What the routes of environments have in common.
import { type Diagnostic, isError, type Plain, toJson } from "@purlin/environments";
import type { Queries } from "../database/database.js";
import type { Role } from "../database/tables.js";
import { admitToDocuments, admitToEnvironment, type Visible } from "../environments/access.js";
import { Answer, identify, type OrganizationCall, type Route, type RouteMaker, routes } from "../http/route.js";

export type EnvironmentCall = OrganizationCall & Visible;

export const ENVIRONMENTS = "/api/esc/environments";
export const ENVIRONMENT = `${ENVIRONMENTS}/:organization/:project/:name`;
/** Older releases of Pulumi, such as 3.125, call these routes, which know only the project `default`. */
export const OLD_ENVIRONMENTS = "/api/preview/environments";
export const OLD_ENVIRONMENT = `${OLD_ENVIRONMENTS}/:organization/:name`;

export function onEnvironment(needed: Role): RouteMaker<EnvironmentCall> {
  return routes(async (call) => {
    const identified = await identify(call);
    const { organization = "", project = "default", name = "" } = call.params;
    const found = await admitToEnvironment(call.instance.database, identified.caller, { organization, project, name }, needed);
    return { ...identified, ...found, organization };
  });
}

/** For a document that is sent, and not stored. */
export function onDocuments(needed: Role): RouteMaker<OrganizationCall> {
  return routes(async (call) => {
  const identified = await identify(call);
  const { organization = "" } = call.params;
  await admitToDocuments(call.instance.database, identified.caller, organization, needed);
  return { ...identified, organization };
});
}

/** Pulumi labels its YAML as JSON. */
export function takingYaml(route: Route): Route {
  return { ...route, takesText: true };
}

export function writing<T>({ instance }: OrganizationCall, work: (queries: Queries) => Promise<T>): Promise<T> {
  return instance.database.write(work);
}

export function jsonAnswer(json: string, headers: Readonly<Record<string, string>> = {}, status = 200): Answer {
  return new Answer(json, { "content-type": "application/json", ...headers }, status);
}

export function plainAnswer(plain: Plain): Answer {
  return jsonAnswer(toJson(plain));
}

/** Returns the answer for a document with errors, or undefined if it has none. */
export function refusalOf(diagnostics: readonly Diagnostic[]): Answer | undefined {
  const errors = diagnostics.filter(isError).slice(0, 100);
  if (errors.length === 0) return undefined;
  const body = { code: 400, message: "Bad Request: the environment has errors", diagnostics: errors };
  return jsonAnswer(JSON.stringify(body), {}, 400);
}
