// One piece of code in several languages. `static/tabs.js` shows one at a time.
import { escape } from "./html.js";

/** In the order of the tabs, each with the names that code blocks and runtimes have for it. */
const LANGUAGES: Readonly<Record<string, readonly string[]>> = {
  TypeScript: ["typescript", "ts", "nodejs"],
  JavaScript: ["javascript", "js"],
  Python: ["python", "py"],
  Go: ["go"],
  "C#": ["csharp"],
  Java: ["java"],
  YAML: ["yaml"],
  HCL: ["hcl", "terraform"],
};
const ORDER = Object.keys(LANGUAGES);

export function languageOf(name: string): string | undefined {
  return ORDER.find((language) => LANGUAGES[language]?.includes(name));
}

/** `versions` has the code by language. */
export function tabs(versions: ReadonlyMap<string, string>): string {
  const languages = new Set([...ORDER.filter((language) => versions.has(language)), ...versions.keys()]);
  const panels = [...languages].map(
    (language) =>
      `<section data-language="${escape(language)}"><pre><code>${escape(versions.get(language) ?? "")}</code></pre></section>`,
  );
  return `<div class="tabs">\n${panels.join("\n")}\n</div>\n`;
}
