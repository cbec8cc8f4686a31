// Names the stacks that a change would break.
import type { Stack } from "@purlin/automation";
import { type EngineEvent, STACK_TYPE } from "@purlin/model";
import type { Session } from "../command.js";
import { oneLine } from "../display/values.js";
import { compareOutputs } from "../events/output-changes.js";

/** Returns a sentence for each of the stacks that others refer to. `consequence` follows the names of those. */
export async function describeReferrers(
  { automation }: Session,
  stacks: readonly Stack[],
  consequence: (stack: Stack) => string,
): Promise<Map<Stack, string>> {
  const found = stacks.length > 0 ? [...(await automation.findReferrers(stacks))] : [];
  const sentences = found.flatMap(([stack, referrers]) => {
    const names = referrers.map(({ project, stack: name }) => `${project}/${name}`).sort();
    const subject = `${names.join(", ")} ${names.length > 1 ? "refer" : "refers"} to ${stack.name.project}/${stack.name.stack}`;
    return names.length > 0 ? [[stack, oneLine(`${subject}, ${consequence(stack)}`)] as const] : [];
  });
  return new Map(sentences);
}

/** Returns whether there is any. */
export async function warnOfReferrers(
  session: Session,
  stacks: readonly Stack[],
  consequence: string,
): Promise<boolean> {
  const sentences = await describeReferrers(session, stacks, () => consequence);
  for (const sentence of sentences.values()) session.terminal.warn(sentence);
  return sentences.size > 0;
}

/** Returns the outputs that the end of a stack's own step removes. It is undefined for any other event. */
export function removedOutputsIn({ resOutputsEvent }: EngineEvent): string[] | undefined {
  const step = resOutputsEvent?.metadata;
  if (step?.type !== STACK_TYPE || !step.new) return undefined;
  return compareOutputs(step).flatMap(({ name, kind }) => (kind === "removed" ? name : []));
}

export function losesOutputs(names: readonly string[]): string {
  return `and may use what this removes from its outputs: ${names.join(", ")}`;
}
