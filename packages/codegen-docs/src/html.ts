import { Names } from "@purlin/codegen-core";
import MarkdownIt from "markdown-it";

export const escape: (text: string) => string = new MarkdownIt().utils.escapeHtml;

export function anchor(href: string, text: string): string {
  return `<a href="${escape(href)}">${escape(text)}</a>`;
}

/** Renders a heading and a table whose cells are HTML. Returns nothing if there are no rows. */
export function tableSection(heading: string, rows: readonly (readonly string[])[], level = 2): string {
  if (rows.length === 0) return "";
  const lines = rows.map((cells) => `<tr>${cells.map((cell) => `<td>${cell}</td>`).join("")}</tr>`);
  return `<h${level}>${escape(heading)}</h${level}>\n<table>\n${lines.join("\n")}\n</table>`;
}

export function page(title: string, root: string, breadcrumbs: readonly string[], body: readonly string[]): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escape(title)}</title>
<link rel="stylesheet" href="${root}style.css">
<script src="${root}search.js" defer></script>
<script src="${root}tabs.js" defer></script>
</head>
<body>
<header>
<nav aria-label="Modules">${breadcrumbs.join(" / ")}</nav>
<input type="search" id="search" placeholder="Search" aria-label="Search" data-root="${root}">
</header>
<section id="results" aria-label="Results" hidden></section>
${withContents(body.filter(Boolean).join("\n"))}
</body>
</html>
`;
}

/** Gives each heading an ID, and lists the headings if there are several. A schema's text is escaped, so it has none. */
function withContents(body: string): string {
  const ids = new Names(["search", "results"]);
  const items: string[] = [];
  const main = body.replace(/<h([23])>(.*?)<\/h\1>/g, (_, level: string, heading: string) => {
    const text = heading.replace(/<[^>]*>/g, "");
    const id = ids.claim(text.toLowerCase().replace(/[^a-z0-9]+/g, "_"));
    items.push(`<li class="level-${level}"><a href="#${id}">${text}</a></li>`);
    return `<h${level} id="${id}">${heading}</h${level}>`;
  });
  const contents = `<nav class="contents" aria-label="Contents"><ul>\n${items.join("\n")}\n</ul></nav>\n`;
  return `${items.length > 1 ? contents : ""}<main>\n${main}\n</main>`;
}
