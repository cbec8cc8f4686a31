// In a preview of several stacks, some outputs of a stack reference may be unknown. The SDK holds all of them in one
// output, so it would take them all for unknown, and give `undefined` to a program that waits for a plain value.
import { type SdkLoader, wrapFunction } from "./sdk-loader.js";

interface Output {
  readonly isKnown: Promise<boolean>;
  apply(convert: (value: never) => unknown, runsOnUnknowns?: boolean): Output;
}

interface Reference {
  readonly outputs: Output;
  getOutput(name: unknown): Output;
}

interface OutputModule {
  output(value: unknown): Output;
  isUnknown(value: unknown): boolean;
}

type GetOutput = (this: Reference, name: unknown) => Output;
type ReadValue = (this: Reference, name: string) => Promise<unknown>;

/** `needed` starts the error that is logged for a program which cannot go on without an unknown output. */
export function keepOutputsApart(load: SdkLoader, needed: string): void {
  const prototype = (): object =>
    load<{ StackReference: { prototype: object } }>("./stackReference").StackReference.prototype;

  /** Returns the same reference with only this output in it. */
  function narrow(reference: Reference, name: unknown): Reference {
    const sdk = load<OutputModule>("./output");
    const pick = (all: Record<string, unknown> | undefined, key: string): unknown =>
      !all || sdk.isUnknown(all) ? all : Object.fromEntries(Object.entries(all).filter(([other]) => other === key));
    const outputs = sdk.output(name).apply((key: string) => reference.outputs.apply((all) => pick(all, key), true));
    return Object.create(reference, { outputs: { value: outputs } }) as Reference;
  }

  for (const method of ["getOutput", "requireOutput"]) {
    wrapFunction<GetOutput>(
      prototype,
      method,
      (get) =>
        function (name) {
          return get.call(narrow(this, name), name);
        },
    );
  }
  for (const method of ["getOutputValue", "requireOutputValue", "getOutputDetails"]) {
    wrapFunction<ReadValue>(
      prototype,
      method,
      (read) =>
        async function (name) {
          if (await this.getOutput(name).isKnown) return read.call(this, name);
          const message = `${needed}: ${name}`;
          await load<{ error(message: string): Promise<void> }>("./log").error(message);
          throw new Error(message);
        },
    );
  }
}
