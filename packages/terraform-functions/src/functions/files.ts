// Paths, files and templates.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { posix, resolve } from "node:path";
import { EvaluationError, parseTemplate, SourceFile, type Value } from "@purlin/hcl";
import { errnoOf } from "@purlin/model";
import { STRING } from "../types.js";
import { fail, setOf } from "../values.js";
import { type Context, define, type Definition, impure, mappingOf, textOf } from "./define.js";

const GLOB = /\*\*\/|\/\*\*$|\*+|\?|\[[!^]?[^\]]+\]|\\.|[^]/g;
const MAX_FOLDER_DEPTH = 64;

function clean(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, "");
}

function expand({ home }: Context, path: string): string {
  if (!path.startsWith("~")) return path;
  return /^~(\/|$)/.test(path) ? clean(home + path.slice(1)) : fail("only one's own home folder can be named with ~");
}

function onDisk<T>(context: Context, path: string, work: (path: string) => T): T {
  const whole = resolve(context.directory, expand(context, path));
  try {
    return work(whole);
  } catch (error) {
    return fail(`the path cannot be read (${errnoOf(error)})`);
  }
}

export function readBytes(context: Context, path: string): Buffer {
  return onDisk(context, path, (whole) => readFileSync(whole));
}

function patternOf(glob: string): RegExp {
  let open = 0;
  const source = glob.replace(GLOB, (part) => {
    if (part === "**/") return "(?:.*/)?";
    if (part === "/**" || glob === "**") return part === "/**" ? "/.*" : ".*";
    if (part.startsWith("*")) return "[^/]*";
    if (part === "?") return "[^/]";
    if (/^\[.+\]$/.test(part)) return part.replace(/^\[!/, "[^");
    if (part === "{") return (open++, "(?:");
    if (open > 0 && (part === "," || part === "}")) return part === "," ? "|" : (open--, ")");
    return part.slice(-1).replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  try {
    return new RegExp(`^${source}$`, "su");
  } catch {
    return fail("the pattern is not valid");
  }
}

function fileSet(this: Context, path: string, given: string): Value {
  const glob = clean(given);
  const pattern = patternOf(glob);
  const found: string[] = [];
  function visit(folder: string, prefix: string, depth: number): void {
    if (depth === 0 || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
    for (const name of readdirSync(folder)) {
      const whole = resolve(folder, name);
      if (!statSync(whole, { throwIfNoEntry: false })?.isFile()) visit(whole, `${prefix}${name}/`, depth - 1);
      else if (pattern.test(prefix + name)) found.push(prefix + name);
    }
  }
  // Only the folders that the pattern can match are read.
  const fixed = /^[^*?[{\\]*\//.exec(glob)?.[0] ?? "";
  const depth = glob.includes("**") ? MAX_FOLDER_DEPTH : glob.slice(fixed.length).split("/").length;
  onDisk(this, path, (root) => visit(resolve(root, `./${fixed}`), fixed, depth));
  return setOf(found, STRING);
}

function render(context: Context, text: string, variables: Value): Value {
  const { expression, diagnostics } = parseTemplate(new SourceFile("", text, { verbatim: true }));
  const [broken] = diagnostics;
  if (broken) fail(`the template is not valid, at line ${broken.range.file.position(broken.range.start).line}`);
  try {
    return context.render(expression, mappingOf(variables));
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
    const { range } = error.diagnostic;
    return fail(`in line ${range.file.position(range.start).line} of the template, ${error.message}`);
  }
}

export const FILES: readonly Definition[] = [
  define("basename(path: string): string", (path: string) => (path ? posix.basename(path) || "/" : ".")),
  define("dirname(path: string): string", (path: string) => clean(path.slice(0, path.lastIndexOf("/") + 1))),
  ...[
    define("abspath(path: string): string", function (this: Context, path: string) {
      return resolve(this.directory, path);
    }),
    define("pathexpand(path: string): string", function (this: Context, path: string) {
      return expand(this, path);
    }),
    define("file(path: string): string", function (this: Context, path: string) {
      return textOf(readBytes(this, path));
    }),
    define("filebase64(path: string): string", function (this: Context, path: string) {
      return readBytes(this, path).toString("base64");
    }),
    define("fileexists(path: string): bool", function (this: Context, path: string) {
      const facts = onDisk(this, path, (whole) => statSync(whole, { throwIfNoEntry: false }));
      return facts !== undefined && (facts.isFile() || fail("the path is not a regular file"));
    }),
    define("fileset(path: string, pattern: string): set(string)", fileSet),
    define("templatefile(path: string, variables: any): any", function (this: Context, path: string, variables: Value) {
      return render(this, textOf(readBytes(this, path)).replace(/^\uFEFF/, ""), variables);
    }),
    define(
      "templatestring(text: string, variables: any): any",
      function (this: Context, text: string, variables: Value) {
        return render(this, text, variables);
      },
    ),
  ].map(impure),
];
