import { readFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "../support/sandbox.js";

const BLOCK = /^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$/gms;

/** A page of `docs` as one script: it runs each `sh` block, and writes each block that has a title to that path. */
export function scriptOfGuide(page: string): string {
  const blocks = [...readFileSync(join(REPOSITORY, "docs", page), "utf8").matchAll(BLOCK)];
  const steps = blocks.map(([, language, path, text]) => {
    if (path) return `mkdir -p "$(dirname ${path})"\ncat > ${path} <<'END_OF_FILE'\n${text}END_OF_FILE\n`;
    return language === "sh" ? text : "";
  });
  return `set -ex\n${steps.join("")}`;
}
