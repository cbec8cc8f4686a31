// Calls to a route of Purlin's server, when that is the current backend. Other backends refuse them.
import { mapValues } from "@purlin/model";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import type { Workspace } from "./workspace.js";

export interface ServerRequest {
  readonly query?: Readonly<Record<string, string | undefined>> | undefined;
  readonly body?: object | undefined;
}

/** `path` has the segments after `/api/`, not yet encoded. A refusal is thrown, and an empty answer is `{}`. */
export async function callServer<T>(
  workspace: Workspace,
  method: string,
  path: readonly string[],
  { query = {}, body }: ServerRequest = {},
): Promise<T> {
  const { client } = await workspace.backend();
  const request = { method, path: [...path], query: mapValues(query, (value) => value) };
  const { json } = await client.administer({ ...request, bodyJson: body && JSON.stringify(body) });
  return JSON.parse(json) as T;
}

export function stackRoute({ organization, project, stack }: StackName): string[] {
  return ["stacks", organization, project, stack];
}

/** Returns the organization that is named, or else the default one. */
export async function organizationOf(workspace: Workspace, named: string | undefined): Promise<string> {
  return named ?? (await workspace.backend()).info.defaultOrganization;
}
