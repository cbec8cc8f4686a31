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
import { memoryPorts } from "../support/ports.js";
import type { Operation } from "./case.js";
import type { Cloud, CloudObject } from "./cloud.js";
import { type Placed, STACK } from "./layout.js";
import { changesIn } from "./migration.js";
import { Oracle, type Selection } from "./oracle.js";
import { journalWithLocalFile } from "./outage.js";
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
  /** A resource was not declared, because it is inside an `apply` that did not run. */
  skipped: boolean;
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
  const created: CloudObject[] = [];
  let stalls = 0;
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

  const provider = () =>
    implement(
      ResourceProviderDefinition,
      simulatedProvider({
        network,
        cloud,
        pause,
        ended: (objects, unseen) => check(() => oracle.ended(objects, unseen || crashed)),
        created: (object) => created.push(object),
        before(mutation) {
          check(() => oracle.beforeMutation(mutation));
          const fault = operation.faults.find(([at]) => at === mutations)?.[1];
          mutations++;
          crashed ||= fault === "crash" || fault === "outage";
          if (fault === "stall") stalls = 3;
          disturbed ||= fault !== undefined;
          if (fault === "interrupt") deployer.interrupt();
          return fault;
        },
      }),
    );
  const stops = dryRun ? undefined : operation.faults.find(([, fault]) => fault === "program" || fault === "logged");
  const script = {
    ...given,
    network,
    pause,
    stops,
    skipped: (placed: Placed) => oracle.undeclared.add(placed),
    finished: () => oracle.programFinished(),
    address: () => language.address,
  };
  const language = await network.listen(simulatedLanguage(script), "memory");

  async function append(entries: readonly StoredJournalEntry[]) {
    await pause();
    for (; stalls > 0; stalls--) await new Promise(setImmediate);
    if (crashed) throw new Error("the process is dead");
    check(() => {
      for (const change of changesIn(entries)) {
        for (const entry of change) replayer.apply(entry);
        const now = replayer.deployment();
        assert.deepEqual(integrityProblems(now), [], "the state is valid after every change");
        oracle.recorded(change, now);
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
  const sink = { append, encrypt: async (texts: readonly string[]) => [...texts] };
  const local =
    !dryRun && operation.faults.some(([, fault]) => fault === "outage") && journalWithLocalFile(state, sink);
  const deployer: Deployer = new Deployer(request, {
    ...memoryPorts(network, { language: language.address, provider }),
    journal: local ? local.journal : sink,
    emit: (event) => events.push(event),
    readState: async () => state,
  });

  let timer: NodeJS.Timeout | undefined;
  const hang = new Promise<never>(
    (_, reject) => (timer = setTimeout(() => reject(new Error("the engine hangs")), HANG_MS)),
  );
  const result = await Promise.race([deployer.deploy(), hang]).finally(() => clearTimeout(timer));
  const durable = dryRun ? state : replayer.deployment();
  const after = local ? await local.recover(durable) : durable;
  if (violation) throw violation;
  if (after !== durable) oracle.recovered(after);
  if (local && !operation.faults.some(([, fault]) => fault === "crash" || fault === "die-after")) {
    for (const object of created)
      assert(
        !object.alive || object.isBegun || object.entry,
        `the outcome of the create of ${object.createdAs} is dropped`,
      );
  }
  const stopped = stops !== undefined && stops[0] < program.length;
  disturbed ||= stopped;
  oracle.finish(after, result, { crashed, stopped, events });
  return { ...result, state: after, events, disturbed, skipped: oracle.undeclared.size > 0 };
}
