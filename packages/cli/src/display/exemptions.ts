import type { PolicyEvent } from "@purlin/model";
import type { Paint } from "../terminal.js";
import { oneLine } from "./values.js";

/** One line for each policy that has exempted violations. */
export function exemptionLines(violations: readonly PolicyEvent[], paint: Paint): string[] {
  const counts = new Map<string, number>();
  for (const { policyPackName, policyName } of violations) {
    const policy = oneLine(`${policyPackName}/${policyName}`);
    counts.set(policy, (counts.get(policy) ?? 0) + 1);
  }
  return [...counts].map(([policy, count]) => {
    const violated = count === 1 ? "1 violation" : `${count} violations`;
    return `  ${paint("dim", `exempted: ${policy}:`)} ${violated}, which --show-policy-exceptions lists`;
  });
}
