import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "../support/sandbox.js";

/** A repository with one commit: the files here as they are, committed or not. */
export function copyRepository(target: string): void {
  const git = (cwd: string, ...args: string[]) => execFileSync("git", args, { cwd, encoding: "utf8" });
  const files = git(REPOSITORY, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files.filter((each) => each && existsSync(join(REPOSITORY, each))))
    cpSync(join(REPOSITORY, file), join(target, file), { recursive: true, verbatimSymlinks: true });
  git(target, "init", "--quiet", "--initial-branch=main");
  git(target, "add", "--all");
  git(target, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--quiet", "--message=All");
}
