import type { Refactoring, RefactorOptions } from "@purlin/automation";
import type { Urn } from "@purlin/model";
import { type Handlers, type Session, stackOf } from "../command.js";
import { oneLine } from "../display/values.js";
import { readUserFile } from "../files.js";
import { withInterrupts } from "../interrupts.js";
import { usageError } from "../syntax/usage-error.js";

export const REFACTOR = {
  async refactor(session, flags) {
    const { automation, workspace, terminal } = session;
    const ask = !flags.previewOnly && terminal.needsConfirmation(flags.yes);
    if (ask && flags.json) throw usageError("JSON output needs --yes or --preview-only");
    const mapping = flags.mapping === undefined ? undefined : await readMapping(session, flags.mapping);
    async function choose(from: Urn, candidates: readonly Urn[]): Promise<Urn | undefined> {
      const choices = [...candidates.map(oneLine), "None of these: it is to be deleted"];
      return candidates[await terminal.choose(`What ${oneLine(from)} is now`, choices)];
    }
    async function confirm(found: Refactoring): Promise<void> {
      if (!flags.json) print(session, found);
      if (ask) await terminal.confirm("Change the state?");
    }
    const done = await withInterrupts(terminal, async (interrupts) => {
      const options = { ...flags, ...interrupts, mapping, confirm, choose: ask ? choose : undefined };
      return flags.all
        ? automation.refactorAll(workspace, options)
        : automation.refactor(await stackOf(session, flags), options);
    });
    if (flags.json) return terminal.printJson(done);
    if (flags.previewOnly || done.moves.length === 0) print(session, done);
    else terminal.print(`Moved ${done.moves.length} in the state. \`purlin preview\` shows what is left to do.`);
  },
} satisfies Partial<Handlers>;

function print({ terminal }: Session, { moves, ambiguous }: Refactoring): void {
  for (const { from, to } of moves) terminal.print(`  ${oneLine(from)}\n    => ${oneLine(to)}`);
  if (moves.length === 0) terminal.print("Nothing is known to be renamed or moved.");
  for (const { from, candidates } of ambiguous)
    terminal.warn(
      [`${from} is left as it is. Say with --mapping whether it is one of:`, ...candidates].map(oneLine).join("\n  "),
    );
}

async function readMapping(session: Session, path: string): Promise<RefactorOptions["mapping"]> {
  const { YamlFile } = await import("@purlin/workspace/yaml");
  const file = new YamlFile(path, await readUserFile(session, path));
  const pairs = Object.entries(file.value).map(([from, to = null]) => {
    if (to === null || typeof to === "string") return [from, to] as const;
    throw file.error([from], "each old URN needs a new one, or null");
  });
  return Object.fromEntries(pairs);
}
