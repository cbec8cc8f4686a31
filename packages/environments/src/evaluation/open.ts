import type { Document } from "../syntax/document.js";
import type { Diagnostic } from "../values/diagnostics.js";
import { Budget, LimitExceeded, MAX_ROUNDS } from "../values/limits.js";
import { membersOf, type Value } from "../values/value.js";
import { Evaluator } from "./evaluator.js";
import type { Definition, Host } from "./host.js";
import { Outside, settleAll } from "./outside.js";
import { Pass, type Patch, type Settings, type WrittenCall } from "./scope.js";

export interface EvaluateOptions extends Settings {
  /** Makes only the calls that this top-level key needs. Other values may then stay unknown. */
  readonly only?: string | undefined;
}

export interface Evaluation {
  /** A map. With an error among the diagnostics, parts of it are unknown or missing, or it is undefined. */
  readonly value: Value | undefined;
  readonly document: Document | undefined;
  readonly diagnostics: readonly Diagnostic[];
  readonly patches: readonly Patch[];
  readonly calls: readonly WrittenCall[];
}

/** Evaluates an environment. Providers that do not depend on each other are called at the same time, and each once. */
export async function evaluate(root: Definition, host: Host, options: EvaluateOptions): Promise<Evaluation> {
  const outside = new Outside(host);
  const budget = new Budget();
  try {
    const parsed = await outside.add(root.name, root);
    for (let round = 0; round <= MAX_ROUNDS; round++) {
      const pass = new Pass(outside, options, budget);
      const value = new Evaluator(pass, parsed).run(root.name);
      const needed = new Set(
        options.only === undefined ? pass.missingCalls : membersOf(value).get(options.only)?.awaits,
      );
      // A document that is still missing could change a provider's inputs, so no provider is called before it is here.
      const work =
        pass.missingDocuments.size > 0
          ? [...pass.missingDocuments].map(([name, range]) => outside.load(name, range))
          : [...pass.missingCalls].filter((call) => needed.has(call)).map((call) => outside.finish(call));
      const { diagnostics, patches, calls } = pass;
      if (work.length === 0) return { value, document: parsed.document, diagnostics, patches, calls };
      await settleAll(work);
    }
    const { range } = parsed.document.values;
    throw new LimitExceeded(range, `more than ${MAX_ROUNDS} providers or environments wait for each other in a chain`);
  } catch (error) {
    if (!(error instanceof LimitExceeded)) throw error;
    const diagnostics = [{ range: error.range, summary: error.message }];
    return { value: undefined, document: undefined, diagnostics, patches: [], calls: [] };
  }
}
