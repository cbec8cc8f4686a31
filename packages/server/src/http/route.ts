// A route is made by the function that says who may call it. That is checked before its body is read.
import type { IncomingHttpHeaders } from "node:http";
import type { EffectiveRole, Need } from "../access/rights.js";
import { admitToOrganization, admitToStack, demandServerAdmin } from "../access/roles.js";
import { authenticate, type Caller } from "../access/tokens.js";
import type { StackRow } from "../database/tables.js";
import type { StackName } from "../names.js";
import type { Instance } from "../instance.js";
import { Refusal } from "../refusal.js";
import { demandWriter, findLease, type Lease } from "../stacks/leases.js";
import { type Locked, lockStack } from "../stacks/locking.js";

export interface Call {
  readonly instance: Instance;
  readonly params: Readonly<Record<string, string | undefined>>;
  readonly query: Readonly<Record<string, string | undefined>>;
  readonly headers: IncomingHttpHeaders;
  readonly address: string;
  readonly isSecure: boolean;
  /** The user's token: from the Authorization header or, on a page of the console, from the cookie. */
  readonly token: string | undefined;
  /** Set by `alsoForRuns`. */
  readonly admitsRuns?: boolean;
}

export interface UserCall extends Call {
  readonly caller: Caller;
}

export interface OrganizationCall extends UserCall {
  readonly organization: string;
}

export interface StackCall extends UserCall {
  readonly stack: StackRow;
  readonly role: EffectiveRole;
}

export interface LeaseCall extends Call {
  readonly lease: Lease;
}

/** A handler gives this, or else a value to send as JSON, or nothing for 204. */
export class Answer {
  constructor(
    readonly body: string | Uint8Array,
    readonly headers: Readonly<Record<string, string>>,
    readonly status = 200,
  ) {}
}

type Method = "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE";
type Handler<C> = (call: C, body: unknown) => unknown;

export interface Route {
  readonly method: Method;
  readonly path: string;
  /** Of its body, once that is unpacked. */
  readonly maxBytes: number;
  /** Its body is text, whatever its content type says. */
  readonly takesText?: boolean;
  /** Its handler gets the body as a Buffer. */
  readonly takesBytes?: boolean;
  /** Who may call it, where that is not decided by a token. The rate limits treat these differently. */
  readonly admits?: "anyone" | "lease" | undefined;
  /** Refuses the call, or gives the function that answers it. */
  admit(call: Call): Promise<(body: unknown) => unknown>;
}

export const MIB: number = 1024 ** 2;
/** For a body that may hold a whole state. */
export const LARGE: number = 128 * MIB;

export const STACK = "/api/stacks/:organization/:project/:name";
export const UPDATE = `${STACK}/update/:update`;

export type RouteMaker<C> = (method: Method, path: string, handle: Handler<C>, maxBytes?: number) => Route;

export function routes<C>(admit: (call: Call) => Promise<C> | C, admits?: Route["admits"]): RouteMaker<C> {
  return (method, path, handle, maxBytes = MIB) => ({
    method,
    path,
    maxBytes,
    admits,
    async admit(call) {
      const admitted = await admit(call);
      return (body) => handle(admitted, body);
    },
  });
}

export async function identify(call: Call): Promise<UserCall> {
  const caller = await authenticate(call.instance.database, call.token, call.address);
  if (caller.stackScope && !call.admitsRuns) throw new Refusal(403, "Forbidden: the token of a run cannot do this");
  return { ...call, caller };
}

/** Admits the token of a managed run too, which every other route refuses. */
export function alsoForRuns(route: Route): Route {
  return { ...route, admit: (call) => route.admit({ ...call, admitsRuns: true }) };
}

export const forAnyone: RouteMaker<Call> = routes((call) => call, "anyone");
export const forUsers: RouteMaker<UserCall> = routes(identify);

export const forServerAdmins: RouteMaker<UserCall> = routes(async (call) => {
  const identified = await identify(call);
  demandServerAdmin(identified.caller);
  return identified;
});

export function onOrganization(needed: Need): RouteMaker<OrganizationCall> {
  return routes(async (call) => {
    const identified = await identify(call);
    const { organization = "" } = call.params;
    await admitToOrganization(call.instance.database, identified.caller, organization, needed);
    return { ...identified, organization };
  });
}

export function onStack(needed: Need): RouteMaker<StackCall> {
  return routes(async (call) => {
    const identified = await identify(call);
    return { ...identified, ...(await admitToStack(call.instance.database, identified.caller, nameIn(call), needed)) };
  });
}

/** A preview has a lease too, but not one that writes state. */
export function withLease(use: "any" | "writing"): RouteMaker<LeaseCall> {
  return routes(async (call) => {
    const token = /^update-token (\S+)$/i.exec(call.headers.authorization ?? "")?.[1];
    const lease = await findLease(call.instance.database, nameIn(call), call.params.update ?? "", token);
    if (use === "writing") demandWriter(lease);
    return { ...call, lease };
  }, "lease");
}

/** Runs `work` in a transaction that has the call's stack locked. */
export function changing<T>({ instance, stack }: StackCall, work: (locked: Locked) => Promise<T>): Promise<T> {
  return instance.database.write(async (queries) => work(await lockStack(queries, stack.id)));
}

function nameIn({ params: { organization = "", project = "", name = "" } }: Call): StackName {
  return { organization, project, name };
}
