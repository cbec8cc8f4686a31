// Runs the real engine, through its real stubs, against a simulated cloud and a journal in memory.
import assert from "node:assert/strict";
import {
  type EventPayload,
  integrityProblems,
  type Json,
  Replayer,
  type StoredDeployment,
  type StoredJournalEntry,
} from "@purlin/model";
import { createNetwork, implement } from "@purlin/protocol";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { DeployRequest, type DeployResult, Operation as Kind } from "@purlin/protocol/purlin/v1/deployment";
import { Deployer } from "../../src/deploy.js";
import type { Operation } from "./case.js";
import type { Cloud } from "./cloud.js";
import { type Placed, STACK } from "./layout.js";
import { Oracle, type Selection } from "./oracle.js";
import { simulatedLanguage } from "./program.js";
import { simulatedProvider } from "./provider.js";

export interface Attempt {
  cloud: Cloud;
  state: StoredDeployment;
  program: Placed[];
  operation: Operation;
  selection: Selection;
  dryRun: boolean;
  outsideId(placed: Placed): string | undefined;
}

export interface Result extends DeployResult {
  state: StoredDeployment;
  events: EventPayload[];
  /** A fault has struck. */
  disturbed: boolean;
}

const KINDS = { up: Kind.OPERATION_UPDATE, destroy: Kind.OPERATION_DESTROY, refresh: Kind.OPERATION_REFRESH };
/** Nothing in the simulation waits for time, so a run that is not done by then is stuck. */
const HANG_MS = 30_000;

export async function attempt(given: Attempt): Promise<Result> {
  const { cloud, state, program, operation, selection, dryRun } = given;
  const network = createNetwork();
  const replayer = new Replayer<Json>(state);
  const oracle = new Oracle(given);
  const events: EventPayload[] = [];
  let [mutations, pauses, crashed, disturbed] = [0, 0, false, false];
  let violation: unknown;
  /** The engine would take a failed assertion for a fault of the provider or the store. */
  const check = (assertion: () => void) => {
    try {
      assertion();
    } catch (error) {
      violation ??= error;
    }
  };
  const pause = async () => {
    for (let ticks = operation.delays[pauses++ % operation.delays.length]!; ticks > 0; ticks--) await undefined;
  };

  const provider = implement(
    ResourceProviderDefinition,
    simulatedProvider({
      network,
      cloud,
      pause,
      ended: (objects, unseen) => check(() => oracle.ended(objects, unseen || crashed)),
      before(mutation) {
        check(() => oracle.beforeMutation(mutation));
        const fault = operation.faults.find(([at]) => at === mutations)?.[1];
        mutations++;
        crashed ||= fault === "crash";
        disturbed ||= fault !== undefined;
        if (fault === "interrupt") deployer.interrupt();
        return fault;
      },
    }),
  );
  const failsAt = dryRun ? undefined : operation.faults.find(([, fault]) => fault === "program")?.[0];
  const script = {
    ...given,
    network,
    pause,
    failsAt,
    finished: () => oracle.programFinished(),
    address: () => language.address,
  };
  const language = await network.listen(simulatedLanguage(script), "memory");
  const plugin = { exited: new Promise<never>(() => undefined), stop: async () => undefined };
  const { address } = await network.listen([provider], "memory");

  async function append(entries: readonly StoredJournalEntry[]) {
    await pause();
    if (crashed) throw new Error("the process is dead");
    check(() => {
      for (const entry of entries) {
        replayer.apply(entry);
        const now = replayer.deployment();
        assert.deepEqual(integrityProblems(now), [], "the state is valid after every journal entry");
        oracle.recorded(entry, now);
      }
    });
  }

  const options = {
    ...operation,
    ...selection,
    excludeProtected: operation.excludeProtected && operation.kind === "destroy",
    targetDependents: operation.dependents,
    excludeDependents: operation.dependents,
  };
  const request = DeployRequest.fromPartial({
    operation: KINDS[operation.kind],
    dryRun,
    stack: STACK,
    project: { runtime: "sim" },
    options,
  });
  const deployer: Deployer = new Deployer(request, {
    network,
    journal: { append, encrypt: async (texts) => texts },
    emit: (event) => events.push(event),
    listen: (services) => network.listen(services, "memory"),
    readState: async () => state,
    decrypter: () => async (texts) => texts,
    hashAssets: async (properties) => properties,
    fetchProvider: async () => undefined,
    launchPolicyPack: () => Promise.reject(new Error("the fuzzer has no policy packs")),
    launchProvider: async () => ({ ...plugin, address, attached: true }),
    launchLanguage: async () => ({ ...plugin, address: language.address }),
  });

  let timer: NodeJS.Timeout | undefined;
  const hang = new Promise<never>(
    (_, reject) => (timer = setTimeout(() => reject(new Error("the engine hangs")), HANG_MS)),
  );
  const result = await Promise.race([deployer.deploy(), hang]).finally(() => clearTimeout(timer));
  if (violation) throw violation;
  const after = dryRun ? state : replayer.deployment();
  disturbed ||= failsAt !== undefined && failsAt < program.length;
  oracle.finish(after, result, crashed);
  return { ...result, state: after, events, disturbed };
}
