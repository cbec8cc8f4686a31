// What the manual refers to exists: pages, headings, files, commands and flags.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { findCommand, readArguments } from "../../packages/cli/src/syntax/pulumi-syntax.js";
import { flagsOf } from "../../packages/cli/src/syntax/tree.js";
import { REPOSITORY } from "../support/sandbox.js";

const FENCED = /^ *```(\w*).*\n([^]*?)^ *```$/gm;

const read = (path: string) => readFileSync(join(REPOSITORY, path), "utf8");
const filesLike = (...patterns: string[]) =>
  execFileSync("git", ["ls-files", "--", ...patterns.map((each) => `:(glob)${each}`)], {
    cwd: REPOSITORY,
    encoding: "utf8",
  })
    .trim()
    .split("\n");
const PAGES = filesLike("*.md", "docs/*.md", "packages/*/README.md", "examples/*/README.md");
const WRITTEN = PAGES.filter((page) => page !== "docs/cli.md");

function anchorsOf(page: string): string[] {
  const headings =
    read(page)
      .replace(FENCED, "")
      .match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("each link leads to a file, and to a heading in it", () => {
  const dead = PAGES.flatMap((page) => {
    const prose = read(page)
      .replace(FENCED, "")
      .replace(/`[^`]*`/g, "");
    return [...prose.matchAll(/]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      const exists = existsSync(join(REPOSITORY, target)) && (!anchor || anchorsOf(target).includes(anchor));
      return exists ? [] : [`${page}: ${link}`];
    });
  });
  expect(dead).toEqual([]);
});

test("each command that a page names has the flags that it is shown with", () => {
  const wrong = WRITTEN.flatMap((page) => {
    const blocks = [...read(page).matchAll(FENCED)].map(([, , text]) => text!.replaceAll("\\\n", ""));
    const spans = [
      ...read(page)
        .replace(FENCED, "")
        .matchAll(/`([^`]*)`/g),
    ].map(([, text]) => text!.replaceAll("\n", " "));
    const lines = [...blocks, ...spans]
      .map((code) => code.replace(/'.*?'|".*?"/g, "quoted"))
      .flatMap((code) => code.match(/(?<=^|[ (])purlin [a-z-][^#|;&)>\n]*/gm) ?? []);
    return lines.flatMap((line) => {
      try {
        // Prose may name a flag without its value.
        const found = findCommand(line.trim().split(/ +/).slice(1));
        readArguments({ ...found, rest: [...found.rest, "value"] }, flagsOf(found.command));
        return [];
      } catch (error) {
        return [`${page}: ${line}: ${String(error)}`];
      }
    });
  });
  expect(wrong).toEqual([]);
});

test("each page with a block of commands has a test that reads it", () => {
  const tests = filesLike("e2e/**/*.ts").map(read).join("\n");
  const withCommands = WRITTEN.filter((page) => page.startsWith("docs/") && /^```(sh|console)$/m.test(read(page)));
  const isRead = (page: string) => new RegExp(`(Page|textsOf|Guide|follow)\\((user, )?"${basename(page)}"`).test(tests);
  expect(withCommands.filter((page) => !isRead(page))).toEqual([]);
});
