// The caller's own copy of the Node SDK. It has no public way to run a program, so these are its inner modules.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { PurlinError } from "@purlin/model";

/** Declares resources, and may return the stack's outputs. It should await whatever else it starts. */
export type InlineProgram = () => unknown;

interface Closable {
  close(): void;
}

export interface SdkStore {
  readonly settings: {
    readonly options: { rootDirectory?: string };
    readonly rpcDone: Promise<unknown>;
    readonly monitor?: Closable;
    readonly engine?: Closable;
  };
  readonly callbacks?: { shutdown(): void };
}

export interface SdkOutput {
  readonly isSecret: Promise<boolean>;
  apply: (this: SdkOutput, ...args: unknown[]) => SdkOutput;
}

export interface Sdk {
  readonly state: { withLocalStorage<T>(work: () => T): T; getStore(): SdkStore };
  readonly settings: {
    resetOptions(
      project: string,
      stack: string,
      parallel: number,
      engine: string,
      monitor: string,
      preview: boolean,
      organization: string,
    ): void;
    signalAndWaitForShutdown?(): Promise<void>;
  };
  readonly config: { setAllConfig(values: object, secretKeys: readonly string[]): void };
  readonly stack: { runInPulumiStack(program: () => Promise<unknown>): Promise<unknown> };
  readonly log: { hasErrors(): boolean; error(message: string): Promise<void> };
  readonly errors: { isGrpcError(error: unknown): boolean };
  readonly output: { readonly Output: { readonly prototype: SdkOutput } };
}

const SDK = "@pulumi/pulumi";

export function loadSdk(cwd: string): Sdk {
  const require = createRequire(import.meta.url);
  let root: string;
  try {
    root = dirname(require.resolve(`${SDK}/package.json`, { paths: [dirname(fileURLToPath(import.meta.url)), cwd] }));
  } catch {
    throw new PurlinError("SDK_MISSING", `an inline program needs ${SDK}, which is not installed`, {
      hint: `Run \`npm install ${SDK}\`.`,
    });
  }
  require(root);
  const modules = {
    state: "runtime/state",
    settings: "runtime/settings",
    config: "runtime/config",
    stack: "runtime/stack",
    log: "log",
    errors: "errors",
    output: "output",
  };
  const sdk = Object.fromEntries(
    Object.entries(modules).map(([name, path]) => [name, require(join(root, path))]),
  ) as Sdk;
  if ("withLocalStorage" in sdk.state) return sdk;
  throw new PurlinError("SDK_TOO_OLD", `the ${SDK} in ${root} is too old for an inline program`, {
    hint: `Run \`npm install ${SDK}@latest\`.`,
  });
}
