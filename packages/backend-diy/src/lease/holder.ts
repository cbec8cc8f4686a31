import { readFileSync, readlinkSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { errnoOf, isJsonObject } from "@purlin/model";

/** A lock file. Pulumi reads and writes the first four fields. */
export interface Holder {
  readonly pid: number;
  readonly username: string;
  readonly hostname: string;
  readonly timestamp: string;
  readonly purlin?: {
    readonly leaseSeconds: number;
    /** The boot and the PID namespace, within which a PID means something. Empty where the system does not say. */
    readonly machine: string;
    readonly processStart: string;
    /** Makes each renewal a new version. */
    readonly beat?: number;
  };
}

export function currentUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a number that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

export function thisHolder(leaseSeconds: number): Holder {
  const purlin = { leaseSeconds, machine: thisMachine(), processStart: startOf(process.pid) ?? "" };
  return {
    pid: process.pid,
    username: currentUser(),
    hostname: hostname(),
    timestamp: new Date().toISOString(),
    purlin,
  };
}

export function parseHolder(data: Buffer): Holder | undefined {
  try {
    const holder: unknown = JSON.parse(data.toString());
    return isJsonObject(holder) ? (holder as unknown as Holder) : undefined;
  } catch {
    return undefined;
  }
}

export function describeHolder(holder: Holder | undefined): string {
  if (!holder) return "a lock that cannot be read";
  const tool = holder.purlin ? "Purlin" : "Pulumi, whose locks never expire";
  return `created by ${holder.username}@${holder.hostname} (pid ${holder.pid}) at ${holder.timestamp}, with ${tool}`;
}

export function isKnownDead({ pid, purlin }: Holder): boolean {
  if (!purlin?.machine || purlin.machine !== thisMachine()) return false;
  const start = startOf(pid);
  return start === undefined ? !isRunning(pid) : start !== purlin.processStart;
}

/** Other users' processes may be hidden from /proc. */
function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errnoOf(error) !== "ESRCH";
  }
}

function thisMachine(): string {
  try {
    return `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()} ${readlinkSync("/proc/self/ns/pid")}`;
  } catch {
    return "";
  }
}

/** Tells a process from a later one with the same PID. A zombie has ended, and matches nothing. */
function startOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? "ended" : fields[19];
  } catch {
    return undefined;
  }
}
