import type { ComponentContext } from "@purlin/plugin-kit";
import { ignoreUnimplemented } from "@purlin/protocol";
import type { IdentitySchema } from "@purlin/protocol/terraform/messages";
import type { PackageIdentity } from "../parameters.js";
import { Catalog } from "../schema/catalog.js";
import { DYNAMIC, type Type } from "../schema/types.js";
import { TerraformClient } from "./client.js";
import { Diagnostics, type Warn } from "./diagnostics.js";
import { startProvider } from "./process.js";

/** A running Terraform provider, with its schema. */
export interface Session {
  readonly identity: PackageIdentity;
  readonly catalog: Catalog;
  readonly client: TerraformClient;
  /** The provider asks for a plan before each delete too. */
  readonly plansDeletes: boolean;
  /** By type of resource. A provider from before Terraform 1.12 has none. */
  readonly identitySchemas: Readonly<Record<string, IdentitySchema>>;
  diagnostics(type: Type, urn?: string): Diagnostics;
  close(): Promise<void>;
}

export async function openSession(
  command: string,
  identity: PackageIdentity,
  context: ComponentContext,
  warn: Warn,
): Promise<Session> {
  const running = await startProvider(command, `the Terraform provider "${identity.name}"`, context);
  try {
    const client = new TerraformClient(running);
    const diagnostics = (type: Type, urn = ""): Diagnostics => new Diagnostics(type, urn, warn);
    const schema = await diagnostics(DYNAMIC).accept(await client.query((calls) => calls.getProviderSchema({})));
    const identities = await client.query((calls) => calls.getResourceIdentitySchemas({}).catch(ignoreUnimplemented));
    return {
      identitySchemas: identities ? (await diagnostics(DYNAMIC).accept(identities)).identitySchemas : {},
      identity,
      client,
      diagnostics,
      catalog: new Catalog(identity.name, schema),
      plansDeletes: schema.serverCapabilities?.planDestroy ?? false,
      close: () => running.stop(),
    };
  } catch (error) {
    await running.stop();
    throw error;
  }
}
