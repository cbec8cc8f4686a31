// The stacks that a git diff touches.
import { readFileSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { PurlinError } from "@purlin/model";
import { tryTool } from "@purlin/plugin-kit";
import { affectedBy } from "@purlin/stack-graph";
import type { Workspace } from "../workspace.js";
import type { Member, Members } from "./members.js";

/** It compares the working tree with the commit where it branched off `reference`. Files that are not yet tracked count. */
export async function changedSince(
  { options: { cwd, env } }: Workspace,
  members: Members,
  reference: string,
): Promise<Set<Member>> {
  async function git(folder: string, ...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await tryTool({
      label: "git",
      command: "git",
      args: ["--no-optional-locks", ...args],
      cwd: folder,
      env,
    });
    if (code === 0) return stdout;
    throw new PurlinError(
      "USAGE",
      `git cannot compare with ${reference}: ${stderr.trim().split("\n")[0] || "they have no commit in common"}`,
      {
        hint: "In CI, fetch that branch with its history.",
      },
    );
  }
  const top = (await git(cwd, "rev-parse", "--show-toplevel")).trimEnd();
  const list = async (...args: string[]): Promise<string[]> => (await git(top, ...args)).split("\0").filter(Boolean);
  const base = (await git(top, "merge-base", "--end-of-options", reference, "HEAD")).trim();
  const [edited, untracked, tracked] = await Promise.all([
    list("diff", "-z", "--name-only", "--no-renames", base, "--"),
    list("ls-files", "-z", "--others", "--exclude-standard"),
    list("ls-files", "-z"),
  ]);
  const here = relative(top, realpathSync(cwd));
  const inRepository = (path: string): string => join(here, relative(cwd, path));
  const isAffected = affectedBy(new Set([...edited, ...untracked]), {
    files: [...tracked, ...untracked, ...edited],
    projects: members.directories.map(inRepository),
    read(path) {
      try {
        return readFileSync(join(top, path), "utf8");
      } catch {
        return "";
      }
    },
  });
  const startsOf = ({ directory, project, files }: Member): string[] => [
    directory,
    project?.programDirectory ?? directory,
    ...files,
  ];
  return new Set([...members.all.values()].filter((member) => isAffected(startsOf(member).map(inRepository))));
}
