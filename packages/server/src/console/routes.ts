import { organizationsOf } from "../access/accounts.js";
import { readAudit } from "../access/audit.js";
import { admitToOrganization } from "../access/roles.js";
import { Answer, forAnyone, forUsers, onStack, type Route, type UserCall } from "../http/route.js";
import { fullName } from "../names.js";
import { listStacks } from "../stacks/catalog.js";
import { summaryOf } from "../stacks/snapshots.js";
import { SCRIPT, STYLE } from "./assets.js";
import { html } from "./html.js";
import { badge, link, page, table, timeOf } from "./layout.js";
import { signIn, signOut } from "./session.js";
import { graphPage, pathOf, resourcePage, resourcesPage } from "./stack-pages.js";
import { historyPage, previewPage, updatePage } from "./update-pages.js";

/** As in the links that Pulumi prints. */
const STACK = "/:organization/:project/:name";

export const CONSOLE_ROUTES: readonly Route[] = [
  forAnyone("GET", "/console.css", () => new Answer(STYLE, { "content-type": "text/css" })),
  forAnyone("GET", "/console.js", () => new Answer(SCRIPT, { "content-type": "text/javascript" })),
  forAnyone("POST", "/sign-in", signIn),
  forUsers("POST", "/sign-out", signOut),
  forUsers("GET", "/", stacksPage),
  forUsers("GET", "/audit", auditPage),
  onStack("read")("GET", STACK, resourcesPage),
  onStack("read")("GET", `${STACK}/graph`, graphPage),
  onStack("read")("GET", `${STACK}/resource`, resourcePage),
  onStack("read")("GET", `${STACK}/updates`, historyPage),
  onStack("read")("GET", `${STACK}/updates/:version`, updatePage),
  onStack("read")("GET", `${STACK}/previews/:update`, previewPage),
];

async function stacksPage({ instance, caller, query }: UserCall): Promise<Answer> {
  const { stacks, continuationToken } = await listStacks(instance.database, caller, query);
  const rows = stacks.map((stack) => {
    const { resourceCount, lastUpdate } = summaryOf(stack);
    const running = link(`${pathOf(stack)}/updates/${stack.version}`, {}, badge("running"));
    const when = lastUpdate ? timeOf(lastUpdate * 1000) : "never";
    return [link(pathOf(stack), {}, fullName(stack)), resourceCount, stack.isBusy ? running : when];
  });
  return page({ title: "Stacks", caller, isLive: true }, [
    table(["Stack", "Resources", "Last update"], rows),
    html`<nav>${continuationToken && link("", { ...query, continuationToken }, "Next page")}</nav>`,
  ]);
}

async function auditPage({ instance: { database }, caller, query }: UserCall): Promise<Answer> {
  const administered = (await organizationsOf(database, caller)).filter(({ role }) => role === "admin");
  const organization = query.organization ?? (caller.isAdmin ? undefined : (administered[0]?.name ?? caller.name));
  if (organization !== undefined) await admitToOrganization(database, caller, organization, "admin");
  const { entries, continuationToken } = await readAudit(database, organization, {
    continuationToken: query.continuationToken,
  });
  const rows = entries.map(({ time, actor, address, action, details }) => [
    timeOf(Date.parse(time)),
    actor,
    address,
    action,
    JSON.stringify(details),
  ]);
  return page({ title: `Audit log of ${organization ?? "the server"}`, caller }, [
    html`<p>${administered.map(({ name }) => [link("/audit", { organization: name }, name), " "])}</p>`,
    table(["Time", "Who", "From", "Action", "Details"], rows),
    html`<nav>${continuationToken && link("", { organization, continuationToken }, "Next page")}</nav>`,
  ]);
}
