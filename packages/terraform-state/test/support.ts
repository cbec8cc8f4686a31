import type { PurlinError } from "@purlin/model";

export const SECRET = "hunter2";

/** A state whose only output is `from`. */
export const stateFrom = (from: string) =>
  JSON.stringify({ version: 4, resources: [], outputs: { from: { value: from, type: "string" } } });

/** Gives the error as the user would see it, and checks that it has no secret. */
export async function failureOf(reading: Promise<unknown>): Promise<string> {
  const { code, message, hint, cause } = (await reading
    .then(() => ({ message: "no failure" }))
    .catch((error) => error)) as PurlinError;
  expect([message, hint, cause].join()).not.toContain(SECRET);
  return `${code}: ${message}`;
}
