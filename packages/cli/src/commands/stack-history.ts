import { versionOf } from "@purlin/model";
import { command, text } from "../command.js";
import { table } from "../display/values.js";
import { usageError, wholeNumber } from "../values.js";
import { EDITING, editOptions, JSON_OUTPUT, STACK, stackOf, YES } from "./flags.js";

const DEFAULT_PAGE_SIZE = 10;

const history = command({
  usage: "history",
  aliases: ["hist"],
  summary: "List the stack's updates, newest first",
  flags: {
    ...STACK,
    ...JSON_OUTPUT,
    "page-size": text(`How many to list: ${DEFAULT_PAGE_SIZE}, or 0 for all`),
    page: text("Which page to list"),
  },
  async run(session, flags) {
    const limit = wholeNumber("--page-size", flags["page-size"], 0) ?? DEFAULT_PAGE_SIZE;
    const skip = ((wholeNumber("--page", flags.page) ?? 1) - 1) * limit;
    const updates = await session.automation.listHistory(await stackOf(session, flags), { skip, limit });
    if (flags.json) return session.terminal.printJson(updates);
    const rows = updates.map(({ version, startTime, kind, result, resourceChanges, message }) => {
      const changes = Object.entries(resourceChanges).map(([op, count]) => `${count} ${op}`);
      return [String(version), startTime, kind, result, changes.join(", "), message];
    });
    session.terminal.print(table([["VERSION", "STARTED", "KIND", "RESULT", "CHANGES", "MESSAGE"], ...rows]));
  },
});

const diff = command({
  usage: "diff <from> [to]",
  summary: "Compare the state after two updates, or after one with the current state",
  flags: { ...STACK, ...JSON_OUTPUT },
  async run(session, flags, [from = "", to]) {
    const { terminal } = session;
    const changes = await session.automation.diffVersions(
      await stackOf(session, flags),
      wholeNumber("a version", from),
      wholeNumber("a version", to),
    );
    if (flags.json) terminal.printJson(changes);
    else terminal.print((await import("../display/changes.js")).describeStateChanges(changes, terminal.paint));
  },
});

const restore = command({
  usage: "restore <version>",
  summary: "Bring back the state after an earlier update. Objects stay as they are",
  flags: EDITING,
  async run(session, flags, [version = ""]) {
    await session.automation.restoreVersion(
      await stackOf(session, flags),
      wholeNumber("a version", version),
      await editOptions(session, flags),
    );
    session.terminal.print(
      "Restored the state only: no object was created, changed or deleted. Run `purlin refresh` to see how they differ.",
    );
  },
});

const replay = command({
  usage: "replay <version>",
  summary: "List the steps of an update, or print the state after one of them",
  flags: {
    ...STACK,
    ...JSON_OUTPUT,
    step: text("Print the state after this step, as an export. 0 is the state before the first"),
  },
  async run(session, flags, [version = ""]) {
    const { terminal } = session;
    const replayed = await session.automation.replayUpdate(
      await stackOf(session, flags),
      wholeNumber("a version", version),
    );
    const { steps } = replayed;
    const wanted = wholeNumber("--step", flags.step, 0);
    if (wanted === undefined) {
      return flags.json
        ? terminal.printJson(steps)
        : terminal.print(
            table([
              ["STEP", "ACTION", "RESOURCE"],
              ...steps.map(({ step, action, urn = "" }) => [String(step), action, urn]),
            ]),
          );
    }
    if (wanted > steps.length) throw usageError(`that update has only ${steps.length} steps`);
    const deployment = replayed.stateAfter(wanted);
    terminal.printJson({ ...versionOf(deployment), deployment });
  },
});

const prune = command({
  usage: "prune",
  summary: "Delete the older part of the stack's history, with its backups",
  flags: { ...STACK, ...YES, keep: { ...text("How many updates to keep"), demandOption: true } },
  async run(session, flags) {
    const { terminal } = session;
    const keep = wholeNumber("--keep", flags.keep, 0);
    if (terminal.needsConfirmation(flags.yes))
      await terminal.confirm(`Delete all but the last ${keep} updates from the history?`);
    terminal.print(
      `Updates deleted from the history: ${await session.automation.pruneHistory(await stackOf(session, flags), keep)}`,
    );
  },
});

export const HISTORY_COMMANDS = [history, diff, restore, replay, prune];
