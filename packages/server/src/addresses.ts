// Which IP addresses a webhook may be sent to.
import { isIP } from "node:net";
import { PurlinError } from "@purlin/model";
import ipaddr from "ipaddr.js";

type Address = ipaddr.IPv4 | ipaddr.IPv6;
export type Network = [Address, number];

/** The only IPv6 block that is routed on the internet. */
const GLOBAL_IPV6: Network = ipaddr.parseCIDR("2000::/3");
/** Azure's platform services answer each machine at this address, which is in a public block. */
const AZURE_PLATFORM = "168.63.129.16";

/** Takes an address, or a range in CIDR notation. */
export function parseNetwork(text: string): Network {
  const [, address = "", prefix] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const bits = isIP(address) === 6 ? 128 : 32;
  if (isIP(address) && Number(prefix ?? 0) <= bits) return [ipaddr.parse(address), Number(prefix ?? bits)];
  const message = `--allow-webhook-network takes an IP address or a range like 10.0.0.0/8, which ${text} is not`;
  throw new PurlinError("USAGE", message);
}

/** True for a public address, and for one in the allowed networks. An IPv4 address written as IPv6 counts as IPv4. */
export function mayDial(text: string, allowed: readonly Network[]): boolean {
  if (!isIP(text) || !ipaddr.isValid(text)) return false;
  const address = ipaddr.process(text);
  return isPublic(address) || allowed.some((network) => isIn(address, network));
}

function isPublic(address: Address): boolean {
  if (address.range() !== "unicast") return false;
  return address.kind() === "ipv6" ? isIn(address, GLOBAL_IPV6) : address.toString() !== AZURE_PLATFORM;
}

function isIn(address: Address, network: Network): boolean {
  return address.kind() === network[0].kind() && address.match(network);
}
