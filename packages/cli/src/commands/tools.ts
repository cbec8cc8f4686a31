import type { ToolOptions } from "@purlin/automation";
import type { Session } from "../command.js";
import { describeDownload, printableOutput } from "../display/values.js";
import { withInterrupts } from "../interrupts.js";

/** Shows downloads and what tools print. All of it goes to stderr, which leaves stdout to the result. */
export function withTools<T>({ terminal }: Session, work: (options: ToolOptions) => Promise<T>): Promise<T> {
  const downloads = new Map<string, string>();
  let isShowing = false;
  return withInterrupts(terminal, ({ signal }) =>
    work({
      signal,
      onOutput: (_, text) => terminal.note(printableOutput(text.trimEnd())),
      onProgress(progress) {
        if (!downloads.has(progress.id) && !terminal.isLive) terminal.note(progress.message);
        if (progress.done) downloads.delete(progress.id);
        else downloads.set(progress.id, describeDownload(progress));
        if (downloads.size > 0 !== isShowing) terminal.setLive(isShowing ? undefined : () => [...downloads.values()]);
        isShowing = downloads.size > 0;
      },
    }),
  );
}
