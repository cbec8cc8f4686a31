import type { ComponentContext } from "@purlin/plugin-kit";
import type { CliConfig } from "@purlin/terraform-registry";
import { Server } from "@purlin/terraform-registry/client";
import type { Address } from "./address.js";
import type { Method } from "./installation.js";
import { openNetworkMirror } from "./network-mirror.js";
import { openRegistry } from "./registry.js";
import type { Remote } from "./remote.js";

export async function openRemote(
  { kind, location }: Method,
  address: Address,
  config: CliConfig,
  context: ComponentContext,
): Promise<Remote> {
  if (kind === "oci_mirror") return (await import("./oci-mirror.js")).openOciMirror(location, address, config, context);
  const server = new Server(config, context);
  return kind === "direct" ? openRegistry(server, address) : openNetworkMirror(server, location, address);
}
