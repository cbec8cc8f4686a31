// A schema's descriptions as HTML.
import { cleanDescription } from "@purlin/codegen-core";
import MarkdownIt from "markdown-it";
import { languageOf, tabs } from "./tabs.js";

// Raw HTML stays text, a link cannot be a script, and no page loads an image from elsewhere.
const markdown = new MarkdownIt({ html: false }).disable("image");

type Token = ReturnType<typeof markdown.parse>[number];

export function renderMarkdown(description: string | undefined): string {
  return render(parse(description));
}

/** Splits a description at its first heading or example, so that a page can put its properties in between. */
export function renderInParts(description: string | undefined): { introduction: string; examples: string } {
  const tokens = parse(description);
  const at = tokens.findIndex(
    (token) => (token.level === 0 && token.type === "heading_open") || exampleLanguage(token),
  );
  if (at < 0) return { introduction: render(tokens), examples: "" };
  const heading = tokens[at]?.tag === "h2" ? "" : "<h2>Usage</h2>\n";
  return { introduction: render(tokens.slice(0, at)), examples: heading + render(tokens.slice(at)) };
}

/** Renders the first paragraph, for a list of many members. */
export function summary(description: string | undefined): string {
  return markdown.renderInline(
    cleanDescription(description ?? "")
      .split(/\n\n|\n(?=#|```)/)[0]
      ?.replace(/^(#|```)[^]*/, "") ?? "",
  );
}

function parse(description: string | undefined): Token[] {
  return description ? markdown.parse(cleanDescription(description), {}) : [];
}

function exampleLanguage(token: Token | undefined): string | undefined {
  return token?.type === "fence" && token.level === 0 ? languageOf(token.info.trim()) : undefined;
}

/** Code blocks in different languages that follow each other are one example, and become tabs. */
function render(tokens: readonly Token[]): string {
  const parts: string[] = [];
  let rendered = 0;
  const renderUntil = (end: number): number =>
    parts.push(markdown.renderer.render(tokens.slice(rendered, end), markdown.options, {}));
  for (let at = 0; at < tokens.length;) {
    const versions = new Map<string, string>();
    for (;;) {
      const token = tokens[at + versions.size];
      const language = exampleLanguage(token);
      if (!token || !language || versions.has(language)) break;
      versions.set(language, token.content);
    }
    if (versions.size > 1) {
      renderUntil(at);
      parts.push(tabs(versions));
      rendered = at + versions.size;
    }
    at += Math.max(versions.size, 1);
  }
  renderUntil(tokens.length);
  return parts.join("");
}
