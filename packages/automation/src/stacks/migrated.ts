// After `stack migrate`, a tag on each of the two stacks names the other. Every backend has tags, and a user can remove one.
import { getOwn, PurlinError } from "@purlin/model";
import { ignoreUnimplemented } from "@purlin/protocol";
import { describeStack, fullName, type Stack } from "../stack.js";
import { setTags } from "./tags.js";

const COPY_TAG = "purlin:migratedTo";
const ORIGINAL_TAG = "purlin:migratedFrom";
/** The most that Pulumi accepts in a tag's value. */
const MAX_TAG_LENGTH = 256;

type Tags = Readonly<Record<string, string>>;

export function tagsForCopy(original: Stack, tags: Tags): Tags {
  const own = Object.entries(tags).filter(([name]) => name !== COPY_TAG);
  return { ...Object.fromEntries(own), [ORIGINAL_TAG]: nameAndBackend(original) };
}

export function markAsMigrated(original: Stack, copy: Stack): Promise<void> {
  return setTags(original, { [COPY_TAG]: nameAndBackend(copy) });
}

/** Returns the name and backend of the stack's copy, if it has been migrated. */
export async function findCopy(stack: Stack): Promise<string | undefined> {
  return getOwn(await readTags(stack), COPY_TAG);
}

/** Returns the stack's copy or its original, if that has the same name and so the same config file. */
export async function findStackSharingConfig(stack: Stack): Promise<string | undefined> {
  const tags = await readTags(stack);
  const ending = `/${stack.name.project}/${stack.name.stack}`;
  return [getOwn(tags, COPY_TAG), getOwn(tags, ORIGINAL_TAG)].find((other) => other?.split(" ")[0]?.endsWith(ending));
}

/** For whatever would change the objects or the config file, which are now the copy's. */
export async function assertNotMigrated(stack: Stack): Promise<void> {
  const copy = await findCopy(stack);
  if (copy === undefined) return;
  const name = fullName(stack.name);
  throw new PurlinError(
    "STACK_MIGRATED",
    `the stack ${name} in ${stack.backend.info.url} has been migrated to ${copy}`,
    {
      hint: `Use that copy, and remove this one with \`purlin stack rm --force ${name}\`. To go back to this one, run \`purlin stack tag rm ${COPY_TAG} --stack ${name}\`, and stop using the copy.`,
    },
  );
}

async function readTags(stack: Stack): Promise<Tags> {
  const reply = await stack.backend.client.getTags(stack.name).catch(ignoreUnimplemented);
  return (reply ?? (await describeStack(stack))).tags;
}

function nameAndBackend({ name, backend }: Stack): string {
  return `${fullName(name)} in ${backend.info.url}`.slice(0, MAX_TAG_LENGTH);
}
