import { PurlinError } from "@purlin/model";
import { THIS_PLATFORM } from "@purlin/plugin-host";
import { USAGE } from "../parameters.js";

export interface Address {
  readonly host: string;
  readonly namespace: string;
  readonly type: string;
}

export const DEFAULT_HOST = "registry.opentofu.org";
/** An address with no host is looked up under both of these in a mirror, and downloaded from the first. */
export const PUBLIC_HOSTS: readonly string[] = [DEFAULT_HOST, "registry.terraform.io"];
/** This platform in Terraform's spelling, such as `linux_amd64`. */
export const TARGET: string = THIS_PLATFORM.replace("-", "_");

const ADDRESS = /^(?:(?:([a-z\d][a-z\d.-]*(?::\d+)?)\/)?([a-z\d][\w-]*)\/)?([a-z][a-z\d-]*)$/;

/** Returns the full addresses that a source may stand for. */
export function parseAddress(source: string): Address[] {
  const [, host, namespace = "hashicorp", type] = ADDRESS.exec(source.toLowerCase()) ?? [];
  if (!type)
    throw new PurlinError("PLUGIN_NAME_INVALID", `"${source}" is not the address of a provider`, { hint: USAGE });
  return (host ? [host] : PUBLIC_HOSTS).map((each) => ({ host: each, namespace, type }));
}

export function formatAddress({ host, namespace, type }: Address): string {
  return `${host}/${namespace}/${type}`;
}

/** A pattern is an address in which any part may be `*`. */
export function matchesPattern({ host, namespace, type }: Address, pattern: string): boolean {
  const parts = pattern.toLowerCase().split("/");
  if (parts.length < 3 && !PUBLIC_HOSTS.includes(host)) return false;
  const own = [host, namespace, type].slice(-parts.length);
  return parts.every((part, at) => part === "*" || part === own[at]);
}
