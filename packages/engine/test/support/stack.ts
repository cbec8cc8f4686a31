// One stack on the real engine, with its program, its provider and its state in memory.
import {
  type EventPayload,
  integrityProblems,
  type Json,
  Replayer,
  stackOutputs,
  type StoredDeployment,
  type StoredJournalEntry,
  type StoredResource,
} from "@purlin/model";
import type { Telemetry } from "@purlin/plugin-kit";
import { createNetwork, type Handlers, implement, type Service } from "@purlin/protocol";
import { CallbacksDefinition } from "@purlin/protocol/pulumi/callback";
import { LanguageRuntimeDefinition } from "@purlin/protocol/pulumi/language";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { TransformRequest, TransformResponse } from "@purlin/protocol/pulumi/resource";
import { type DeployOptions, DeployRequest, Operation } from "@purlin/protocol/purlin/v1/deployment";
import { Deployer } from "../../src/deploy.js";
import { Cloud, type Fault } from "./cloud.js";
import { memoryPorts } from "./ports.js";
import { Program, ROOT, STACK } from "./program.js";

export type Source = (program: Program) => Promise<unknown>;

export interface RunOptions extends Partial<DeployOptions> {
  dryRun?: boolean;
  faults?: Record<string, Fault>;
  request?: Parameters<typeof DeployRequest.fromPartial>[0];
  /** Replace those of the cloud's provider. */
  handlers?: (stack: Stack) => Handlers<typeof ResourceProviderDefinition>;
  policyPack?: Service;
  telemetry?: Telemetry;
  /** Runs before each write of the journal takes effect. */
  beforeWrite?: (entries: readonly StoredJournalEntry[]) => Promise<unknown>;
  /** Gets the state that a crash would leave. */
  afterWrite?: (state: StoredDeployment) => void;
}

export const urnOf = (name: string, kind = "Thing") => `urn:pulumi:dev::p::t:index:${kind}::${name}`;
const short = (urn: string) => urn.split("::").at(-1)!;
const nothing: Source = async () => undefined;

export class Stack {
  readonly cloud = new Cloud();
  state: StoredDeployment = {};
  /** What stack references find. A stack under the key "locked" cannot be decrypted. */
  readonly others: Record<string, StoredDeployment> = {};
  sdkVersion = "3.280.0";
  network = createNetwork();
  deployer!: Deployer;

  up(source: Source = nothing, options: RunOptions = {}) {
    return this.run(Operation.OPERATION_UPDATE, source, options);
  }

  preview(source: Source = nothing, options: RunOptions = {}) {
    return this.up(source, { ...options, dryRun: true });
  }

  destroy(source?: Source, options: RunOptions = {}) {
    return this.run(Operation.OPERATION_DESTROY, source ?? nothing, { runProgram: source !== undefined, ...options });
  }

  entries(name: string): StoredResource[] {
    return (this.state.resources ?? []).filter(({ urn }) => short(urn) === name);
  }

  get outputs() {
    return stackOutputs(this.state);
  }

  async run(
    operation: Operation,
    source: Source,
    { dryRun, faults = {}, request, handlers, policyPack, telemetry, beforeWrite, afterWrite, ...options }: RunOptions,
  ) {
    const { cloud } = this;
    const network = (this.network = telemetry?.observe(createNetwork()) ?? createNetwork());
    Object.assign(cloud, { faults, mutations: [] });
    const events: EventPayload[] = [];
    const replayer = new Replayer<Json>(this.state);
    let engine = "";
    let program: Program | undefined;
    const services = [
      implement(LanguageRuntimeDefinition, {
        handshake: ({ engineAddress }) => ((engine = engineAddress), {}),
        getProgramDependencies: () => ({ dependencies: [{ name: "@pulumi/pulumi", version: this.sdkVersion }] }),
        async run({ monitorAddress: monitor }) {
          program = new Program(network, { monitor, engine }, language.address);
          try {
            await program.start();
            await source(program);
            await program.monitor.registerResourceOutputs({ urn: ROOT, outputs: program.outputs });
            await program.monitor.signalAndWaitForShutdown({});
            return {};
          } catch (error) {
            return { error: (error as Error).message };
          }
        },
      }),
      implement(CallbacksDefinition, {
        async invoke({ token, request }) {
          const handler = program!.handlers.get(token);
          if (handler) return { response: await handler(request) };
          const transform = program!.transforms.get(token);
          if (!transform) return (program!.hookCalls.push(token), {});
          const answer = TransformResponse.fromPartial(transform(TransformRequest.decode(request)));
          return { response: TransformResponse.encode(answer).finish() };
        },
      }),
    ];
    const language: { address: string } = await network.listen(services, "memory");
    const provider = () => implement(ResourceProviderDefinition, { ...cloud.provider(), ...handlers?.(this) });
    const whole = DeployRequest.fromPartial({
      operation,
      dryRun,
      stack: STACK,
      project: { runtime: "nodejs" },
      options,
      ...request,
    });
    this.deployer = new Deployer(whole, {
      ...memoryPorts(network, { language: language.address, provider, policyPack }),
      journal: {
        encrypt: async (texts) => texts,
        append: async (entries) => {
          await beforeWrite?.(entries);
          for (const entry of entries) replayer.apply(entry);
          afterWrite?.(replayer.deployment());
        },
      },
      span: telemetry?.span.bind(telemetry),
      emit: (event) => events.push(event),
      readState: async ({ stack }) => this.others[stack] ?? this.state,
      decrypter: (key) => async (texts) =>
        key?.type === "locked" ? Promise.reject(new Error("wrong passphrase")) : texts,
    });
    const { error, resourceChanges, planJson } = await this.deployer.deploy();
    this.state = JSON.parse(JSON.stringify(replayer.deployment()));
    expect(integrityProblems(this.state)).toEqual([]);

    const steps = events.flatMap(({ resourcePreEvent }) => resourcePreEvent?.metadata ?? []);
    const { gone = [], withheld = [] } = events.find(({ summaryEvent }) => summaryEvent)!.summaryEvent!;
    return {
      code: error?.code,
      message: error?.message,
      changes: resourceChanges,
      mutations: cloud.mutations,
      /** Such as "delete a", without those that change nothing. */
      steps: steps.filter(({ op, urn }) => op !== "same" && urn !== ROOT).map(({ op, urn }) => `${op} ${short(urn)}`),
      step: (op: string, name: string) => steps.find((step) => step.op === op && short(step.urn) === name),
      warnings: events.flatMap(({ diagnosticEvent: event }) => (event?.severity === "warning" ? event.message : [])),
      gone: gone.map(short),
      withheld: Object.fromEntries(withheld.map(({ urn, because }) => [short(urn), because])),
      hookCalls: program?.hookCalls,
      events,
      planJson,
    };
  }
}

/** A stack after one update that has to succeed. */
export async function deployed(source: Source, options?: RunOptions): Promise<Stack> {
  const stack = new Stack();
  expect((await stack.up(source, options)).message).toBeUndefined();
  return stack;
}

/** A promise that the test settles. */
export function gate(): Promise<void> & { open(): void } {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return Object.assign(opened, { open });
}
