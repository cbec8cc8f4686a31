// What pages know of the user, the stack and the address.
import type { UseQueryResult } from "@tanstack/react-query";
import { createContext, use, useEffect } from "react";
import { useSearchParams } from "wouter";
import type { Page, Session, StackFacts, StackViews } from "../src/api.js";
import { escaped, type Pages, type Params, type QueryOptions, useGet, usePages, withParams } from "./client.js";

export const SessionContext = createContext<Session>({ user: "", isAdmin: false, organizations: [] });
export const StackContext = createContext<StackFacts>({
  name: "",
  role: "",
  resourceCount: 0,
  tags: {},
  isRunning: false,
  updates: [],
});

/** How often a page asks for news, in milliseconds. */
export const LIVE = 1500;
export const IDLE = 5000;

const ROLES = ["outputs", "view", "read", "write", "admin"];

/** It decides only what is offered. The server checks each request. */
export function allows(role: string | undefined, needed: "view" | "read" | "write" | "admin"): boolean {
  return ROLES.indexOf(role?.split(" ")[0] ?? "") >= ROLES.indexOf(needed);
}

export function stackPath(stack: string, rest = "", params?: Params): string {
  return withParams(`/${escaped(stack)}${rest}`, params);
}

export function updatePath(stack: string, id: string): string {
  return stackPath(stack, `/${/^\d{1,9}$/.test(id) ? "updates" : "previews"}/${encodeURIComponent(id)}`);
}

/** A parameter of the address, so that a reload and a link keep it. */
export function useParam(name: string): [string, (value: string) => void] {
  const [params, setParams] = useSearchParams();
  function set(value: string): void {
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: true });
  }
  return [params.get(name) ?? "", set];
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · Purlin`), [title]);
}

/** It asks again whenever the stack has changed, and keeps asking while an update runs. */
export function useView<Name extends keyof StackViews>(
  view: Name,
  params?: Params,
  options?: QueryOptions,
): UseQueryResult<StackViews[Name]> {
  const { name, updates, isRunning } = use(StackContext);
  return useGet(withParams(`console/stacks/${escaped(name)}/${view}`, params), {
    revision: updates[0],
    every: isRunning && IDLE,
    ...options,
  });
}

export function usePagedView<Name extends keyof StackViews>(
  view: Name,
  params: Params,
  options?: QueryOptions,
): Pages<StackViews[Name]> {
  const { name } = use(StackContext);
  return usePages<StackViews[Name]>(
    `console/stacks/${escaped(name)}/${view}`,
    params,
    (page) => nextSkip(page as Page<unknown>),
    options,
  );
}

export function nextSkip({ next }: Page<unknown>): Params | undefined {
  return next === undefined ? undefined : { skip: next };
}
