// The calls with which our own hosts give a language semantics that Pulumi's options cannot express.
import { asUrn, hasObject, parsePropertyPath } from "@purlin/model";
import { implement, type Service } from "@purlin/protocol";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import { ProgramSupportDefinition } from "@purlin/protocol/purlin/v1/program";
import { outputMayDiffer, outputsWithId } from "../decide/affected-inputs.js";
import type { Run } from "../run/run.js";

export function programSupport({ ledger, declarations, hooks, settings }: Run): Service {
  return implement(ProgramSupportDefinition, {
    listResources() {
      const entries = ledger.base.flatMap(({ removed, state }) => (removed ? [] : state));
      return {
        urns: [...new Set(entries.map(({ urn }) => urn))],
        beforeDeleteHooks: [...new Set(entries.flatMap(({ resourceHooks }) => resourceHooks?.BeforeDelete ?? []))],
      };
    },
    retain({ urns }) {
      for (const slot of urns.flatMap((urn) => ledger.entriesOf(asUrn(urn))))
        if (hasObject(slot.state) && !slot.removed) ledger.edit(slot, { ...slot.state, retainOnDelete: true });
      return {};
    },
    markUndecided({ urns }) {
      if (settings.operation === Operation.OPERATION_DESTROY) return {};
      for (const slot of urns.flatMap((urn) => ledger.live(asUrn(urn)) ?? [])) slot.isUndecided = true;
      return {};
    },
    triggerReplacement({ urns }) {
      for (const urn of urns) declarations.triggered.add(asUrn(urn));
      return {};
    },
    async hasChanged({ urn, output }) {
      const declaration = declarations.find(asUrn(urn));
      const outcome = await declaration?.settled;
      const before = declaration?.changedFrom;
      if (!before || outcome?.result !== "done") return { hasChanged: false };
      const [was, now] = [outputsWithId(before), outputsWithId(outcome.state)];
      return { hasChanged: !output || outputMayDiffer(was, now, parsePropertyPath(output)) };
    },
    markProvisioner: ({ name }) => (hooks.provisioners.add(name), {}),
  });
}
