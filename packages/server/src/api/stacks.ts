import { toJsonBytes } from "@purlin/model";
import { z } from "zod";
import { recordOnStack } from "../access/audit.js";
import { admitToStack, allows, demand } from "../access/roles.js";
import { requireTeam, setTeamRole } from "../access/teams.js";
import { alsoForRuns, Answer, changing, LARGE, onOrganization, onStack, type Route, STACK, type StackCall } from "../http/route.js";
import { fullName } from "../names.js";
import { notFound } from "../refusal.js";
import { mapOf, parse, parseState } from "../shapes.js";
import { listStacks, tagsOf } from "../stacks/catalog.js";
import { findVersion, listUpdates, loadVersion, statusOf } from "../stacks/history.js";
import { openState } from "../stacks/journal.js";
import { createStack, importState, removeStack, renameStack } from "../stacks/life-cycle.js";
import { pack, unpack } from "../stacks/packing.js";
import { redactState } from "../stacks/redaction.js";
import { changeStack, packState, summaryOf, toExport } from "../stacks/snapshots.js";

const PROJECT = "/api/stacks/:organization/:project";
const MAX_TAGS_CHARACTERS = 64 * 1024;

export const tagsShape: z.ZodType<Record<string, string>> = mapOf(z.string()).refine(
  (tags) => JSON.stringify(tags).length <= MAX_TAGS_CHARACTERS,
  `the tags of a stack may have ${MAX_TAGS_CHARACTERS} characters`,
);
const creation = z.object({
  stackName: z.string(),
  tags: tagsShape.nullish(),
  state: z.unknown().optional(),
  teams: z.array(z.string()).max(100).nullish(),
  config: z.null("this server keeps no config").optional(),
});
const renaming = z.object({ newName: z.string(), newProject: z.string().optional() });

const FOR_DEPLOYMENTS: readonly Route[] = [
  onOrganization("any")("HEAD", PROJECT, async ({ instance, caller, organization, params: { project } }) => {
    const { stacks } = await listStacks(instance.database, caller, { organization, project });
    if (stacks.length === 0) throw notFound("project");
    return {};
  }),

  onStack("any")("GET", STACK, async ({ instance, stack }) => {
    const [latest] = await listUpdates(instance.database, stack, { limit: 1 });
    const running = latest && statusOf(latest) === "running" ? latest : undefined;
    return {
      id: stack.id,
      orgName: stack.organization,
      projectName: stack.project,
      stackName: stack.name,
      tags: tagsOf(stack),
      version: stack.version,
      activeUpdate: latest?.id ?? "",
      currentOperation: running && {
        kind: running.kind,
        author: running.author,
        started: Math.floor(running.started / 1000),
      },
      purlin: summaryOf(stack),
    };
  }),

  onStack("write")("PATCH", `${STACK}/tags`, (call, body) => {
    const tags = parse(tagsShape, body);
    return changing(call, async (locked) => {
      await changeStack(locked, locked.stack, { tags: JSON.stringify(tags) });
      await recordOnStack(locked, call.caller, "stack.tag", locked.stack, { tags });
    });
  }),

  onStack("any")("GET", `${STACK}/export`, exportState),
  onStack("view")("GET", `${STACK}/export/:version`, exportState),

  onStack("write")(
    "POST",
    `${STACK}/import`,
    async (call, body) => {
      const packed = await packState(parseState(body));
      const force = call.query.force === "true";
      return { updateId: await changing(call, (locked) => importState(locked, call.caller, packed, force)) };
    },
    LARGE,
  ),
];

export const STACK_ROUTES: readonly Route[] = [
  ...FOR_DEPLOYMENTS.map(alsoForRuns),

  onOrganization("write")(
    "POST",
    PROJECT,
    async ({ instance, caller, organization, params: { project = "" } }, body) => {
      const { stackName: name, tags, state, teams } = parse(creation, body);
      const contents = { tags: tags ?? {}, state: state ? parseState(state) : undefined };
      for (const team of teams ?? []) await requireTeam(instance.database, organization, team);
      await createStack(instance, caller, { organization, project, name }, contents);
      for (const team of teams ?? []) {
        const { stack } = await admitToStack(instance.database, caller, { organization, project, name }, "write");
        await instance.database.write((queries) => setTeamRole(queries, caller, { organization, stack }, team, "write"));
      }
      return {};
    },
    LARGE,
  ),

  onStack("write")("DELETE", STACK, (call) => {
    const force = call.query.force === "true";
    if (force) demand(call.role, "admin");
    return changing(call, (locked) => removeStack(locked, call.caller, force));
  }),

  onStack("write")("POST", `${STACK}/rename`, (call, body) => {
    const { newName, newProject } = parse(renaming, body);
    return changing(call, (locked) => renameStack(locked, call.caller, newProject || call.stack.project, newName));
  }),

];

async function exportState({ instance, stack, role, headers, params: { version } }: StackCall): Promise<Answer> {
  const stored = await instance.database.read(async (queries) =>
    loadVersion(queries, stack, version === undefined ? undefined : await findVersion(queries, stack, version)),
  );
  async function repack(): Promise<Buffer> {
    const state = await openState(stored, stack);
    // The role `outputs` is for the present outputs only.
    const reach = version === undefined ? role : "view";
    const deployment = allows(role, "read") ? state.deployment : await redactState(instance, stack, state.deployment, reach);
    return pack(toJsonBytes(toExport({ ...state, deployment })));
  }
  const isAsStored = stored.batches.length === 0 && stored.snapshot.written_as === fullName(stack);
  const packed = isAsStored && allows(role, "read") ? stored.snapshot.data : await repack();
  const json = { "content-type": "application/json" };
  return /\bgzip\b/.test(String(headers["accept-encoding"]))
    ? new Answer(packed, { ...json, "content-encoding": "gzip" })
    : new Answer(await unpack(packed), json);
}
