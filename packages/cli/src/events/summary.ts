import { type EngineEvent, parseUrn, present, STACK_TYPE } from "@purlin/model";
import { outputChanges } from "./output-changes.js";

/** What `--output json` prints, in the shape that Pulumi gives it. */
export class Summary {
  readonly #resources = new Map<string, object>();
  #end: object = {};
  #outputChanges: object[] = [];

  constructor(readonly showSames: boolean) {}

  handle({ resourcePreEvent, resOutputsEvent, summaryEvent }: EngineEvent): void {
    const step = (resourcePreEvent ?? resOutputsEvent)?.metadata;
    if (step?.logical && step.op !== "refresh" && (step.op !== "same" || this.showSames)) {
      const { urn, type, op } = step;
      this.#resources.set(`${op} ${urn}`, {
        urn,
        type,
        name: parseUrn(urn).name,
        op,
        ...present({ parent: (step.new ?? step.old)?.parent }),
      });
    }
    if (resOutputsEvent?.metadata.type === STACK_TYPE) this.#outputChanges = outputChanges(resOutputsEvent.metadata);
    if (summaryEvent)
      this.#end = {
        result: summaryEvent.result,
        duration: summaryEvent.durationSeconds * 1e9,
        summary: summaryEvent.resourceChanges,
        ...present({ gone: summaryEvent.gone, withheld: summaryEvent.withheld, undecided: summaryEvent.undecided }),
      };
  }

  toJSON(): object {
    return {
      ...this.#end,
      ...present({ resources: [...this.#resources.values()], outputChanges: this.#outputChanges }),
    };
  }
}
