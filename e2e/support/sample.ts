/** What takes too long for CI runs whole with PURLIN_LONG=1. */
export const IS_LONG: boolean = Boolean(process.env.PURLIN_LONG);

/** One in every `step`, or all in a long run. */
export function sampleOf<T>(items: readonly T[], step: number): T[] {
  return items.filter((_, index) => IS_LONG || index % step === 0);
}
