import { randomUUID } from "node:crypto";
import {
  containsSecrets,
  isUrn,
  parseUrn,
  type PropertyMap,
  PurlinError,
  type ResourceState,
  STACK_REFERENCE_TYPE,
  Unknown,
  unwrapSecret,
  type Urn,
} from "@purlin/model";
import { NO_OPINION, type ProviderDiff } from "../decide/diff.js";
import type { CheckArguments, Checked, Invoked, Observation, Plugin } from "./provider.js";
import type { StackReader } from "./stack-reader.js";

export const BUILTIN_PACKAGE = "pulumi";
const STASH = "pulumi:index:Stash";
const INPUT_OF: Readonly<Record<string, string>> = { [STACK_REFERENCE_TYPE]: "name", [STASH]: "input" };

/** The package `pulumi`: stack references, stashes, and looking up a resource by its URN. */
export class BuiltinProvider implements Plugin {
  constructor(
    readonly stacks: StackReader,
    /** Gives the entry of a declared resource, once its step has ended. */
    readonly findResource: (urn: Urn) => Promise<ResourceState | undefined>,
    readonly dryRun: boolean,
  ) {}

  check({ urn, news }: CheckArguments): Promise<Checked> {
    const { type } = parseUrn(urn);
    if (!Object.hasOwn(INPUT_OF, type)) return Promise.reject(unknownToken(type));
    const unknownKeys = Object.keys(news).filter((key) => key !== INPUT_OF[type]);
    return Promise.resolve({
      inputs: news,
      failures: unknownKeys.map((property) => ({ property, reason: "there is no such input" })),
    });
  }

  diff(old: ResourceState, next: ResourceState): Promise<ProviderDiff> {
    const renamed = old.type === STACK_REFERENCE_TYPE && old.inputs?.name !== next.inputs?.name;
    return Promise.resolve(renamed ? { changed: true, changedKeys: ["name"], replaceKeys: ["name"] } : NO_OPINION);
  }

  async create({ type, inputs = {} }: ResourceState): Promise<Observation> {
    const id = this.dryRun ? "" : randomUUID();
    const input = inputs.input ?? null;
    return { id, outputs: type === STASH ? { input, output: input } : await this.#describeStack(inputs) };
  }

  async update(old: ResourceState, next: ResourceState): Promise<Observation> {
    const { outputs } = await this.create(next);
    return { id: "", outputs: old.type === STASH ? { ...outputs, output: old.outputs?.output ?? null } : outputs };
  }

  async read({ type, id = "", inputs, outputs }: ResourceState): Promise<Observation> {
    // A stash has no object outside the state, so one that is imported starts empty.
    const isImport = !inputs && !outputs;
    if (type === STASH && isImport) return { id, inputs: { input: null }, outputs: { input: null, output: null } };
    if (type === STASH) return { id: outputs && "input" in outputs ? id : "", inputs, outputs: outputs ?? {} };
    if (type !== STACK_REFERENCE_TYPE) throw unknownToken(type);
    const name = inputs?.name ?? outputs?.name ?? id;
    return { id, inputs: { name }, outputs: await this.#describeStack({ name }, outputs !== undefined) };
  }

  async invoke(token: string, args: PropertyMap): Promise<Invoked> {
    const functions: Readonly<Record<string, () => Promise<PropertyMap>>> = {
      "pulumi:pulumi:getResource": () => this.#getResource(textArgument(args, "urn")),
      "pulumi:pulumi:readStackOutputs": async () => {
        const stack = await this.#describeStack(args);
        this.stacks.unreadable.assertAllRead(textArgument(args, "name"));
        return stack;
      },
      "pulumi:pulumi:readStackResourceOutputs": async () => ({
        name: args.stackName ?? null,
        outputs: await this.stacks.resourceOutputs(textArgument(args, "stackName")),
      }),
    };
    const invoke = Object.hasOwn(functions, token) ? functions[token] : undefined;
    if (!invoke) throw unknownToken(token);
    return { result: await invoke(), failures: [] };
  }

  construct({ type = "" }: { type?: string }): Promise<never> {
    return Promise.reject(unknownToken(type));
  }

  call({ tok = "" }: { tok?: string }): Promise<never> {
    return Promise.reject(unknownToken(tok));
  }

  readonly checkConfig = ({ news }: CheckArguments): Promise<Checked> =>
    Promise.resolve({ inputs: news, failures: [] });
  readonly diffConfig = (): Promise<ProviderDiff> => Promise.resolve(NO_OPINION);
  readonly delete = (): Promise<void> => Promise.resolve();
  readonly configure = this.delete;
  readonly cancel = this.delete;
  readonly extend = this.delete;
  readonly close = this.delete;

  async #describeStack(args: PropertyMap, isRefresh = false): Promise<PropertyMap> {
    if (unwrapSecret(args.name) instanceof Unknown) return {};
    const outputs = await this.stacks[isRefresh ? "recordedOutputs" : "outputs"](textArgument(args, "name"));
    const secretOutputNames = Object.keys(outputs).filter((key) => containsSecrets(outputs[key] ?? null));
    return { name: args.name ?? null, outputs, secretOutputNames: secretOutputNames.sort() };
  }

  async #getResource(urn: string): Promise<PropertyMap> {
    const state = isUrn(urn) ? await this.findResource(urn) : undefined;
    if (!state) {
      throw new PurlinError("RESOURCE_UNKNOWN", `a value refers to ${urn}, which this program has not declared`, {
        hint: "Between stacks, pass a resource's ID or outputs and not the resource itself.",
      });
    }
    const { id = "", provider = "" } = state;
    return { urn, id, provider, state: this.stacks.unreadable.outputsFor(state) };
  }
}

function textArgument(args: PropertyMap, key: string): string {
  const value = unwrapSecret(args[key]);
  if (typeof value === "string") return value;
  throw new PurlinError("INVALID_INPUTS", `"${key}" has to be a string`);
}

function unknownToken(token: string): PurlinError {
  return new PurlinError("UNKNOWN_TYPE", `the built-in provider has no ${token}`, {
    hint: "Upgrade Purlin, if a newer Pulumi has it.",
  });
}
