import type { Agent } from "node:http";

/** As much of an auth client of Google's SDKs as is needed to route its requests. */
export interface GoogleClient {
  readonly transporter: {
    readonly defaults: { readonly agent?: unknown };
    readonly interceptors: {
      readonly request: { add(interceptor: { resolved: <T extends object>(request: T) => Promise<T> }): unknown };
    };
  };
}

/** The SDKs give each call an agent of their own, which only an interceptor can replace. */
export function sendGoogleCallsThrough(agent: Agent, client: GoogleClient): void {
  const { interceptors, defaults } = client.transporter;
  // Credentials with a client certificate bring the agent that presents it.
  interceptors.request.add({
    resolved: (request) => Promise.resolve(Object.assign(request, { agent: defaults.agent ?? agent })),
  });
  // Impersonation and token exchange have clients of their own, which take no options from this one.
  for (const inner of Object.values(client) as (Partial<GoogleClient> | undefined)[]) {
    if (inner?.transporter && inner.transporter !== client.transporter)
      sendGoogleCallsThrough(agent, inner as GoogleClient);
  }
}
