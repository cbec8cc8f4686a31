import { PurlinError } from "@purlin/model";
import leven from "leven";

const MOST_EDITS = 2;

/** Returns an error that is shown together with the command's usage line. */
export function usageError(message: string): PurlinError {
  return new PurlinError("USAGE", message);
}

/** Returns a "Did you mean" sentence for the closest candidate, or the empty string when none is close. */
export function suggestion(typed: string, candidates: readonly string[]): string {
  const [closest] = candidates
    .map((candidate) => ({
      candidate,
      edits: typed.length > 3 && candidate.startsWith(typed) ? 1 : leven(typed, candidate),
    }))
    .filter(({ edits }) => edits <= Math.min(MOST_EDITS, typed.length - 1))
    .sort((a, b) => a.edits - b.edits);
  return closest ? `. Did you mean \`${closest.candidate}\`?` : "";
}
