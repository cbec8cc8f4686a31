// Addresses of IPv4 and IPv6.
import { isIPv6 } from "node:net";
import type { BigFloat } from "@purlin/hcl";
import { STRING } from "../types.js";
import { fail, listOf } from "../values.js";
import { define, type Definition, integerOf } from "./define.js";

interface Network {
  /** The network's first address. */
  readonly base: bigint;
  readonly length: number;
  readonly bits: 32 | 128;
}

function joined(parts: readonly number[], width: bigint): bigint {
  return parts.reduce((sum, part) => (sum << width) | BigInt(part), 0n);
}

/** Returns the address as a /32 or /128 network. */
function parseAddress(text: string): Network {
  // Leading zeros are allowed, and do not mean octal.
  const bytes = /^\d+(\.\d+){3}$/.test(text) ? text.split(".").map(Number) : undefined;
  if (bytes?.every((byte) => byte < 256)) return { base: joined(bytes, 8n), length: 32, bits: 32 };
  if (!isIPv6(text) || text.includes("%")) fail("this is not an IP address");
  const hex = new URL(`http://[${text}]`).hostname.slice(1, -1);
  const [head = [], tail = []] = hex.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  const numbers = groups.map((group) => parseInt(group, 16));
  return { base: joined(numbers, 16n), length: 128, bits: 128 };
}

function parseNetwork(text: string): Network {
  const [, address = "", digits] = /^(.+)\/(\d+)$/.exec(text) ?? fail("a prefix like 10.0.0.0/16 is needed");
  const { base, bits } = parseAddress(address);
  const length = Number(digits);
  if (length > bits) fail("the prefix is longer than the address");
  return { base: base - (base % sizeOf({ length, bits })), length, bits };
}

function sizeOf({ length, bits }: Omit<Network, "base">): bigint {
  return 1n << BigInt(bits - length);
}

function printAddress(address: bigint, bits: number): string {
  const hex = address.toString(16).padStart(bits / 4, "0");
  if (bits === 32) return Buffer.from(hex, "hex").join(".");
  return new URL(`http://[${hex.replace(/.{4}(?!$)/g, "$&:")}]`).hostname.slice(1, -1);
}

function extended(network: Network, newBits: number): Network {
  const length = network.length + newBits;
  return newBits < 0 || length > network.bits ? fail("the prefix cannot be extended that far") : { ...network, length };
}

function printWithin(outer: Network, { length, bits }: Network, offset: bigint): string {
  if (offset < 0n || offset >= sizeOf(outer)) fail("the prefix has no room for that subnet");
  return `${printAddress(outer.base + offset, bits)}/${length}`;
}

export const NETWORKS: readonly Definition[] = [
  define("cidrcontains(prefix: string, inner: string): bool", (prefix: string, text: string) => {
    const outer = parseNetwork(prefix);
    const inner = text.includes("/") ? parseNetwork(text) : parseAddress(text);
    if (inner.bits !== outer.bits) fail("one is IPv4 and the other IPv6");
    return inner.base >= outer.base && inner.base + sizeOf(inner) <= outer.base + sizeOf(outer);
  }),
  define("cidrhost(prefix: string, host: number): string", (prefix: string, host: BigFloat) => {
    const network = parseNetwork(prefix);
    const offset = integerOf(host) + (host.numerator < 0n ? sizeOf(network) : 0n);
    if (offset < 0n || offset >= sizeOf(network)) fail("the prefix has no room for that host");
    return printAddress(network.base + offset, network.bits);
  }),
  define("cidrnetmask(prefix: string): string", (prefix: string) => {
    const network = parseNetwork(prefix);
    return network.bits === 32 ? printAddress(2n ** 32n - sizeOf(network), 32) : fail("only IPv4 has masks");
  }),
  define(
    "cidrsubnet(prefix: string, bits: int, subnet: number): string",
    (prefix: string, bits: number, n: BigFloat) => {
      const outer = parseNetwork(prefix);
      const inner = extended(outer, bits);
      return printWithin(outer, inner, integerOf(n) * sizeOf(inner));
    },
  ),
  define("cidrsubnets(prefix: string, ...bits: int): list(string)", (prefix: string, ...all: number[]) => {
    const outer = parseNetwork(prefix);
    let free = 0n;
    const subnets = all.map((bits) => {
      const inner = bits < 1 ? fail("a prefix has to be extended by at least one bit") : extended(outer, bits);
      const size = sizeOf(inner);
      const offset = ((free + size - 1n) / size) * size;
      free = offset + size;
      return printWithin(outer, inner, offset);
    });
    return listOf(subnets, STRING);
  }),
];
