import type { Caller } from "../access/tokens.js";
import { Answer } from "../http/route.js";
import type { Refusal } from "../refusal.js";
import { type Content, type Html, html } from "./html.js";

export interface PageOptions {
  readonly title: string;
  readonly caller?: Caller;
  /** The browser keeps it up to date. */
  readonly isLive?: boolean;
  readonly status?: number;
}

export function page({ title, caller, isLive, status }: PageOptions, content: Content): Answer {
  const account =
    caller &&
    html`<a href="/">Stacks</a> <a href="/audit">Audit log</a>
      <form method="post" action="/sign-out">${caller.name} <button>Sign out</button></form>`;
  const { markup } = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width" />
        <title>${title} · Purlin</title>
        <link rel="stylesheet" href="/console.css" />
        <script src="/console.js" defer></script>
      </head>
      <body>
        <header><strong>Purlin</strong> ${account}</header>
        <main ${isLive && "data-live"}>
          <h1>${title}</h1>
          ${content}
        </main>
      </body>
    </html>`;
  return new Answer(markup, { "content-type": "text/html; charset=utf-8" }, status);
}

export function signInPage(next: string, problem?: string): Answer {
  return page(
    { title: "Sign in", status: 401 },
    html`${problem && html`<p class="error">${problem}</p>`}
      <form method="post" action="/sign-in">
        <input type="hidden" name="next" value="${next}" />
        <label>Access token <input type="password" name="token" size="40" required autofocus /></label>
        <button>Sign in</button>
      </form>`,
  );
}

export function failurePage({ status, message }: Refusal, url: string): Answer {
  if (status === 401) return signInPage(url.startsWith("/sign-") ? "/" : url);
  return page({ title: message, status }, html`<a href="/">All stacks</a>`);
}

export function table(headings: readonly string[], rows: readonly (readonly Content[])[]): Html {
  if (rows.length === 0) return html`<p class="dim">None.</p>`;
  const row = (cells: readonly Content[]): Html =>
    html`<tr>
      ${cells.map((cell) => html`<td>${cell}</td>`)}
    </tr>`;
  return html`<table>
    <thead>
      <tr>
        ${headings.map((heading) => html`<th>${heading}</th>`)}
      </tr>
    </thead>
    <tbody>
      ${rows.map(row)}
    </tbody>
  </table>`;
}

export function section(heading: string, content: Content): Html {
  return html`<h2>${heading}</h2>
    ${content}`;
}

export function link(path: string, query: Readonly<Record<string, string | undefined>>, text: Content): Html {
  const search = new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]));
  return html`<a href="${path}${search.size > 0 && `?${search.toString()}`}">${text}</a>`;
}

/** The word is also the class that colours it. */
export function badge(word: string): Html {
  return html`<span class="${word.replace(/\W/g, "-")}">${word}</span>`;
}

export function timeOf(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

export const ROWS_IN_A_PAGE = 200;

export function pageNumber(query: Readonly<Record<string, string | undefined>>): number {
  return /^[1-9]\d{0,5}$/.test(query.page ?? "") ? Number(query.page) : 1;
}

export function pager(query: Readonly<Record<string, string | undefined>>, hasMore: boolean): Html {
  const number = pageNumber(query);
  const turn = (by: number, text: string): Html => link("", { ...query, page: String(number + by) }, text);
  return html`<nav>${number > 1 && turn(-1, "Previous page")} ${hasMore && turn(1, "Next page")}</nav>`;
}

/** The page of `items` that the query names. */
export function paged<T>(
  query: Readonly<Record<string, string | undefined>>,
  items: readonly T[],
  draw: (shown: readonly T[]) => Content,
): Content {
  const end = pageNumber(query) * ROWS_IN_A_PAGE;
  return [draw(items.slice(end - ROWS_IN_A_PAGE, end)), pager(query, items.length > end)];
}
