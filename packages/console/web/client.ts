// Requests to the server, and what is known of the connection to it.
import { keepPreviousData, QueryClient, useInfiniteQuery, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";

export type Params = Readonly<Record<string, string | number | undefined>>;
export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export interface Connection {
  readonly state: "up" | "lost" | "signed out";
  /** When the server last answered. */
  readonly since: number;
}

export interface QueryOptions {
  /** Asks again after so many milliseconds. */
  readonly every?: number | false;
  /** Asks again when this changes, and shows the last answer meanwhile. */
  readonly revision?: unknown;
  readonly enabled?: boolean;
}

export interface Pages<Answer> {
  readonly data: Answer[] | undefined;
  readonly error: Error | null;
  readonly hasNextPage: boolean;
  readonly isFetching: boolean;
  fetchNextPage(): unknown;
}

export class Failure extends Error {
  constructor(
    /** 0 if there was no answer. */
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const SHELL: DOMStringMap = document.getElementById("console")?.dataset ?? {};
export const TOKEN_KEY = "purlin-token";
const TIMEOUT_MS = 30_000;
const RETRY_MS = 2000;

let connection: Connection = { state: "up", since: Date.now() };
let lastAnswer = Date.now();
const listeners = new Set<() => void>();

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { networkMode: "always", retry: (_, error) => isOutage(error), retryDelay: RETRY_MS, staleTime: 1000 },
  },
});

export function isOutage(error: unknown): boolean {
  return error instanceof Failure && [0, 502, 503, 504].includes(error.status);
}

function noteConnection(state: Connection["state"]): void {
  if (state === "up") lastAnswer = Date.now();
  if (state === connection.state) return;
  connection = { state, since: lastAnswer };
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useConnection(): Connection {
  return useSyncExternalStore(subscribe, () => connection);
}

export function withParams(path: string, params: Params = {}): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== "");
  return given.length > 0
    ? `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`
    : path;
}

/** Escapes a name of several parts, such as a stack's, for a path. */
export function escaped(name: string): string {
  return name
    .split("/")
    .map((part) => encodeURIComponent(/^\.+$/.test(part) ? ` ${part}` : part))
    .join("/");
}

export function newKey(): string {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(16).padStart(8, "0")).join("");
}

/** `path` comes after `/api/`. The server applies a change once for each `key`. */
export async function request<Answer>(method: Method, path: string, body?: unknown, key = newKey()): Promise<Answer> {
  const headers = {
    "x-purlin-console": "1",
    ...(SHELL.local && { authorization: `token ${encodeURIComponent(localStorage.getItem(TOKEN_KEY) ?? "")}` }),
    ...(method !== "GET" && { "idempotency-key": key, "content-type": "application/json" }),
  };
  let status = 0;
  let text = "";
  try {
    const response = await fetch(`/api/${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    text = await response.text();
    status = response.status;
  } catch {
    // The status 0 says it.
  }
  const failure = status >= 200 && status < 300 ? undefined : new Failure(status, explain(status, text));
  noteConnection(isOutage(failure) ? "lost" : status === 401 ? "signed out" : "up");
  if (failure) throw failure;
  return (text ? JSON.parse(text) : undefined) as Answer;
}

function explain(status: number, text: string): string {
  try {
    const { message, diagnostics = [] } = JSON.parse(text) as {
      message: string;
      diagnostics?: { summary: string; range?: { begin?: { line?: number } } }[];
    };
    const sentence = message
      .replace(/^[A-Z][\w ]+: /, "")
      .replace(/^./, (letter) => letter.toUpperCase())
      .replace(/\.?$/, ".");
    return [
      sentence,
      ...diagnostics.map(({ summary, range }) =>
        range?.begin?.line ? `Line ${range.begin.line}: ${summary}` : summary,
      ),
    ].join("\n");
  } catch {
    return status === 0 ? "The server does not answer." : `The server has answered with the status ${status}.`;
  }
}

/** A server counts requests without a valid session as failed sign-ins, so polling stops. */
function interval(every: QueryOptions["every"]): () => number | false {
  return () => (connection.state !== "signed out" && every) || false;
}

export function useGet<Answer>(path: string, { every, revision, enabled }: QueryOptions = {}): UseQueryResult<Answer> {
  return useQuery({
    queryKey: [path, revision],
    queryFn: () => request<Answer>("GET", path),
    placeholderData: (last, query) => (query?.queryKey[0] === path ? last : undefined),
    refetchInterval: interval(every),
    enabled,
  });
}

/** `next` gives the parameters that lead from a page to the one after it. */
export function usePages<Answer>(
  path: string,
  params: Params,
  next: (page: Answer, count: number) => Params | undefined,
  { every, enabled }: QueryOptions = {},
): Pages<Answer> {
  const { data, error, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey: [path, params],
    queryFn: ({ pageParam }) => request<Answer>("GET", withParams(path, { ...params, ...pageParam })),
    initialPageParam: {} as Params,
    getNextPageParam: (page, pages) => next(page, pages.length),
    placeholderData: keepPreviousData,
    refetchInterval: interval(every),
    enabled,
  });
  return { data: data?.pages, error, hasNextPage, isFetching, fetchNextPage };
}
