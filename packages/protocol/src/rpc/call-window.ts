// Back-pressure on a client that sends thousands of calls at once, each of which costs the server about 20 KB until it
// is answered. With HTTP/2's limit on concurrent streams, the calls beyond the limit wait in the client.
import type { ServerHttp2Session } from "node:http2";
import { performance } from "node:perf_hooks";

/** A stall is counted in ticks, so that a long task which blocks the event loop does not look like one. */
const TICK_MS = 250;
const TICKS_OF_A_STALL = 4;
/** A process that is busy is most likely still working on the open calls, so such a tick counts for little. */
const BUSY_TICK_WEIGHT = 0.05;
const BUSY_UTILIZATION = 0.25;
const MAX_STREAMS = 2 ** 31 - 1;

/**
 * Doubles a connection's limit whenever it is reached and no call has ended for an idle second. The open calls may be
 * waiting for one that the client cannot send, as when a transform invokes a function. A limit is never lowered,
 * since the calls that are on their way would be refused.
 */
export function widenWhenStalled(session: ServerHttp2Session, initialLimit: number): void {
  let limit = initialLimit;
  let open = 0;
  let idleTicks = 0;
  let usage = performance.eventLoopUtilization();
  const timer = setInterval(() => {
    const isBusy = performance.eventLoopUtilization(usage).utilization > BUSY_UTILIZATION;
    usage = performance.eventLoopUtilization();
    if (open < limit || session.destroyed) return;
    idleTicks += isBusy ? BUSY_TICK_WEIGHT : 1;
    if (idleTicks < TICKS_OF_A_STALL) return;
    idleTicks = 0;
    limit = Math.min(2 * limit, MAX_STREAMS);
    session.settings({ maxConcurrentStreams: limit });
  }, TICK_MS).unref();
  const onClose = (): void => {
    open--;
    idleTicks = 0;
  };
  session.on("stream", (stream) => {
    open++;
    stream.on("close", onClose);
  });
  session.once("close", () => clearInterval(timer));
}
