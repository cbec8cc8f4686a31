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
  "deletions ignore dependents": ["flows/sweep.ts", "succeeded.get(dependent)", "undefined"],
  "a failed deletion does not hold what it needs": ["flows/sweep.ts", "if (blocker) {", "if (false) {"],
  "protection does not stop a replacement chain": ["flows/protection.ts", "if (isProtected(run, state))", "if (false)"],
  "a replacement chain takes untargeted resources": [
    "flows/chain.ts",
    "throw untargetedDependent",
    "void untargetedDependent",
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
  "an object that another entry stands for is deleted": ["steps/shared-objects.ts", "if (!first) return", "return"],
  "an equal ID counts as the same object": ["steps/shared-objects.ts", "verdicts[index]", "true"],
  "an alias does not follow a parent that has moved": [
    "decide/aliases.ts",
    "alias.parent === parent ? []",
    "true ? []",
  ],
  "a transform drops dependencies": ["monitor/transforms.ts", "...properties.sources,", ""],
  "a failure elsewhere stops a delete-before-replace": ["context/control.ts", "this.#replacements.add(key);", ""],
  "a logged error does not withhold deletions": [
    "flows/completeness.ts",
    "if (reporter.hasRelayedError)",
    "if (false)",
  ],
  "a skipped create does not withhold deletions": ["flows/completeness.ts", "if (!absent) return", "return"],
  "an untargeted read gives its old value": [
    "flows/read.ts",
    "leaveAlone(run, claim);",
    "return leaveAlone(run, claim);",
  ],
  "an unknown output is stored": ["flows/known-values.ts", "(!settings.dryRun && containsUnknowns(value))", "false"],
};
