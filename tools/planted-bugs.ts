/** A bug that the fuzzer has to catch: in this file of the engine, the first text is replaced by the second. */
export type PlantedBug = readonly [file: string, right: string, wrong: string];

export const PLANTED_BUGS: Readonly<Record<string, PlantedBug>> = {
  "a provider is called before the intent is durable": [
    "steps/perform.ts",
    "run.ledger.begin(intent);\n  await persist(run);",
    "run.ledger.begin(intent);",
  ],
  "a create in doubt is forgotten": ["steps/perform.ts", "!(error instanceof InDoubtError)", "true"],
  "a replaced object is dropped from the state": [
    "steps/succession.ts",
    "if (!old.state.pendingReplacement) return",
    "if (false) return",
  ],
  "deletions ignore dependents": ["flows/sweep.ts", "succeeded.get(dependent) ?? []", "[]"],
  "a failed deletion does not hold what it needs": ["flows/sweep.ts", "if (before.includes(false)) return false;", ""],
  "protection does not stop a replacement chain": ["flows/chain.ts", "if (isProtected(run, state))", "if (false)"],
  "a replacement chain takes untargeted resources": [
    "flows/chain.ts",
    "throw untargetedVictim",
    "void untargetedVictim",
  ],
  "a deleted object counts as unchanged": ["decide/change.ts", "if (old.pendingReplacement)", "if (false)"],
  "deletedWith does not spread a replacement": [
    "decide/change.ts",
    "wanted.deletedWith && wasReplaced(wanted.deletedWith)",
    "false",
  ],
  "a cut-off replacement forgets its followers": ["steps/succession.ts", "taint: true", "taint: false"],
  "a reversed dependency is let through": ["flows/untargeted.ts", "run.cycles.admit(wanted, old?.state.urn);", ""],
  "references do not follow an alias": ["ledger/ledger.ts", "aliases: [formerUrn]", "aliases: []"],
};
