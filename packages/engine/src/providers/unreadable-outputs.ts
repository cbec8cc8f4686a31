// Secret outputs of another stack that cannot be decrypted. SDKs cannot be told that one output is missing: they would
// give the program `undefined`. So it gets a placeholder, and whatever has a placeholder in it is not deployed.
import { randomBytes } from "node:crypto";
import {
  containsSecrets,
  getOwn,
  isPropertyMap,
  type PropertyMap,
  type PropertyValue,
  PurlinError,
  type ResourceState,
  revealSecrets,
  Secret,
  someValue,
  unwrapSecret,
  type Urn,
  valuesEqual,
} from "@purlin/model";

interface Unreadable {
  readonly stack: string;
  readonly keys: readonly string[];
  readonly cause: string;
  readonly plain: PropertyMap;
  readonly placeholder: string;
}

/** How JavaScript, Python and Go print a value that is not there. */
const NO_VALUE = /\b(?:undefined|NaN|None)\b|<nil>/;

export class UnreadableOutputs {
  readonly #byStack = new Map<string, Unreadable>();
  readonly #byReference = new Map<Urn, Unreadable>();

  add(stack: string, keys: readonly string[], cause: string, plain: PropertyMap): void {
    const placeholder = `unreadable-secret-${randomBytes(8).toString("hex")}`;
    if (!this.#byStack.has(stack)) this.#byStack.set(stack, { stack, keys, cause, plain, placeholder });
  }

  /** The outputs of a resource as the program gets them. Placeholders are never stored. */
  outputsFor({ urn, type, outputs = {} }: ResourceState): PropertyMap {
    const name = type === "pulumi:pulumi:StackReference" ? unwrapSecret(outputs.name) : undefined;
    const unreadable = typeof name === "string" ? this.#byStack.get(name) : undefined;
    if (!unreadable) return outputs;
    this.#byReference.set(urn, unreadable);
    const { keys, plain, placeholder } = unreadable;
    const placeholders = Object.fromEntries(keys.map((key) => [key, new Secret(placeholder)]));
    return { ...outputs, outputs: { ...plain, ...placeholders }, secretOutputNames: keys.toSorted() };
  }

  /** For a caller that gets all outputs at once, and so cannot be given placeholders. */
  assertAllRead(stack: string): void {
    const unreadable = this.#byStack.get(stack);
    if (unreadable) throw refusal("the program reads", unreadable);
  }

  /** The error to stop with, if a value has a placeholder in it. */
  findIn(subject: string, value: PropertyValue): PurlinError | undefined {
    const found = [...this.#byStack.values()].find(({ placeholder }) =>
      someValue(value, (part) => typeof part === "string" && part.toLowerCase().includes(placeholder)),
    );
    return found && refusal(`${subject} uses`, found);
  }

  /**
   * The same for the inputs of a resource. A program may have turned the placeholder into something else, so a secret
   * input that comes from the reference is refused too, unless it is unchanged or shows a plain output of that stack.
   */
  findInInputs(wanted: ResourceState, inputs: PropertyMap, recorded: PropertyMap | undefined): PurlinError | undefined {
    if (this.#byStack.size === 0) return undefined;
    for (const [key, value] of Object.entries(inputs)) {
      const direct = this.findIn(`its \`${key}\``, value);
      if (direct) return direct;
      const [source] = (getOwn(wanted.propertyDependencies, key) ?? []).flatMap(
        (urn) => this.#byReference.get(urn) ?? [],
      );
      if (!source || !containsSecrets(value)) continue;
      const isUnchanged = recorded && valuesEqual(revealSecrets(value), revealSecrets(getOwn(recorded, key) ?? null));
      if (!isUnchanged && (lacksValue(value) || !showsAny(value, source.plain)))
        return refusal(`its secret \`${key}\` seems to be computed from`, source);
    }
    return undefined;
  }

  /** The same for an output of the stack, of which the engine is not told where it comes from. */
  findInOutput(key: string, value: PropertyValue): PurlinError | undefined {
    const [source] = this.#byReference.values();
    if (!source) return undefined;
    const subject = `the output \`${key}\``;
    return (
      this.findIn(subject, value) ??
      (lacksValue(value) ? refusal(`${subject} seems to be computed from`, source) : undefined)
    );
  }
}

/** Whether a secret is empty, or has a word for a missing value in it. */
function lacksValue(value: PropertyValue): boolean {
  const isMissing = (part: PropertyValue): boolean => typeof part === "string" && NO_VALUE.test(part);
  return someValue(value, (part) => part instanceof Secret && (part.value === null || someValue(part, isMissing)));
}

function showsAny(value: PropertyValue, outputs: PropertyMap): boolean {
  const isScalar = (part: PropertyValue): part is string | number =>
    typeof part === "string" || typeof part === "number";
  return someValue(outputs, (output) => {
    if (isPropertyMap(output) || !isScalar(output) || output === "") return false;
    const [text, encoded] = [String(output), Buffer.from(String(output)).toString("base64")];
    // A short text would turn up inside any other by chance.
    const matches = (part: string): boolean =>
      part === text || part === encoded || (text.length > 3 && part.includes(text));
    return someValue(value, (part) => isScalar(part) && matches(String(part)));
  });
}

function refusal(what: string, { stack, keys, cause }: Unreadable): PurlinError {
  return new PurlinError(
    "STACK_SECRET_UNREADABLE",
    `${what} a secret output of the stack ${stack} (${keys.join(", ")}), which cannot be decrypted: ${cause}`,
  );
}
