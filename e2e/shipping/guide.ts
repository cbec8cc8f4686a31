import { blocksOf } from "../manual/page.js";

/** A page of `docs` as one script: it runs each `sh` block, and writes each block that has a title to that path. */
export function scriptOfGuide(page: string): string {
  const steps = blocksOf(page).map(({ language, title, text }) => {
    if (title) return `mkdir -p "$(dirname ${title})"\ncat > ${title} <<'END_OF_FILE'\n${text}END_OF_FILE\n`;
    return language === "sh" ? text : "";
  });
  return `set -ex\n${steps.join("")}`;
}
