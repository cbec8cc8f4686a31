// Purlin's CLI previews with no lease, and reports the outcome afterwards, so that webhooks hear of it.
import { z } from "zod";
import { alsoForRuns, changing, MIB, onStack, type Route, STACK } from "../http/route.js";
import { natural, parse } from "../shapes.js";
import { type Event, recordEvents } from "../stacks/events.js";
import { settle } from "../stacks/locking.js";
import { createUpdate } from "../stacks/updates.js";

const MAX_REPORT_BYTES = 8 * MIB;

const report = z.object({ status: z.enum(["succeeded", "failed"]), events: z.array(z.object({ sequence: natural })) });

export const PREVIEW_ROUTES: readonly Route[] = [
  alsoForRuns(
    onStack("read")(
      "POST",
      `${STACK}/previews`,
      async (call, body) => {
        const { status } = parse(report, body);
        // The preview of a managed run is recorded from what its runner reports.
        if (call.caller.stackScope) return;
        await changing(call, async (locked) => {
          const details = { message: "", environment: {}, config: {} };
          const update = await createUpdate(locked, locked.stack, call.caller, "preview", details);
          await recordEvents({ ...locked, update }, (body as { events: Event[] }).events);
          await settle(locked, update, status);
        });
      },
      MAX_REPORT_BYTES,
    ),
  ),
];
