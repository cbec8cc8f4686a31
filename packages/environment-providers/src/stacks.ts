import { Concealed, type Evaluation, membersOf, type Plain, type Provider } from "@purlin/environments";
import { getOwn, isJsonObject, isList, isStoredSecret, type Json, type JsonObject, mapValues } from "@purlin/model";
import { named, record, TEXT, TEXTS } from "./schemas.js";
import { failure, fetchEach, providersOf, type Surroundings } from "./session.js";

interface Inputs {
  readonly stacks: Readonly<Record<string, { readonly stack: string; readonly outputs?: readonly string[] }>>;
}

/** A stack's outputs in stored form, and the way to decrypt some of them. */
export interface StoredOutputs {
  readonly outputs: JsonObject;
  readonly decrypt: (outputs: JsonObject) => Promise<JsonObject>;
}

/** `read` takes `project/stack`. With `outputs`, only those are read, so the others need no key. */
export function stacksProvider(
  surroundings: Surroundings,
  read: (stack: string) => Promise<StoredOutputs>,
): Record<string, Provider> {
  const open = ({ stacks }: Inputs): Promise<Plain> =>
    fetchEach(stacks, async ({ stack, outputs: wanted }) => {
      const { outputs, decrypt } = await read(stack);
      const missing = wanted?.find((name) => getOwn(outputs, name) === undefined);
      if (missing !== undefined) throw failure(`the stack has no output "${missing}"`);
      return unwrap(
        await decrypt(mapValues(outputs, (value, name) => (!wanted || wanted.includes(name) ? value : undefined))),
      );
    });
  const inputs = record({ stacks: named(record({ stack: TEXT, "outputs?": TEXTS })) });
  return providersOf({ "pulumi-stacks": { inputs, outputs: named(named(true)), open } }, surroundings);
}

/** The stacks that an evaluation reads, or would read if it were an opening. A name that is secret or unknown is left out. */
export function stacksReadBy({ calls }: Evaluation): string[] {
  const entries = calls.flatMap(({ provider, inputs }) =>
    provider === "pulumi-stacks" ? [...membersOf(membersOf(inputs).get("stacks")).values()] : [],
  );
  return entries.flatMap((entry) => {
    const name = membersOf(entry).get("stack");
    return typeof name?.data === "string" && !name.secret ? name.data : [];
  });
}

function unwrap(value: Json): Plain {
  if (isStoredSecret(value)) return new Concealed(unwrap(JSON.parse(value.plaintext as string) as Json));
  if (isList(value)) return value.map(unwrap);
  return isJsonObject(value) ? mapValues(value, unwrap) : value;
}
