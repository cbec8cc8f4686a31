// Which stacks refer to which, as their states have it.
import { isPurlinError, STACK_REFERENCE_TYPE, type StoredDeployment } from "@purlin/model";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import pLimit from "p-limit";
import { fullName, type Stack } from "../stack.js";
import { readStoredState } from "../state/update.js";

export const READS_AT_ONCE = 8;
/** In a backend with more, those of the same name as the stack are read first. */
const MOST_SEARCHED = 200;

/** Returns the full names of the stacks that a state refers to. */
export function referencesIn({ resources = [] }: StoredDeployment, own: StackName): string[] {
  return resources.flatMap(({ type, id = "", inputs }) => {
    if (type !== STACK_REFERENCE_TYPE) return [];
    const [first = "", second, third] = (typeof inputs?.name === "string" ? inputs.name : id).split("/");
    if (second === undefined) return fullName({ ...own, stack: first });
    return fullName({
      organization: first,
      project: third === undefined ? own.project : second,
      stack: third ?? second,
    });
  });
}

/**
 * Returns, for each of the stacks, those others on its backend that have a reference to it. A stack that cannot be read
 * counts as having none.
 */
export async function findReferrers(stacks: readonly Stack[]): Promise<Map<Stack, StackName[]>> {
  const found = new Map(stacks.map((stack) => [stack, [] as StackName[]]));
  const limit = pLimit(READS_AT_ONCE);
  for (const sample of new Map(stacks.map((stack) => [stack.backend.info.url, stack])).values()) {
    const here = stacks.filter(({ backend }) => backend.info.url === sample.backend.info.url);
    const given = new Map(here.map((stack) => [fullName(stack.name), stack]));
    const { stacks: listed = [] } = (await sample.backend.client.listStacks({}).catch(ignoreFailure)) ?? {};
    const isNamesake = ({ stack }: StackName): number => Number(stack === sample.name.stack);
    const others = listed
      .flatMap(({ name, resourceCount }) => (name && resourceCount > 0 && !given.has(fullName(name)) ? name : []))
      .sort((a, b) => isNamesake(b) - isNamesake(a))
      .slice(0, MOST_SEARCHED);
    const read = async (name: StackName): Promise<string[]> =>
      referencesIn(
        (await readStoredState({ ...sample, name }, { allowInvalid: true }).catch(ignoreFailure)) ?? {},
        name,
      );
    const references = await Promise.all(others.map((name) => limit(read, name)));
    for (const [index, name] of others.entries()) {
      for (const target of new Set(references[index])) {
        const stack = given.get(target);
        if (stack) found.get(stack)?.push(name);
      }
    }
  }
  return found;
}

function ignoreFailure(error: unknown): undefined {
  if (!isPurlinError(error)) throw error;
  return undefined;
}
