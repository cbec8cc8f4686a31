// What every page has around it: the navigation, and word of a lost connection.
import {
  Boxes,
  Building2,
  KeyRound,
  Layers,
  LogOut,
  type LucideIcon,
  Menu,
  ScrollText,
  SlidersHorizontal,
  SunMoon,
  User,
  Users,
  Waypoints,
  Webhook,
} from "lucide-react";
import { type ReactNode, use, useEffect, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { PAGES } from "../src/layout/pages.js";
import { useConnection } from "./client.js";
import { allows, SessionContext } from "./context.js";
import { Time } from "./parts/basics.js";

export const THEME_KEY = "purlin-theme";

export function Frame({ children }: { children: ReactNode }): ReactNode {
  const { user, isAdmin, organizations, backend } = use(SessionContext);
  const [path] = useLocation();
  const [isMenuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  const firstPath = useRef<string>(path);
  useEffect(() => {
    if (firstPath.current === path) return;
    firstPath.current = "";
    setMenuOpen(false);
    scrollTo(0, 0);
    // A link that has left the page would leave the keyboard nowhere.
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [path]);
  const isStackPage = path.split("/").length > 3;
  const item = (href: string, Icon: LucideIcon, label: string): ReactNode => (
    <Link
      href={href}
      aria-current={
        (href === "/" ? path === "/" || isStackPage : !isStackPage && path.startsWith(href)) ? "page" : undefined
      }
    >
      <Icon />
      {label}
    </Link>
  );
  const administers = isAdmin || organizations.some(({ role }) => allows(role, "admin"));
  return (
    <div className="app">
      <a className="skip" href="#main" onClick={(event) => (event.preventDefault(), main.current?.focus())}>
        Skip to the content
      </a>
      <header className={isMenuOpen ? "sidebar open" : "sidebar"}>
        <div className="brand">
          <Link href="/">
            <img src="/console.svg" alt="" />
            Purlin
          </Link>
          <button
            type="button"
            className="icon"
            aria-label="Menu"
            aria-expanded={isMenuOpen}
            onClick={() => setMenuOpen(!isMenuOpen)}
          >
            <Menu />
          </button>
        </div>
        <nav aria-label="Main">
          {item(PAGES.stacks, Layers, "Stacks")}
          {item(PAGES.search, Boxes, "Resources")}
          {item(PAGES.references, Waypoints, "References")}
          {!backend && (
            <>
              {item(PAGES.environments, SlidersHorizontal, "Environments")}
              <p>Settings</p>
              {item(PAGES.tokens, KeyRound, "Tokens")}
            </>
          )}
          {isAdmin && item(PAGES.users, User, "Users")}
          {administers && (
            <>
              {item(PAGES.members, Building2, "Members")}
              {item(PAGES.teams, Users, "Teams")}
              {item(PAGES.webhooks, Webhook, "Webhooks")}
              {item(PAGES.audit, ScrollText, "Audit log")}
            </>
          )}
        </nav>
        <div className="account">
          <span>
            {backend ? (
              <>
                <b>Read-only</b>
                <small>{backend}</small>
              </>
            ) : (
              <b>{user}</b>
            )}
          </span>
          <button
            type="button"
            className="icon"
            aria-label="Switch between light and dark"
            title="Light or dark"
            onClick={switchTheme}
          >
            <SunMoon />
          </button>
          {!backend && (
            <form method="post" action="/sign-out">
              <button className="icon" aria-label="Sign out" title="Sign out">
                <LogOut />
              </button>
            </form>
          )}
        </div>
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        <ConnectionBanner />
        {children}
      </main>
    </div>
  );
}

function ConnectionBanner(): ReactNode {
  const { state, since } = useConnection();
  if (state === "up") return null;
  return (
    <p role="alert" className="banner">
      {state === "lost" ? (
        "The connection to the server is lost, and the page keeps trying. "
      ) : (
        <>
          Your session has ended.{" "}
          <a href={location.href} target="_blank">
            Sign in again
          </a>
          , and come back here.{" "}
        </>
      )}
      It shows what was known at <Time at={since} isExact />.
    </p>
  );
}

/** A choice that agrees with the system's is forgotten, so that the page follows the system again. */
function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (document.documentElement.dataset.theme ?? system) === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = next;
  if (next === system) localStorage.removeItem(THEME_KEY);
  else localStorage.setItem(THEME_KEY, next);
}
