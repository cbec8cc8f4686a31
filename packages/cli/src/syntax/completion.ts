import { getOwn } from "@purlin/model";
import { childrenOf, findFlag, flagsOf, lastWord } from "./tree.js";
import { usageError } from "./usage-error.js";
import { findCommand } from "./pulumi-syntax.js";

/** The scripts call this command, with the words so far. */
export const COMPLETE = "__complete";

/** Returns the candidates for the last word, which is the one that is being typed. */
export function completions(words: readonly string[]): string[] {
  const typed = words.at(-1) ?? "";
  const { command } = findCommand(words.slice(0, -1));
  const flags = flagsOf(command);
  const awaited = findFlag(flags, words.at(-2) ?? "");
  const candidates =
    awaited && awaited.kind !== "toggle"
      ? (awaited.choices ?? [])
      : typed.startsWith("-")
        ? flags.map(({ flag }) => `--${flag}`)
        : childrenOf(command).map(lastWord);
  return candidates.filter((candidate) => candidate.startsWith(typed));
}

/** Where we have no word to offer, each shell falls back on the names of files. */
export function completionScript(shell: string, name: string): string {
  const scripts = {
    bash: `_${name}() { COMPREPLY=($(${name} ${COMPLETE} "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)); }\ncomplete -o default -F _${name} ${name}`,
    zsh: `#compdef ${name}\n_${name}() { compadd -- $(${name} ${COMPLETE} "\${(@)words[2,CURRENT]}" 2>/dev/null) || _files; }\ncompdef _${name} ${name}`,
    fish: `complete -c ${name} -a '(${name} ${COMPLETE} (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'`,
  };
  const script = getOwn(scripts, shell);
  if (script) return script;
  throw usageError(`there is completion for ${Object.keys(scripts).join(", ")}, and not for "${shell}"`);
}
