// Commands that take a stack's state somewhere else, or put it under another name.
import { isEncrypted } from "@purlin/model";
import { type Handlers, stackOf } from "../command.js";
import { writeUserFile } from "../files.js";
import { formatStateFile, readStateFile } from "../state-file.js";
import { editOptions } from "./state.js";
import { warnOfReferrers } from "./guards.js";

export const STACK_TRANSFER = {
  async "stack export"(session, flags) {
    const json = formatStateFile(await session.automation.exportState(await stackOf(session, flags), flags));
    if (flags.file === undefined) session.terminal.printJsonFile(json);
    else await writeUserFile(session, flags.file, json);
  },

  async "stack import"(session, flags) {
    const { automation, terminal } = session;
    const json = await readStateFile(session, flags.file);
    const source = flags.file ?? "stdin";
    // A file that is not encrypted is checked before the stack is opened.
    const plain = Buffer.isBuffer(json) && isEncrypted(json) ? undefined : automation.parseExport(json, source);
    const stack = await stackOf(session, flags);
    const state = plain ?? (await automation.parseEncryptedCheckpoint(stack.workspace, json as Buffer, source));
    await automation.importState(stack, state, {
      ...editOptions(session, { ...flags, yes: true }),
      force: flags.force,
    });
    terminal.print("Import complete.");
  },

  async "stack rename"(session, flags, [newName = ""]) {
    const stack = await stackOf(session, flags);
    const isReferredTo = await warnOfReferrers(session, [stack], "and will fail until it has the new name");
    if (isReferredTo && session.terminal.needsConfirmation(flags.yes)) await session.terminal.confirm("Rename it?");
    const { name } = await session.automation.renameStack(stack, newName);
    session.terminal.print(
      `Renamed ${stack.name.project}/${stack.name.stack} to ${name.project}/${name.stack}, with its URNs, history and config file.`,
    );
    session.terminal.print("A resource whose inputs have the stack's name in them will show as changed.");
  },

  async "stack migrate"({ terminal, automation, workspace }, flags, [url = "", name]) {
    const ask = terminal.needsConfirmation(flags.yes);
    const copy = await automation.migrateStack(workspace, url, name, {
      ...flags,
      async confirm(source, count) {
        terminal.print(
          `This copies the state of '${source.name.stack}' (resources: ${count}) and its tags. Its history stays in ${source.backend.info.url}.`,
        );
        if (ask) await terminal.confirm("Copy it?");
      },
    });
    terminal.print(
      `Copied to ${copy.backend.info.url}, and verified. Use only the copy from now on: both manage the same objects.`,
    );
  },
} satisfies Partial<Handlers>;
