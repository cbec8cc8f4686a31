// Reads and parses a program, and the folders of its components.
import { posix } from "node:path";
import { type Block, type Comment, parseFile, SourceFile } from "@purlin/hcl";
import type { ProgramSource } from "../source.js";
import { type Declaration, declarationsOf } from "./declarations.js";
import type { Reporter } from "./reporter.js";

export interface Folder {
  readonly path: string;
  readonly files: ReadonlyMap<string, string>;
  readonly declarations: readonly Declaration[];
  readonly dangling: readonly Comment[];
  /** The folder that each `component` block refers to. */
  readonly callees: ReadonlyMap<Block, Folder>;
}

const MAX_COMPONENT_DEPTH = 32;

export function className(path: string): string {
  const words = posix.basename(path).split(/[-._ ]/);
  return words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
}

/** Returns the type token of the component in a folder. It is part of the URN of every resource in the component. */
export function componentToken(path: string): string {
  return `components:index:${className(path)}`;
}

/** Reads the root folder and those of its components. A component comes before its users, so the root is last. */
export async function readFolders(source: ProgramSource, reporter: Reporter): Promise<Folder[]> {
  const folders = new Map<string, Folder>();
  async function read(path: string, callers: readonly string[]): Promise<Folder> {
    const files = new Map([...(await source(path))].sort(([a], [b]) => (a < b ? -1 : 1)));
    const parsed = [...files].map(([name, text]) => parseFile(new SourceFile(posix.join(path, name), text)));
    for (const diagnostic of parsed.flatMap(({ diagnostics }) => diagnostics)) reporter.add(diagnostic);
    const bodies = parsed.map(({ body }) => body);
    const declarations = declarationsOf(bodies, reporter);
    const callees = new Map<Block, Folder>();
    const chain = [...callers, path];
    for (const { item } of declarations) {
      const label = item.kind === "block" && item.type === "component" && item.labels[1];
      if (!label) continue;
      const target = posix.join(path, label.value).replace(/\/$/, "").replace(/^\.$/, "");
      if (posix.isAbsolute(label.value)) reporter.error(label.range, "a component's folder has to be relative");
      else if (chain.includes(target)) {
        const cycle = [...chain.slice(chain.indexOf(target)), target].map((each) => each || ".");
        reporter.error(label.range, `there is a cycle of components: ${cycle.join(" -> ")}`);
      } else if (chain.length > MAX_COMPONENT_DEPTH)
        reporter.error(label.range, `components are nested more than ${MAX_COMPONENT_DEPTH} levels deep`);
      else {
        const callee = folders.get(target) ?? (await read(target, chain));
        if (callee.files.size > 0) callees.set(item, callee);
        else reporter.error(label.range, `there are no .pp files in ${target}`);
      }
    }
    const folder = { path, files, declarations, callees, dangling: bodies.flatMap(({ dangling = [] }) => dangling) };
    folders.set(path, folder);
    return folder;
  }
  await read("", []);
  return [...folders.values()];
}
