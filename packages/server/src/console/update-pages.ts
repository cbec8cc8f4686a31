import { diffStates, formatPropertyPath, MASKED_SECRET, type StateChange, type StoredDeployment } from "@purlin/model";
import type { Answer, StackCall } from "../http/route.js";
import { notFound } from "../refusal.js";
import { type Progress, readProgress } from "../stacks/events.js";
import { findVersion, type ListedUpdate, listUpdates, loadVersion, statusOf } from "../stacks/history.js";
import { findUpdate } from "../stacks/locking.js";
import { loadSnapshot } from "../stacks/snapshots.js";
import { detailsOf } from "../stacks/updates.js";
import { type Content, html } from "./html.js";
import { badge, link, paged, pageNumber, pager, ROWS_IN_A_PAGE, section, table, timeOf } from "./layout.js";
import { pathOf, stackPage } from "./stack-pages.js";
import { maskedState, partsOf, showValue } from "./values.js";

export async function historyPage(call: StackCall): Promise<Answer> {
  const { instance, stack, query } = call;
  const range = { skip: (pageNumber(query) - 1) * ROWS_IN_A_PAGE, limit: ROWS_IN_A_PAGE + 1 };
  const updates = await listUpdates(instance.database, stack, range);
  const rows = updates
    .slice(0, ROWS_IN_A_PAGE)
    .map((update) => [
      link(`${pathOf(stack)}/updates/${update.version}`, {}, `${update.version}. ${update.kind}`),
      badge(statusOf(update)),
      update.author,
      timeOf(update.started),
      changesOf(update),
      detailsOf(update).message,
    ]);
  return stackPage(call, { tab: "History", isLive: true }, [
    table(["Update", "Result", "By", "Started", "Changes", "Message"], rows),
    pager(query, updates.length > ROWS_IN_A_PAGE),
  ]);
}

export async function updatePage(call: StackCall): Promise<Answer> {
  const { instance, stack, params, query } = call;
  const { update, states } = await instance.database.read(async (queries) => {
    const found = await findVersion(queries, stack, params.version ?? "");
    if (statusOf(found) === "running" || !found.base) return { update: found, states: [] };
    const before = { snapshot: await loadSnapshot(queries, found.base), batches: [] };
    return { update: found, states: [before, await loadVersion(queries, stack, found)] };
  });
  const [before, after] = await Promise.all(states.map((state) => maskedState(state, stack)));
  const changes = before && after && changesBetween(before, after);
  return describe(call, update, [
    changes &&
      section(
        "Changes to the state",
        paged(query, changes, (shown) => (shown.length > 0 ? shown.map(showChange) : table([], []))),
      ),
  ]);
}

/** Pulumi links to this. */
export async function previewPage(call: StackCall): Promise<Answer> {
  const preview = await findUpdate(call.instance.database, call.stack, call.params.update ?? "");
  if (preview.kind !== "preview") throw notFound("preview");
  return describe(call, { ...preview, now: Date.now() }, []);
}

async function describe(call: StackCall, update: ListedUpdate, changes: Content): Promise<Answer> {
  const status = statusOf(update);
  const { message, environment, config } = detailsOf(update);
  const facts: Content[][] = [
    ["Result", badge(status)],
    ["By", update.author],
    ["Started", timeOf(update.started)],
    ["Ended", update.ended !== null && timeOf(update.ended)],
    ["Changes", changesOf(update)],
    ["Message", message],
  ];
  const settings = Object.entries(config).map(([key, value]) => [key, value.secret ? MASKED_SECRET : value.string]);
  return stackPage(call, { isLive: status === "running" }, [
    section(
      update.version === null ? update.kind : `${update.version}. ${update.kind}`,
      table(["Fact", "Value"], facts),
    ),
    showProgress(await readProgress(call.instance.database, update.id), status === "running"),
    changes,
    section("Config", table(["Key", "Value"], settings)),
    section("Origin", table(["Name", "Value"], Object.entries(environment))),
  ]);
}

function showProgress(progress: readonly Progress[], isRunning: boolean): Content {
  const latest = new Map<string, Progress & { op: string; status: string }>();
  const messages: Content[][] = [];
  for (const item of progress) {
    if ("message" in item)
      messages.push([badge(item.severity), partsOf(item.urn).name, html`<pre>${item.message}</pre>`]);
    // A refresh ends under the name of what it has found.
    else if (!latest.delete(`refresh ${item.urn}`) || item.op !== "same") latest.set(`${item.op} ${item.urn}`, item);
  }
  const steps = [...latest.values()].filter(({ op }) => op !== "same");
  const open = steps.filter(({ status }) => status !== "done");
  const done = steps.filter(({ status }) => status === "done");
  const rows = [...open, ...done.toReversed()].slice(0, ROWS_IN_A_PAGE).map(({ urn, op, status }) => {
    const { name, type } = partsOf(urn);
    return [name, type, op, badge(status === "running" && !isRunning ? "no outcome" : status)];
  });
  return [
    section(`Steps (${done.length} of ${steps.length} done)`, table(["Name", "Type", "Step", "Status"], rows)),
    messages.length > 0 &&
      section("Messages", table(["Level", "Resource", "Message"], messages.slice(-ROWS_IN_A_PAGE))),
  ];
}

/** Masked secrets all look alike, so a resource of which only a secret has changed is known by its time. */
function changesBetween(before: StoredDeployment, after: StoredDeployment): StateChange[] {
  const changes = diffStates(before, after);
  const listed = new Set(changes.map(({ urn }) => urn));
  const times = new Map(before.resources?.map(({ urn, modified }) => [urn, Date.parse(modified ?? "") || 0]));
  const touched = (after.resources ?? []).filter(
    ({ urn, modified }) => !listed.has(urn) && Date.parse(modified ?? "") > (times.get(urn) ?? 0),
  );
  return [...changes, ...touched.map(({ urn }): StateChange => ({ urn, kind: "changed", fields: [] }))];
}

function showChange({ urn, kind, role, fields }: StateChange): Content {
  const { name, type } = partsOf(urn);
  const rows = fields.map(({ path, before, after }) => [formatPropertyPath(path), showValue(before), showValue(after)]);
  return [
    html`<h3>${badge(kind)} ${name} <span class="dim">${type} ${role && `(${role})`}</span></h3>`,
    rows.length > 0 && table(["Field", "Before", "After"], rows),
    rows.length === 0 && kind === "changed" && html`<p class="dim">No value that can be shown has changed.</p>`,
  ];
}

function changesOf({ changes }: ListedUpdate): string {
  const counts = Object.entries(JSON.parse(changes) as Record<string, number>);
  return counts.map(([op, count]) => `${count} ${op}`).join(", ");
}
