import { QueryClientProvider } from "@tanstack/react-query";
import { Component, type ReactNode } from "react";
import { createRoot } from "react-dom/client";
import { Link, Route, Switch, useLocation } from "wouter";
import type { Session } from "../src/api.js";
import { PAGES, STACK_PAGE } from "../src/layout/pages.js";
import { Failure, queryClient, SHELL, TOKEN_KEY, useConnection, useGet } from "./client.js";
import { IDLE, SessionContext } from "./context.js";
import { Frame, THEME_KEY } from "./frame.js";
import { MembersPage, TeamsPage, TokensPage, UsersPage } from "./pages/access.js";
import { AuditPage } from "./pages/audit.js";
import { Entrance, SignInPage } from "./pages/entrance.js";
import { EnvironmentPage, EnvironmentsPage } from "./pages/environments.js";
import { ComparePage, UpdatesPage } from "./pages/history.js";
import { GraphPage, ResourcePage, ResourcesPage } from "./pages/resources.js";
import { RunPage, RunsPage } from "./pages/runs.js";
import { SchedulesPage } from "./pages/schedules.js";
import { OverviewPage, StackFrame } from "./pages/stack.js";
import { StackSettingsPage } from "./pages/stack-settings.js";
import { ReferencesPage, SearchPage, StacksPage } from "./pages/stacks.js";
import { UpdatePage } from "./pages/update.js";
import { WebhooksPage } from "./pages/webhooks.js";
import { Heading, Notice } from "./parts/basics.js";
import "./styles/base.css";
import "./styles/frame.css";
import "./styles/parts.css";
import "./styles/pages.css";

type Pages = Partial<Record<keyof typeof PAGES, () => ReactNode>>;

const EVERYWHERE = {
  stacks: StacksPage,
  references: ReferencesPage,
  search: SearchPage,
  overview: OverviewPage,
  resources: ResourcesPage,
  resource: ResourcePage,
  graph: GraphPage,
  updates: UpdatesPage,
  update: UpdatePage,
  compare: ComparePage,
} satisfies Pages;
const ON_A_SERVER: Required<Omit<Pages, keyof typeof EVERYWHERE>> = {
  environments: EnvironmentsPage,
  environment: EnvironmentPage,
  audit: AuditPage,
  tokens: TokensPage,
  users: UsersPage,
  members: MembersPage,
  teams: TeamsPage,
  webhooks: WebhooksPage,
  preview: UpdatePage,
  runs: RunsPage,
  run: RunPage,
  schedules: SchedulesPage,
  stackSettings: StackSettingsPage,
};

/** Keeps the navigation when a page fails to draw. */
class Guard extends Component<{ path: string; children: ReactNode }, { path?: string; error?: Error | undefined }> {
  override state: { path?: string; error?: Error | undefined } = {};

  static getDerivedStateFromError(error: Error): object {
    return { error };
  }

  static getDerivedStateFromProps({ path }: { path: string }, state: { path?: string }): object | null {
    return path === state.path ? null : { path, error: undefined };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? (
      <Notice tone="bad" title="This page has failed">
        <p>{error.message}</p>
      </Notice>
    ) : (
      this.props.children
    );
  }
}

function Console(): ReactNode {
  const { data: session, error } = useGet<Session>("console/session", { every: 3 * IDLE });
  const { state } = useConnection();
  const [path] = useLocation();
  if (!session && error instanceof Failure && error.status === 401) return <SignInPage />;
  if (!session)
    return error || state === "lost" ? (
      <Entrance title="The console cannot start">
        <p>{error?.message ?? "The server does not answer. This page keeps trying."}</p>
      </Entrance>
    ) : null;
  const pages = Object.entries({ ...EVERYWHERE, ...(!session.backend && ON_A_SERVER) });
  return (
    <SessionContext value={session}>
      <Frame>
        <Guard path={path}>
          <Switch>
            {pages.map(([name, Page]) => {
              const pattern = PAGES[name as keyof typeof PAGES];
              // With one key, a stack's frame stays when its tab changes, and so does the keyboard's focus.
              return (
                <Route key="page" path={pattern}>
                  {pattern.startsWith(STACK_PAGE) ? (
                    <StackFrame>
                      <Page />
                    </StackFrame>
                  ) : (
                    <Page />
                  )}
                </Route>
              );
            })}
            <Route>
              <Heading
                title="There is no such page"
                about={
                  <>
                    Check the address, or go to <Link href="/">the stacks</Link>.
                  </>
                }
              />
            </Route>
          </Switch>
        </Guard>
      </Frame>
    </SessionContext>
  );
}

const theme = localStorage.getItem(THEME_KEY);
if (theme) document.documentElement.dataset.theme = theme;

// `purlin console` prints its token in the fragment, which no request carries. It is not kept in a cookie, because every
// other server on loopback would get that.
const [, token] = /^#token=(.+)/.exec(location.hash) ?? [];
if (SHELL.local && token) {
  localStorage.setItem(TOKEN_KEY, token);
  history.replaceState(null, "", location.pathname + location.search);
}

createRoot(document.getElementById("console") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    {SHELL.signIn !== undefined ? (
      <SignInPage />
    ) : SHELL.problem ? (
      <Entrance title="That did not work">
        <p>{SHELL.problem}</p>
        <a className="button" href="/">
          Go to the console
        </a>
      </Entrance>
    ) : (
      <Console />
    )}
  </QueryClientProvider>,
);
