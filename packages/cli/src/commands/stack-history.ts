import { versionOf } from "@purlin/model";
import { type Handlers, stackOf, wantsJson } from "../command.js";
import { describeStateChanges } from "../display/changes.js";
import { table } from "../display/values.js";
import { usageError } from "../syntax/usage-error.js";
import { wholeNumber } from "../syntax/values.js";
import { editOptions } from "./state.js";

const SECONDS_BY_UNIT = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export const STACK_HISTORY = {
  async "stack history"(session, flags) {
    const updates = await session.automation.listHistory(await stackOf(session, flags), flags);
    if (wantsJson(flags)) return session.terminal.printJson(updates);
    const rows = updates.map(({ version, startTime, kind, result, resourceChanges, message }) => {
      const changes = Object.entries(resourceChanges).map(([op, count]) => `${count} ${op}`);
      return [String(version), flags.fullDates ? startTime : ago(startTime), kind, result, changes.join(", "), message];
    });
    session.terminal.print(table([["VERSION", "STARTED", "KIND", "RESULT", "CHANGES", "MESSAGE"], ...rows]));
  },

  async "stack diff"(session, flags, [from = "", to]) {
    const { terminal, automation } = session;
    const changes = await automation.diffVersions(
      await stackOf(session, flags),
      versionFrom(from),
      to === undefined ? to : versionFrom(to),
    );
    if (flags.json) terminal.printJson(changes);
    else terminal.print(describeStateChanges(changes, terminal.paint));
  },

  async "stack restore"(session, flags, [version = ""]) {
    await session.automation.restoreVersion(
      await stackOf(session, flags),
      versionFrom(version),
      editOptions(session, flags),
    );
    session.terminal.print(
      "Restored the state only: no object was created, changed or deleted. Run `purlin refresh` to see how they differ.",
    );
  },

  async "stack replay"(session, flags, [version = ""]) {
    const { terminal } = session;
    const replayed = await session.automation.replayUpdate(await stackOf(session, flags), versionFrom(version));
    const { steps } = replayed;
    if (flags.step === undefined) {
      const rows = steps.map(({ step, action, urn = "" }) => [String(step), action, urn]);
      return flags.json ? terminal.printJson(steps) : terminal.print(table([["STEP", "ACTION", "RESOURCE"], ...rows]));
    }
    if (flags.step > steps.length) throw usageError(`that update has only ${steps.length} steps`);
    const deployment = replayed.stateAfter(flags.step);
    terminal.printJson({ ...versionOf(deployment), deployment });
  },

  async "stack prune"(session, { keep = Infinity, ...flags }) {
    const { terminal } = session;
    if (terminal.needsConfirmation(flags.yes))
      await terminal.confirm(`Delete all but the last ${keep} updates from the history?`);
    terminal.print(
      `Updates deleted from the history: ${await session.automation.pruneHistory(await stackOf(session, flags), keep)}`,
    );
  },
} satisfies Partial<Handlers>;

function versionFrom(text: string): number {
  return wholeNumber("a version", text);
}

function ago(time: string): string {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const [unit, length] = SECONDS_BY_UNIT.find(([, unitSeconds]) => seconds >= unitSeconds) ?? ["second", 1];
  return new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / length), unit);
}
