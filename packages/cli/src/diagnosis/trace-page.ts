// One HTML file, with no script and nothing to fetch.
import { escapeHtml } from "@purlin/console";
import { type ResourceTime, resourceTimes } from "./resource-times.js";
import type { Node } from "./spans.js";

const SLOWEST_LISTED = 8;
const RESOURCES_LISTED = 10;
const STYLE = `
:root { color-scheme: light dark; font: 14px system-ui, sans-serif }
body { margin: 1.5rem }
h1 { font-size: 1.3rem } h2 { font-size: 1rem; margin-top: 1.5rem }
td, th { padding: 0.1rem 1rem 0.1rem 0; text-align: left } td { overflow-wrap: anywhere } .time { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
main { margin-top: 0.6rem }
.row { display: grid; grid-template-columns: 48% 5.5rem 1fr; gap: 0.6rem; align-items: center; line-height: 1.6 }
.row:hover { background: #8882 } summary { cursor: pointer }
.name { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.name::before { content: ""; display: inline-block; width: 1em }
summary .name::before { content: "▸" } [open] > summary .name::before { content: "▾" }
small { opacity: 0.7 } .failed .name { color: #d22 }
.bar { display: block; height: 0.8em; min-width: 1px; background: #7a93b8 }
.critical > .row .bar, .row.critical .bar { background: #e2711d }
.resources { width: 100%; min-width: 44rem; table-layout: fixed } .resources .time { width: 7rem } .scrolls { overflow-x: auto }
.resources .bar { float: left; min-width: 0 } .resources .waiting { background: #8884 } .resources .critical .work { background: #e2711d }
#only:checked ~ main :is(details, div):not(.critical) { display: none }`;

export function tracePage(roots: readonly Node[]): string {
  const all: Node[] = [];
  for (let level = roots; level.length > 0; level = level.flatMap(({ children }) => children))
    level.forEach((node) => all.push(node));
  const start = all.reduce((first, { span }) => Math.min(first, span.timestamp), Infinity);
  const total = all.reduce((last, { end }) => Math.max(last, end - start), 1);
  const percent = (microseconds: number): string => `${((microseconds / total) * 100).toFixed(2)}%`;

  function draw(node: Node, depth: number): string {
    const { span, end, children, isCritical } = node;
    const bar = `<span><span class="bar" style="margin-left:${percent(span.timestamp - start)};width:${percent(end - span.timestamp)}"></span></span>`;
    const cells = `<span class="name" style="padding-left:${depth}em" title="${escapeHtml(node.subject ?? span.name)}">${labelOf(node)}</span><span class="time">${time(end - span.timestamp)}</span>${bar}`;
    const critical = isCritical ? "critical" : "";
    const failed = span.tags?.error ? "failed" : "";
    if (children.length === 0) return `<div class="row ${critical} ${failed}">${cells}</div>`;
    const isOpen = isCritical && end - span.timestamp > total / 20;
    return `<details class="${critical}"${isOpen ? " open" : ""}><summary class="row ${failed}">${cells}</summary>\n${children.map((child) => draw(child, depth + 1)).join("\n")}</details>`;
  }

  const slowest = all
    .filter(({ isCritical }) => isCritical)
    .sort((a, b) => b.criticalTime - a.criticalTime)
    .slice(0, SLOWEST_LISTED);
  const title = `${escapeHtml(all.find(({ isCritical }) => isCritical)?.span.name ?? "")}: ${time(total)}, ${all.length} spans`;
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title><style>${STYLE}</style>
<h1>${title}</h1>
${resourceSection(resourceTimes(roots))}
<h2>What the run waited for longest</h2>
<table>${slowest.map((node) => `<tr><td class="time">${time(node.criticalTime)}<td class="time">${percent(node.criticalTime)}<td>${labelOf(node)}`).join("\n")}</table>
<h2>All spans, with the critical path in orange</h2>
<input type="checkbox" id="only"><label for="only">Only the critical path</label>
<main>${roots.map((root) => draw(root, 0)).join("\n")}</main>
</html>
`;
}

function resourceSection(resources: readonly ResourceTime[]): string {
  if (resources.length === 0) return "";
  const longest = resources.reduce((most, { work, slot, journal }) => Math.max(most, work + slot + journal), 1);
  const bar = (kind: string, microseconds: number): string =>
    `<span class="bar ${kind}" style="width:${((microseconds / longest) * 99).toFixed(2)}%"></span>`;
  function row({ urn, operations, work, slot, journal, isCritical, hasFailed }: ResourceTime): string {
    const notes = escapeHtml([...operations, ...(hasFailed ? ["failed"] : [])].join(", "));
    const times = [work, slot, journal].map((each) => `<td class="time">${time(each)}`).join("");
    return `<tr class="${isCritical ? "critical" : ""}"><td title="${escapeHtml(urn)}">${escapeHtml(shortened(urn))} <small>${notes}</small>${times}<td>${bar("work", work)}${bar("waiting", slot + journal)}`;
  }
  const table = (part: readonly ResourceTime[]): string =>
    `<div class="scrolls"><table class="resources"><thead><tr><th>Resource<th class="time">Work<th class="time">Queued<th class="time">Saving state<th>Work, then waiting<tbody>\n${part.map(row).join("\n")}</table></div>`;
  const rest = resources.slice(RESOURCES_LISTED);
  return `<h2>Resources, by the duration of their work</h2>
<p>Times begin once a resource's dependencies are ready. A resource is queued while <code>--parallel</code> others are at work.</p>
${table(resources.slice(0, RESOURCES_LISTED))}
${rest.length > 0 ? `<details><summary>${rest.length} more</summary>${table(rest)}</details>` : ""}`;
}

/** Of a URN, only the type and the name. */
function shortened(subject: unknown): string {
  return String(subject).replace(/^urn:pulumi:.*?::.*?::(?:[^:]*:[^:]*:[^:$]*\$)*/, "");
}

function labelOf({ span: { name, tags, localEndpoint }, subject: whole }: Node): string {
  const subject = shortened(whole ?? "");
  const service = localEndpoint?.serviceName === "purlin" ? "" : localEndpoint?.serviceName;
  return `${escapeHtml(name.replace(/^(pulumirpc|purlin\.v1)\./, ""))} <small>${escapeHtml([subject, service && `in ${service}`, tags?.error].filter(Boolean).join(", "))}</small>`;
}

function time(microseconds: number): string {
  return microseconds < 1e6 ? `${(microseconds / 1e3).toFixed(1)} ms` : `${(microseconds / 1e6).toFixed(2)} s`;
}
