import type { Documented } from "@purlin/schema";
import { snake, title } from "./names.js";

const FENCE_NAMES: Readonly<Record<string, RegExp>> = {
  nodejs: /^(typescript|ts)$/,
  python: /^(python|py)$/,
  go: /^go$/,
};
const PROGRAM_FENCE = /^(typescript|ts|python|py|go|csharp|java|yaml|hcl|terraform|pulumi)$/;

/**
 * A description as one language's users need it. Where the same example is given in several languages, only that
 * language's is kept. Without a language all of them are.
 */
export function prose(description: string, language?: string): string {
  const wanted = FENCE_NAMES[language ?? ""];
  const isMultilingual = description.includes("```typescript") && description.includes("```python");
  return description
    .replace(/\r\n?|[\u2028\u2029\x85]/g, "\n")
    .replace(/[^\P{Cc}\n\t]|[\ufeff\u202a-\u202e\u2066-\u2069]|\p{Cs}/gu, "")
    .replace(
      /<span( pulumi-lang-\w+="[^"]*")+>([^<]*)<\/span>/g,
      (whole, _, text: string) => new RegExp(`-${language}="([^"]*)"`).exec(whole)?.[1] ?? text,
    )
    .replace(/\{\{% ref ([^\s{]+) %\}\}/g, (_, reference: string) => referredName(reference, language))
    .replace(/\{\{% \/?examples? %\}\}|<!--(Start|End) PulumiCodeChooser -->/g, "")
    .replace(/^```(\w+)\n[^]*?(^```|$(?![^]))/gm, (whole, name: string) =>
      language && isMultilingual && PROGRAM_FENCE.test(name) && !wanted?.test(name) ? "" : whole,
    )
    .replace(/(?<![ \t])[ \t]+$/gm, "")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** The name of the member or the property that a reference into a schema ends with. */
function referredName(reference: string, language: string | undefined): string {
  const name = reference.split(/[:/]/).at(-1) ?? "";
  const isType = /#\/(resources|types)\//.test(reference) && !/[pP]roperties\/[^/]*$/.test(reference);
  if (language === "go") return title(name);
  return language === "python" && !isType ? snake(name) : name;
}

/** The lines of a doc comment, with no delimiters and nothing escaped yet. */
export function commentLines(
  { description = "", deprecation }: Partial<Documented>,
  language: string,
  deprecatedTag: string,
): string[] {
  const parts = [
    prose(description, language),
    deprecation && `${deprecatedTag} ${prose(deprecation, language)}`.trim(),
  ].filter(Boolean);
  return parts.length > 0 ? parts.join("\n\n").split("\n") : [];
}
