// The revisions and tags of environments on a server.
import type { Revision } from "@purlin/automation";
import { getOwn, PurlinError } from "@purlin/model";
import { type Handlers, wantsJson } from "../command.js";
import { table } from "../display/values.js";
import { printList } from "../print-list.js";

const HEADINGS = ["REVISION", "SAVED", "BY", "TAGS"];

function rowOf({ number, created, creatorLogin, tags, retracted }: Revision): string[] {
  const note =
    retracted &&
    `(retracted, and replaced by ${retracted.replacement}${retracted.reason ? `: ${retracted.reason}` : ""})`;
  return [String(number), created, creatorLogin, [...(tags ?? []), ...(note ? [note] : [])].join(", ")];
}

export const ENVIRONMENT_HISTORY = {
  async "env version"(session, _, [name = ""]) {
    printList(session, {}, await session.automation.listRevisions(session.workspace, name, 1), HEADINGS, rowOf);
  },

  async "env version history"(session, flags, [name = ""]) {
    printList(session, flags, await session.automation.listRevisions(session.workspace, name), HEADINGS, rowOf);
  },

  "env version rollback": ({ automation, workspace }, _, [name = ""]) =>
    automation.rollBackEnvironment(workspace, name),
  "env version retract": ({ automation, workspace }, flags, [name = ""]) =>
    automation.retractRevision(workspace, name, flags),

  async "env version tag"({ automation, workspace, terminal }, _, [name = "", version]) {
    terminal.print(`${name} is revision ${await automation.tagRevision(workspace, name, version)}.`);
  },

  async "env version tag ls"(session, flags, [name = ""]) {
    const tags = await session.automation.listRevisionTags(session.workspace, name);
    printList(session, flags, tags, ["TAG", "REVISION", "SET", "BY"], (tag) => [
      tag.name,
      String(tag.revision),
      tag.modified,
      tag.editorLogin,
    ]);
  },

  "env version tag rm": ({ automation, workspace }, _, [name = ""]) => automation.removeRevisionTag(workspace, name),
  "env tag": ({ automation, workspace }, _, [name = "", tag = "", value = ""]) =>
    automation.setEnvironmentTag(workspace, name, tag, value),

  async "env tag get"({ automation, workspace, terminal }, flags, [name = "", tag = ""]) {
    const value = getOwn(await automation.getEnvironmentTags(workspace, name), tag);
    if (value === undefined)
      throw new PurlinError("TAG_NOT_FOUND", `${name} has no tag ${tag}`, { hint: "`purlin env tag ls` lists them." });
    if (wantsJson(flags)) terminal.printJson({ name: tag, value });
    else terminal.printValue(value);
  },

  async "env tag ls"({ automation, workspace, terminal }, flags, [name = ""]) {
    const tags = await automation.getEnvironmentTags(workspace, name);
    if (wantsJson(flags)) terminal.printJson(tags);
    else terminal.print(table([["NAME", "VALUE"], ...Object.entries(tags)]));
  },

  "env tag mv": ({ automation, workspace }, _, [name = "", tag = "", newName = ""]) =>
    automation.renameEnvironmentTag(workspace, name, tag, newName),
  "env tag rm": ({ automation, workspace }, _, [name = "", tag = ""]) =>
    automation.setEnvironmentTag(workspace, name, tag),
} satisfies Partial<Handlers>;
