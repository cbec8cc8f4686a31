import { RuntimeOptionPrompt } from "@purlin/protocol/pulumi/language";

/** The first choice is the default. */
export function choicePrompt(key: string, description: string, values: readonly string[]): RuntimeOptionPrompt {
  const choices = values.map((value) => ({ stringValue: value, displayName: value }));
  return RuntimeOptionPrompt.fromPartial({ key, description, choices, default: choices[0] });
}
