import { mapValues, PurlinError } from "@purlin/model";
import { describeStack, type Stack } from "../stack.js";

export async function getTags(stack: Stack): Promise<Record<string, string>> {
  return { ...(await describeStack(stack)).tags };
}

/** A tag that is set to `undefined` is removed. Those that are not named stay. */
export async function setTags(stack: Stack, changes: Readonly<Record<string, string | undefined>>): Promise<void> {
  if (Object.hasOwn(changes, "")) throw new PurlinError("INVALID_REQUEST", "a tag needs a name");
  const tags = mapValues({ ...(await getTags(stack)), ...changes }, (value) => value);
  await stack.backend.client.setTags({ name: stack.name, tags });
}
