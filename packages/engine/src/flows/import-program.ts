// `import --run-program`. An object is recorded as the program declares the resource of its type and name, with that
// parent, provider, dependencies and options. Nothing is created but components and providers, and nothing is changed.
import {
  containsUnknowns,
  hasObject,
  isProviderType,
  isPurlinError,
  packageOf,
  parseUrn,
  present,
  PurlinError,
  redirectReferences,
  type Urn,
} from "@purlin/model";
import type { ImportSpec } from "@purlin/protocol/purlin/v1/deployment";
import type { Goal } from "../decide/goal.js";
import type { Outcome } from "../run/declarations.js";
import type { Run } from "../run/run.js";
import { type Claim, declare, type ProgramFlow } from "./declare.js";
import { assertSameObject, importOne, importResources } from "./import-command.js";
import { closeComponents } from "./outputs.js";
import { readForProgram } from "./read.js";
import { converge } from "./register.js";

export function importThroughProgram(run: Run): ProgramFlow {
  const waiting = new Map<string, ImportSpec[]>();
  for (const spec of run.settings.imports) {
    const key = `${spec.type} ${spec.name}`;
    waiting.set(key, [...(waiting.get(key) ?? []), spec]);
  }
  /** Where several have its type and its name, the parent decides. */
  function take({ wanted, aliases = [] }: Goal): ImportSpec | undefined {
    for (const { type, name } of [wanted.urn, ...aliases].map(parseUrn)) {
      const specs = waiting.get(`${type} ${name}`) ?? [];
      const at = specs.length === 1 ? 0 : specs.findIndex(({ parent }) => parent === wanted.parent);
      if (at >= 0) return specs.splice(at, 1)[0];
    }
    return undefined;
  }
  return {
    declare(goal) {
      const spec = goal.wanted.external ? undefined : take(goal);
      return declare(run, goal, (claim) => settle(run, claim, spec));
    },
    async afterwards() {
      const left = new Set([...waiting.values()].flat());
      const undeclared = run.settings.imports.filter((spec) => left.has(spec));
      if (run.control.failed || undeclared.length === 0) return;
      await importResources(
        run,
        undeclared.map((spec) => withProgramsProvider(run, spec)),
      );
      for (const { type, name } of undeclared)
        run.reporter.log(
          "warning",
          `the program does not declare the ${type} "${name}", so the next \`up\` will want to delete it`,
        );
      closeComponents(run);
    },
  };
}

async function settle(run: Run, claim: Claim, spec: ImportSpec | undefined): Promise<Outcome> {
  const { old, missing } = claim;
  const isAbsent = (urn: Urn): boolean => run.declarations.find(urn)?.outcome?.result === "absent";
  if (claim.goal.wanted.external) return readForProgram(run, claim);
  if (old) {
    if (spec && !claim.goal.importId) assertSameObject(old.state, spec);
    return { result: "done", state: old.state };
  }
  // State cannot refer to what has no object yet. The next update records those references.
  const { inputs, ...rest } = claim.goal.wanted;
  let isOrphan = false;
  const kept = redirectReferences(rest, (urn, kind) => {
    isOrphan ||= isAbsent(urn) && (kind === "parent" || kind === "provider");
    return isAbsent(urn) && !isOrphan ? undefined : urn;
  });
  const wanted = { ...kept, inputs };
  const goal = { ...claim.goal, wanted };
  const absent: Outcome = { result: "absent", state: wanted };
  if (isOrphan && spec)
    throw new PurlinError("IMPORT_UNSUPPORTED", "its parent or its provider needs a resource that is not imported", {
      hint: "Deploy that one with `purlin up --target`, and import again.",
    });
  if (isOrphan || (isProviderType(wanted.type) && missing && containsUnknowns(inputs))) return absent;
  if (!hasObject(wanted)) return converge(run, { ...claim, goal });
  if (!spec) return absent;
  try {
    return await importOne(run, { ...goal, wanted: { ...wanted, ...present({ protect: spec.protect }) } }, spec);
  } catch (error) {
    if (!isPurlinError(error, "IMPORT_NOT_FOUND")) throw error;
    run.reporter.log("warning", "its object is not there, so the next `up` will create one", { urn: wanted.urn });
    return absent;
  }
}

/** The default one would lack the config that the program gives. */
function withProgramsProvider({ declarations }: Pick<Run, "declarations">, spec: ImportSpec): ImportSpec {
  if (spec.provider || spec.component || isProviderType(spec.type)) return spec;
  const [only, second] = declarations
    .all()
    .flatMap(({ outcome }) => (outcome?.result === "done" ? outcome.state : []))
    .filter(({ type }) => isProviderType(type) && packageOf(type) === packageOf(spec.type));
  if (!second) return { ...spec, provider: only?.urn ?? "" };
  throw new PurlinError(
    "IMPORT_UNSUPPORTED",
    `the program does not declare the ${spec.type} "${spec.name}", and has several providers for it`,
    {
      hint: "Declare it, and import again. All that the program declares has been imported.",
    },
  );
}
