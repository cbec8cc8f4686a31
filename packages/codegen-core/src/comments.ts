import type { Documented } from "@purlin/schema";
import { snake, title } from "./names.js";

const FENCE_NAMES: Readonly<Record<string, RegExp>> = {
  nodejs: /^(typescript|ts)$/,
  python: /^(python|py)$/,
  go: /^go$/,
};
const PROGRAM_FENCE = /^(typescript|ts|python|py|go|csharp|java|yaml|hcl|terraform|pulumi)$/;

/**
 * Prepares a schema's description for one language: it removes control characters and markup, and keeps only that
 * language's version of an example. Without a language, all versions are kept.
 */
export function cleanDescription(description: string, language?: string): string {
  const wanted = FENCE_NAMES[language ?? ""];
  const isMultilingual = description.includes("```typescript") && description.includes("```python");
  return description
    .replace(/\r\n?|[\u2028\u2029\x85]/g, "\n")
    .replace(/[^\P{Cc}\n\t]|[\ufeff\u202a-\u202e\u2066-\u2069]|\p{Cs}/gu, "")
    .replace(
      /<span( pulumi-lang-[^<>]*)>([^<]*)<\/span>/g,
      // A value may hold quotes of its own, so it ends only at the next attribute.
      (_, names: string, text: string) =>
        new RegExp(`-${language}="(.*?)"(?= pulumi-lang-|$)`, "s").exec(names)?.[1] ?? text,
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

/** Returns the name that a `{{% ref %}}` points to, in the casing of `language`. */
function referredName(reference: string, language: string | undefined): string {
  const name = reference.split(/[:/]/).at(-1) ?? "";
  const isType = /#\/(resources|types)\//.test(reference) && !/[pP]roperties\/[^/]*$/.test(reference);
  if (language === "go") return title(name);
  return language === "python" && !isType ? snake(name) : name;
}

/** Returns the lines of a doc comment. The caller adds the delimiters and escapes the text. */
export function commentLines(
  { description = "", deprecation }: Partial<Documented>,
  language: string,
  deprecatedTag: string,
): string[] {
  if (!description && !deprecation) return [];
  const parts = [
    cleanDescription(description, language),
    deprecation && `${deprecatedTag} ${cleanDescription(deprecation, language)}`.trim(),
  ].filter(Boolean);
  return parts.length > 0 ? parts.join("\n\n").split("\n") : [];
}
