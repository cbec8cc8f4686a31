import { relative } from "node:path";
import { PurlinError } from "@purlin/model";
import { type Graph, parseFilter, select } from "@purlin/stack-graph";
import { getTags } from "../stacks/tags.js";
import type { Workspace } from "../workspace.js";
import { changedSince } from "./changed.js";
import { findMembers, type Member, type Members } from "./members.js";
import type { Selection } from "./options.js";

/** The stacks that an operation runs. Its graphs have only those. */
export interface StackSet extends Pick<Members, "declared" | "known" | "find"> {
  readonly members: ReadonlyMap<string, Member>;
  /** With the stacks that are not selected. */
  readonly whole: Graph;
}

/** `only` names the stacks instead of any filter. */
export async function selectStacks(
  workspace: Workspace,
  selection: Selection,
  only?: ReadonlySet<string>,
): Promise<StackSet> {
  const { stack = workspace.options.env.PULUMI_STACK, filters: texts = [], changedSince: since } = selection;
  // Each project may have another stack selected, and one of them may be production.
  if (!stack) throw new PurlinError("NO_STACK_SELECTED", "a set of stacks needs their name", { hint: "Pass --stack." });
  const filters = texts.map(parseFilter);
  const found = await findMembers(workspace, stack);
  const terms = filters.flatMap((filter) => filter.terms);
  const references = new Set([
    ...terms.flatMap(({ kind, pattern }) => (kind === "changed" ? pattern : [])),
    ...(since === undefined ? [] : [since]),
  ]);
  const changes = new Map<string, Set<Member>>();
  for (const reference of references) changes.set(reference, await changedSince(workspace, found, reference));
  const needsTags = terms.some(({ kind }) => kind === "tag");
  const candidates = [...found.all.values()].map(async (member) => ({
    name: member.name,
    path: relative(workspace.options.cwd, member.directory) || ".",
    tags: needsTags && member.stack && !member.problem ? await getTags(member.stack) : {},
    changedSince: new Set([...changes].flatMap(([reference, changed]) => (changed.has(member) ? reference : []))),
  }));
  const names = new Set(only ?? select(filters, await Promise.all(candidates), found.known));
  if (since !== undefined) {
    const changed = [...(changes.get(since) ?? [])].map(({ name }) => name);
    const affected = new Set([...changed, ...found.known.reversed.reach(changed)]);
    for (const name of names) if (!affected.has(name)) names.delete(name);
  }
  const absent = [...names].find((name) => !found.all.has(name));
  if (absent) throw new PurlinError("PLAN_STALE", `the plan has the stack ${absent}, which is not here`);
  return {
    members: new Map([...found.all].filter(([name]) => names.has(name))),
    declared: found.declared.narrowedTo(names),
    known: found.known.narrowedTo(names),
    whole: found.known,
    find: found.find,
  };
}
