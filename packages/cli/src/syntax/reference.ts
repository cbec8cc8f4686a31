// The specification, written out for people and for tools.
import { OPERATIONS } from "@purlin/spec";
import { childrenOf, type Flag, flagsOf, lastWord, operationAt, usageOf } from "./tree.js";

const PLACEHOLDERS = { toggle: "", text: " TEXT", list: " TEXT…", count: " N", duration: " DURATION" };

export const REFERENCE_START = "# Command reference\n\n`purlin gen-markdown` writes this page.";

export function markdownReference(): string {
  const sections = Object.keys(OPERATIONS).map((command) => {
    const { summary, aliases, api, examples = [] } = operationAt(command);
    const notes = [
      aliases && `Also ${aliases.map((alias) => `\`${alias}\``).join(", ")}.`,
      api && `In the API: \`${api}\`.`,
    ];
    return [
      `## ${command}`,
      [`${escaped(summary)}.`, ...notes].filter(Boolean).join(" "),
      ["```sh", usageOf(command), ...examples.map((example) => `purlin ${command} ${example}`), "```"].join("\n"),
      flagList(flagsOf(command).filter(({ isGlobal }) => !isGlobal)),
    ];
  });
  const introduction = `${REFERENCE_START} A flag that ends with … may be repeated. Every command takes these:`;
  return `${[introduction, flagList(flagsOf("")), ...sections.flat()].filter(Boolean).join("\n\n")}\n`;
}

function flagList(flags: readonly Flag[]): string {
  const lines = flags.map(({ flag, short, kind, choices, about, variable }) => {
    const value = choices ? ` ${choices.join("|")}` : PLACEHOLDERS[kind];
    return `- \`--${flag}${value}\`${short ? `, \`-${short}\`` : ""}: ${escaped(about)}.${variable ? ` Also \`${variable}\`.` : ""}`;
  });
  return lines.join("\n");
}

function escaped(text: string): string {
  return text.replace(/[*<_]/g, "\\$&");
}

/** In the shape that `pulumi generate-cli-spec` has. */
export function commandTree(command = ""): object {
  const { summary: description, group } = operationAt(command);
  const children = childrenOf(command);
  const flags = flagsOf(command)
    .filter(({ isGlobal }) => isGlobal === (command === ""))
    .map(({ flag: name, kind, about }) => {
      const type = kind === "toggle" ? "boolean" : kind === "count" ? "int" : "string";
      return [name, { name, type, description: about, ...(kind === "list" && { repeatable: true }) }] as const;
    });
  const commands = Object.fromEntries(children.map((child) => [lastWord(child), commandTree(child)]));
  const shape = children.length > 0 ? { type: "menu", executable: !group, commands } : { type: "command" };
  return { ...shape, description, flags: Object.fromEntries(flags) };
}
