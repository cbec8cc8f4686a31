import { PurlinError } from "@purlin/model";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import type { Server } from "./server.js";

export interface Requirements {
  readonly requiredPolicies?: readonly { readonly name?: string }[] | null;
}

/** Refuses a stack with required policy packs: deploying without them would bypass the organization's rules. */
export function refuseRequiredPolicies(server: Server, { requiredPolicies }: Requirements): void {
  if (!requiredPolicies?.length) return;
  const names = requiredPolicies.map(({ name }) => name).join(", ");
  throw new PurlinError("POLICY_REQUIRED", `${server.url} requires policy packs that Purlin does not fetch: ${names}`);
}

/** Checks for required policy packs. A server that cannot list them names them for a new preview, which is never started. */
export async function checkPreview(server: Server, name: StackName): Promise<void> {
  if (server.isOurs) return;
  const body = { name: name.project, config: {}, options: { dryRun: true }, metadata: {} };
  const requirements = server.capabilities.has("stack-policy-packs")
    ? await server.onStack<Requirements>("GET", name, "/policypacks")
    : await server.onStack<Requirements>("POST", name, "/preview", { body });
  refuseRequiredPolicies(server, requirements);
}
