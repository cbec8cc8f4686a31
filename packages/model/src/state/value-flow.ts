// A program that knows which output ends up in which input says so in further keys of `propertyDependencies`.
import type { PropertyPath } from "../values/path.js";

export interface ValueFlow {
  /** A path in the dependent's inputs. */
  readonly input: PropertyPath;
  /** A path in the outputs of each resource that the key lists. */
  readonly output: PropertyPath;
}

export function flowKey({ input, output }: ValueFlow): string {
  return JSON.stringify([input, output]);
}

/** Returns undefined for an ordinary key, which is the name of an input. */
export function parseFlowKey(key: string): ValueFlow | undefined {
  if (!key.startsWith('[["')) return undefined;
  try {
    const [input, output] = JSON.parse(key) as [PropertyPath, unknown];
    return Array.isArray(output) ? { input, output: output as PropertyPath } : undefined;
  } catch {
    return undefined;
  }
}
