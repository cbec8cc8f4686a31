// The 16 situations that Pulumi's own fuzzer leaves out because they corrupt its state. Ours counts them.
import { isProviderType, referencedUrns, type StoredResource } from "@purlin/model";
import { type Placed, ROOT } from "./layout.js";
import type { Attempt } from "./world.js";

export function shapesOf({ state, program, operation, selection }: Attempt): Record<string, boolean> {
  const { kind, refresh, runProgram } = operation;
  const old = state.resources ?? [];
  const destroysWithProgram = kind === "destroy" && runProgram;
  const refreshesWithProgram = runProgram && (kind === "refresh" || refresh);
  const refreshes = kind === "refresh" || refresh;
  const targeted = (urn: string | undefined) => selection.targets.includes(urn ?? "");
  const hasTargets = selection.targets.length > 0;
  const aliased = program.flatMap((placed) =>
    old.filter(({ urn }) => placed.aliases.includes(urn)).map((was) => ({ placed, was })),
  );
  const moved = ({ placed, was }: { placed: Placed; was: StoredResource }) =>
    was.parent !== (placed.links.parent?.urn ?? ROOT);
  const referredTo = (test: (resource: StoredResource) => unknown) =>
    old.some((needed) => test(needed) && old.some((other) => referencedUrns(other).has(needed.urn)));
  const isParent = ({ urn }: StoredResource) => old.some(({ parent }) => parent === urn);
  const inProgram = ({ urn }: StoredResource) => program.some((placed) => placed.urn === urn);
  return {
    "destroy that refreshes with the program": destroysWithProgram && refresh,
    "reference to a replaced entry": referredTo((resource) => resource.delete),
    "deleted entry is aliased to a new parent":
      (kind === "up" || refreshesWithProgram) && aliased.some((pair) => pair.was.pendingReplacement && moved(pair)),
    "update where an entry refers to an aliased one":
      kind === "up" && referredTo((resource) => aliased.some(({ was }) => was === resource)),
    "refresh with a child of a replaced entry":
      refreshes && old.some((resource) => resource.delete && isParent(resource)),
    "targeted refresh with the program": kind === "refresh" && runProgram && hasTargets,
    "destroy with the program, of a protected resource":
      destroysWithProgram && old.some(({ protect, provider }) => protect && provider),
    "program depends on a target of its destroy or refresh":
      kind !== "up" &&
      runProgram &&
      program.some(({ links }) => Object.values(links).some((link) => targeted(link?.urn))),
    "targeted destroy with the program and an alias": destroysWithProgram && hasTargets && aliased.length > 0,
    "destroy of a target whose parent has moved":
      destroysWithProgram &&
      aliased.some((pair) => moved(pair) && old.some(({ urn, parent }) => parent === pair.was.urn && targeted(urn))),
    "destroy where an entry refers to one that left the program":
      destroysWithProgram && referredTo((resource) => /::r\d/.test(resource.urn) && !inProgram(resource)),
    "destroy with a declared provider in use":
      destroysWithProgram && referredTo((resource) => isProviderType(resource.type) && inProgram(resource)),
    "destroy of a targeted provider that has moved":
      destroysWithProgram &&
      aliased.some((pair) => isProviderType(pair.was.type) && targeted(pair.was.urn) && moved(pair)),
    "refresh with the program and a parent": refreshesWithProgram && program.some(({ links }) => links.parent),
    "refresh with a reference to a deleted entry": refreshes && referredTo((resource) => resource.pendingReplacement),
    "targeted update that refreshes a replaced parent":
      kind === "up" && refresh && hasTargets && old.some((resource) => resource.delete && isParent(resource)),
  };
}
