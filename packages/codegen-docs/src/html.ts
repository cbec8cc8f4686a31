import { cleanDescription } from "@purlin/codegen-core";
import MarkdownIt from "markdown-it";

// Raw HTML stays text, a link cannot be a script, and no page loads an image from elsewhere.
const markdown = new MarkdownIt({ html: false }).disable("image");

export const escape: (text: string) => string = markdown.utils.escapeHtml;

export function renderMarkdown(description: string | undefined): string {
  return description ? markdown.render(cleanDescription(description)) : "";
}

export function summary(description: string | undefined): string {
  return markdown.renderInline(
    cleanDescription(description ?? "")
      .split(/\n\n|\n(?=#|```)/)[0]
      ?.replace(/^(#|```)[^]*/, "") ?? "",
  );
}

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
</head>
<body>
<header>
<nav>${breadcrumbs.join(" / ")}</nav>
<input type="search" id="search" placeholder="Search" aria-label="Search" data-root="${root}">
</header>
<ul id="results" hidden></ul>
<main>
${body.filter(Boolean).join("\n")}
</main>
</body>
</html>
`;
}
