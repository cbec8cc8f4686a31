import {
  type HookKind,
  type JsonObject,
  messageOf,
  parseUrn,
  type PropertyMap,
  PurlinError,
  type ResourceState,
} from "@purlin/model";
import { toWireProperties, toWireValue } from "@purlin/protocol";
import type { Callback } from "@purlin/protocol/pulumi/callback";
import {
  ErrorHookRequest,
  ErrorHookResponse,
  ResourceHookRequest,
  ResourceHookResponse,
  ResourceOptions,
} from "@purlin/protocol/pulumi/resource";
import { toWireHooks, toWireTimeouts } from "../decide/options.js";
import type { Reporter } from "../events/reporter.js";
import { type Step, subjectOf } from "../events/step.js";
import { type Callbacks, featuresOf } from "./callbacks.js";

export interface Hook {
  readonly callback: Callback;
  readonly onDryRun?: boolean;
  readonly ignoreErrors?: boolean;
}

/** The hooks of the running program. State holds only their names. */
export class Hooks {
  /** The hooks that finish a new object. If one fails, the object is tainted. */
  readonly provisioners: Set<string> = new Set();
  readonly #hooks = new Map<string, Hook>();
  readonly #errorHooks = new Map<string, Hook>();

  constructor(
    readonly callbacks: Callbacks,
    readonly reporter: Reporter,
  ) {}

  register(name: string, hook: Hook, isErrorHook: boolean): void {
    const hooks = isErrorHook ? this.#errorHooks : this.#hooks;
    if (hooks.has(name))
      throw new PurlinError("DUPLICATE_HOOK", `the hook "${name}" is registered twice`, {
        hint: "Give each hook its own name.",
      });
    hooks.set(name, hook);
  }

  assertDeleteHooksExist(state: ResourceState): void {
    for (const kind of ["BeforeDelete", "AfterDelete"] as const) this.#lookUp(kind, state);
  }

  async run(kind: Exclude<HookKind, "OnError">, step: Step): Promise<void> {
    const subject = subjectOf(step);
    for (const [name, { callback, onDryRun, ignoreErrors }] of this.#lookUp(kind, subject)) {
      if (this.reporter.options.dryRun && !onDryRun) continue;
      const newOutputs = kind.startsWith("After") ? values(step.new?.outputs, callback) : undefined;
      const request = ResourceHookRequest.fromPartial({ ...describe(step, callback), newOutputs });
      const problem = await this.callbacks
        .invoke(callback, ResourceHookRequest.encode(request))
        .then((reply) => ResourceHookResponse.decode(reply).error, messageOf);
      if (!problem) continue;
      const message = `the ${kind} hook "${name}" failed: ${problem}`;
      if (!ignoreErrors) throw new PurlinError("HOOK_FAILED", message);
      this.reporter.log("warning", message, { urn: subject.urn });
    }
  }

  /** `errors` has the newest first. A resource that is being deleted may name hooks that the program has dropped. */
  async wantRetry(step: Step, failedOperation: string, errors: readonly string[]): Promise<boolean> {
    let retry = false;
    for (const name of subjectOf(step).resourceHooks?.OnError ?? []) {
      const callback = this.#errorHooks.get(name)?.callback;
      if (!callback) continue;
      const request = ErrorHookRequest.fromPartial({
        ...describe(step, callback),
        failedOperation,
        errors: [...errors],
      });
      const response = ErrorHookResponse.decode(
        await this.callbacks.invoke(callback, ErrorHookRequest.encode(request)),
      );
      if (response.error) throw new PurlinError("HOOK_FAILED", `the error hook "${name}" failed: ${response.error}`);
      retry ||= response.retry;
    }
    return retry;
  }

  #lookUp(kind: HookKind, { urn, resourceHooks }: ResourceState): [string, Hook][] {
    return (resourceHooks?.[kind] ?? []).map((name) => {
      const hook = this.#hooks.get(name);
      if (hook) return [name, hook];
      throw new PurlinError(
        "HOOK_MISSING",
        `${urn} has the ${kind} hook "${name}", which no running program has registered`,
        {
          hint: "Keep the hook in the program until its resource is deleted, and pass --run-program to destroy.",
        },
      );
    });
  }
}

function values(properties: PropertyMap | undefined, callback: Callback): JsonObject | undefined {
  return properties && toWireProperties(properties, featuresOf(callback));
}

function describe(step: Step, callback: Callback): Partial<ResourceHookRequest> {
  const { urn, type, id } = subjectOf(step);
  return {
    urn,
    type,
    id: id ?? step.old?.id,
    name: parseUrn(urn).name,
    newInputs: values(step.new?.inputs, callback),
    oldInputs: values(step.old?.inputs, callback),
    oldOutputs: values(step.old?.outputs, callback),
    oldOptions: step.old && optionsOf(step.old),
    newOptions: step.new && optionsOf(step.new),
  };
}

function optionsOf(state: ResourceState): ResourceOptions {
  const { provider, parent, protect, retainOnDelete, deletedWith, replacementTrigger } = state;
  const list = (items: readonly string[] = []): string[] => [...items];
  return ResourceOptions.fromPartial({
    provider,
    parent,
    protect,
    retainOnDelete,
    deletedWith,
    dependsOn: list(state.dependencies),
    ignoreChanges: list(state.ignoreChanges),
    replaceOnChanges: list(state.replaceOnChanges),
    additionalSecretOutputs: list(state.additionalSecretOutputs),
    hideDiff: list(state.hideDiff),
    replaceWith: list(state.replaceWith),
    import: state.importID,
    customTimeouts: toWireTimeouts(state.customTimeouts),
    hooks: toWireHooks(state.resourceHooks),
    replacementTrigger: replacementTrigger === undefined ? undefined : toWireValue(replacementTrigger),
  });
}
