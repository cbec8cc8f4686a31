import { createClient, createNetwork, type Service } from "@purlin/protocol";
import { BackendDefinition, type OpenRequest } from "@purlin/protocol/purlin/v1/backend";
import type { Backend } from "./backend-suite.js";

interface Instance {
  services: readonly Service[];
  close?(): Promise<void>;
}

const instances: Instance[] = [];

export async function closeBackends(): Promise<void> {
  await Promise.all(instances.splice(0).map((instance) => instance.close?.()));
}

/** Runs a backend's component in memory. `notices` collects what it tells the user. */
export async function openBackend(
  component: (context: never) => Instance | Promise<Instance>,
  request: Partial<OpenRequest>,
  env: Record<string, string> = {},
): Promise<Backend & { notices: string[] }> {
  const network = createNetwork();
  const notices: string[] = [];
  const output = (_: string, text: string) => notices.push(text);
  const instance = await component({ env, cwd: "/", args: [], network, output } as never);
  instances.push(instance);
  const { address } = await network.listen(instance.services, "memory");
  const client = createClient(BackendDefinition, network.connect(address));
  return { client, notices, info: await client.open(request) };
}
