// Finds the stacks of a set, and what each depends on, without running a program.
import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { isPurlinError, PurlinError } from "@purlin/model";
import { Graph } from "@purlin/stack-graph";
import { findProject, type Project, StackFile } from "@purlin/workspace";
import pLimit from "p-limit";
import { glob } from "tinyglobby";
import { resolveStackConfig } from "../config/resolve.js";
import type { Sources } from "../environments/server.js";
import { fullName, openStack, type Stack } from "../stack.js";
import { stackExists } from "../stacks/life-cycle.js";
import { readStoredState } from "../state/update.js";
import type { Workspace } from "../workspace.js";
import { READS_AT_ONCE, referencesIn } from "./references.js";

export interface Member {
  /** `project/stack`. */
  readonly name: string;
  readonly directory: string;
  project?: Project | undefined;
  stack?: Stack;
  /** Why it cannot run. */
  problem?: PurlinError;
  /** The full names of the stacks that its state refers to. Undefined if that cannot be read. */
  references?: readonly string[];
  /** Its config file, and those of its environments. */
  readonly files: Set<string>;
  /** The full names of the stacks that its environment reads, each with the place where it does. */
  readonly reads: Sources["stacks"];
}

export interface Members {
  readonly all: ReadonlyMap<string, Member>;
  /** The folders of all projects, with or without the stack. */
  readonly directories: readonly string[];
  /** From `dependsOn`, and from environments. */
  readonly declared: Graph;
  /** Those, and the references in each state. */
  readonly known: Graph;
  /** Returns the member that a full name stands for, to a stack of this member. */
  readonly find: (from: Member, name: string) => Member | undefined;
}

const NOT_SEARCHED = ["**/node_modules/**", "**/venv/**", "**/vendor/**"];

export async function findMembers(workspace: Workspace, stack: string): Promise<Members> {
  const { cwd } = workspace.options;
  if (!/^([\w.-]+\/)?[\w.-]+$/.test(stack))
    throw new PurlinError("INVALID_STACK_NAME", `a set takes a name like dev or acme/dev, and not "${stack}"`);
  const files = await glob("**/Pulumi.{yaml,yml,json}", { cwd, ignore: NOT_SEARCHED, followSymbolicLinks: false });
  const directories = [...new Set(files.map((file) => dirname(join(cwd, file))))].sort();
  const limit = pLimit(READS_AT_ONCE);
  const all = new Map<string, Member>();
  for (const member of await Promise.all(
    directories.map((directory) => limit(openMember, workspace, directory, stack)),
  )) {
    const other = member && all.get(member.name);
    if (other) {
      const places = [other, member].map(({ directory }) => relative(cwd, directory) || ".");
      other.problem = new PurlinError("PROJECT_MISMATCH", `the projects in ${places.join(" and ")} have one name`, {
        hint: "Rename one of them, or run this in a folder that has only one.",
      });
    } else if (member) all.set(member.name, member);
  }
  if (all.size === 0) throw new PurlinError("STACK_NOT_FOUND", `no project at or below ${cwd} has the stack ${stack}`);

  const addressOf = ({ stack: own }: Member, name: string): string => `${own?.backend.info.url} ${name}`;
  const byAddress = new Map(
    [...all.values()].map((member) => [addressOf(member, member.stack ? fullName(member.stack.name) : ""), member]),
  );
  // A member that could not be opened has no address, and goes by its name.
  const unopened = (name: string): Member | undefined =>
    [all.get(name.replace(/^.*?\//, ""))].find((member) => !member?.stack);
  const find: Members["find"] = (from, name) => byAddress.get(addressOf(from, name)) ?? unopened(name);
  const namesOf = (member: Member | undefined, names: Iterable<string> = []): string[] =>
    [...names].flatMap((name) => (member && find(member, name)?.name) ?? []);
  for (const member of all.values()) await checkDependsOn(member, all);
  const declared = new Graph(all.keys(), (name) => [
    ...dependsOn(all.get(name)),
    ...namesOf(all.get(name), all.get(name)?.reads.keys()),
  ]);
  const known = new Graph(all.keys(), (name) => [
    ...declared.upstreamsOf(name),
    ...namesOf(all.get(name), all.get(name)?.references),
  ]);
  return { all, directories, declared, known, find };
}

/** Returns undefined for a project that has neither the stack nor a config file for it. */
async function openMember(root: Workspace, directory: string, text: string): Promise<Member | undefined> {
  const stackName = basename(text);
  const project = await findProject(directory).catch(asProblem);
  const name = `${project instanceof Error ? basename(directory) : project?.name}/${stackName}`;
  const member: Member = { name, directory, files: new Set(), reads: new Map() };
  if (!project || project instanceof Error) {
    if (["yaml", "yml", "json"].some((extension) => existsSync(join(directory, `Pulumi.${stackName}.${extension}`))))
      return { ...member, ...(project && { problem: project }) };
    return void root.notify(`this project is left out: ${project?.message}`);
  }
  member.project = project;
  try {
    const file = await StackFile.load(project, stackName);
    member.files.add(file.path);
    const stack = await openStack(root.forProject(project, name), text);
    member.stack = stack;
    const state = await readStoredState(stack, { allowInvalid: true }).catch((error: unknown) => {
      if (!isPurlinError(error, "STACK_NOT_FOUND")) throw error;
      member.references = [];
      if (file.exists)
        throw new PurlinError(error.code, error.message, {
          hint: `Run \`purlin stack init ${text}\` in ${directory}.`,
        });
    });
    if (!state) return undefined;
    member.references = referencesIn(state, stack.name);
    const sources: Sources = { files: member.files, stacks: new Map() };
    if (file.environment !== undefined) await resolveStackConfig(stack, file, { mode: "check", sources });
    for (const [read, place] of sources.stacks)
      member.reads.set(read.split("/").length > 2 ? read : `${stack.name.organization}/${read}`, place);
  } catch (error) {
    member.problem = asProblem(error);
  }
  return member;
}

function dependsOn(member: Member | undefined): string[] {
  return member?.project?.dependsOn.map((project) => `${project}/${basename(member.name)}`) ?? [];
}

/** A project outside the folder orders nothing, but a mistyped one must not pass for that. */
async function checkDependsOn(member: Member, all: ReadonlyMap<string, Member>): Promise<void> {
  const { project, stack } = member;
  if (!project || !stack) return;
  for (const [index, name] of dependsOn(member).entries()) {
    if (
      all.has(name) ||
      (await stackExists({ ...stack, name: { ...stack.name, project: dirname(name) } }).catch(() => false))
    )
      continue;
    member.problem ??= project.file.error(["dependsOn", index], `there is no stack ${name}`);
  }
}

function asProblem(error: unknown): PurlinError {
  if (isPurlinError(error)) return error;
  throw error;
}
