// `--event-log`, which the published Automation APIs read.
import { closeSync, ftruncateSync, openSync, writeFileSync } from "node:fs";
import { type EngineEvent, messageOf, PurlinError } from "@purlin/model";
import { AsyncQueue, createClient } from "@purlin/protocol";
import { EventsDefinition } from "@purlin/protocol/pulumi/events";
import type { Session } from "../command.js";

export interface EventLog {
  write(event: EngineEvent): void;
  close(): Promise<void>;
}

/** A listener that has stopped reading must not keep a finished command waiting. */
const DRAIN_MS = 30_000;

/** Opens the log. A failed write is a warning. The log always ends with a `cancelEvent`, which readers wait for. */
export function openEventLog(session: Session, target: string): EventLog {
  let hasWarned = false;
  const warn = (error: unknown): void => {
    if (!hasWarned) session.terminal.warn(`the event log ${target} is incomplete: ${messageOf(error)}`);
    hasWarned = true;
  };
  const log = target.startsWith("tcp://")
    ? streamTo(session, target.slice("tcp://".length), warn)
    : fileAt(session.workspace.resolve(target), warn);
  let last: EngineEvent | undefined;
  return {
    write: (event) => log.write((last = event)),
    close() {
      if (!last?.cancelEvent)
        log.write({ sequence: (last?.sequence ?? -1) + 1, timestamp: Math.floor(Date.now() / 1000), cancelEvent: {} });
      return log.close();
    },
  };
}

/** Each run empties the file first, so after a preview and an update it holds only the update. */
function fileAt(path: string, warn: (error: unknown) => void): EventLog {
  let file: number;
  try {
    file = openSync(path, "a", 0o600);
  } catch (error) {
    throw new PurlinError("FILE_UNWRITABLE", `the event log cannot be written: ${messageOf(error)}`);
  }
  return {
    write({ ...event }) {
      try {
        if (event.sequence === 0) truncate(file);
        writeFileSync(file, `${JSON.stringify(event)}\n`);
      } catch (error) {
        warn(error);
      }
    },
    close: () => Promise.resolve(closeSync(file)),
  };
}

function truncate(file: number): void {
  try {
    ftruncateSync(file);
  } catch {
    // A pipe or a terminal cannot be truncated.
  }
}

function streamTo({ workspace }: Session, address: string, warn: (error: unknown) => void): EventLog {
  const channel = workspace.context.network.connect(address);
  const events = new AsyncQueue<{ event: string }>();
  const patience = new AbortController();
  const sent = createClient(EventsDefinition, channel).streamEvents(events, { signal: patience.signal }).catch(warn);
  return {
    write: (event) => events.push({ event: JSON.stringify(event) }),
    async close() {
      const timer = setTimeout(() => patience.abort(), DRAIN_MS);
      events.end();
      await sent;
      clearTimeout(timer);
      channel.close();
    },
  };
}
