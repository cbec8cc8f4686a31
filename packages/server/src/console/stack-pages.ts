import { referencedUrns, stackOutputs, type StoredDeployment, type StoredResource } from "@purlin/model";
import type { Answer, StackCall } from "../http/route.js";
import { fullName, type StackName } from "../names.js";
import { notFound } from "../refusal.js";
import { tagsOf } from "../stacks/catalog.js";
import { loadVersion } from "../stacks/history.js";
import { drawGraph } from "./graph.js";
import { type Content, type Html, html } from "./html.js";
import { link, page, paged, section, table } from "./layout.js";
import { maskedState, partsOf, showProperties } from "./values.js";

const TABS = { Resources: "", Graph: "/graph", History: "/updates" };
const MARKS = ["protect", "taint", "external", "retainOnDelete", "pendingReplacement", "delete"] as const;

export function pathOf(stack: StackName): string {
  return `/${fullName(stack)}`;
}

export function resourceAddress(stack: StackName, urn: string): string {
  return `${pathOf(stack)}/resource?${new URLSearchParams({ urn }).toString()}`;
}

export function stackPage(
  { stack, caller }: StackCall,
  { tab, isLive = false }: { tab?: keyof typeof TABS; isLive?: boolean },
  content: Content,
): Answer {
  const tabs = Object.entries(TABS).map(
    ([name, path]) => html`<a href="${pathOf(stack)}${path}" ${name === tab && "aria-current=page"}>${name}</a>`,
  );
  return page({ title: fullName(stack), caller, isLive }, [html`<nav>${tabs}</nav>`, content]);
}

export async function resourcesPage(call: StackCall): Promise<Answer> {
  const { stack, query } = call;
  const state = await currentState(call);
  const { resources = [], pending_operations: pending = [] } = state;
  const wanted = (query.find ?? "").toLowerCase();
  const found = resources.filter(({ urn, id }) => `${urn}\n${id ?? ""}`.toLowerCase().includes(wanted));
  const row = (resource: StoredResource): Content[] => [
    html`<a href="${resourceAddress(stack, resource.urn)}">${partsOf(resource.urn).name}</a>`,
    resource.type,
    resource.id,
    marksOf(resource),
  ];
  const doubts = pending.map(({ resource, type }) => [partsOf(resource.urn).name, resource.type, type]);
  return stackPage(call, { tab: "Resources" }, [
    stack.active_update &&
      html`<p>
        ${link(`${pathOf(stack)}/updates/${stack.version}`, {}, `Update ${stack.version}`)} has not finished.
      </p>`,
    section("Outputs", showProperties(stackOutputs(state))),
    doubts.length > 0 && section("Operations with no outcome yet", table(["Name", "Type", "Operation"], doubts)),
    section(`Resources (${found.length})`, [
      html`<form>
        <input type="search" name="find" value="${query.find}" aria-label="Name, type or ID" /> <button>Find</button>
      </form>`,
      paged(query, found, (shown) => table(["Name", "Type", "ID", "Marks"], shown.map(row))),
    ]),
    section("Tags", table(["Name", "Value"], Object.entries(tagsOf(stack)))),
  ]);
}

export async function graphPage(call: StackCall): Promise<Answer> {
  const { resources = [] } = await currentState(call);
  return stackPage(
    call,
    { tab: "Graph" },
    drawGraph(resources, (urn) => resourceAddress(call.stack, urn)),
  );
}

export async function resourcePage(call: StackCall): Promise<Answer> {
  const { resources = [] } = await currentState(call);
  const entries = resources.filter(({ urn }) => urn === call.query.urn);
  const resource = entries.find((entry) => !entry.delete) ?? entries[0];
  if (!resource) throw notFound("resource");
  const { urn, type, id, created, modified } = resource;
  const needed = referencedUrns(resource);
  const neighbours = resources.filter(
    (other) => other === resource || needed.has(other.urn) || referencedUrns(other).has(urn),
  );
  const facts = Object.entries({ URN: urn, Type: type, ID: id, Created: created, Modified: modified });
  return stackPage(call, {}, [
    section(partsOf(urn).name, [table(["Fact", "Value"], facts), html`<p>${marksOf(resource)}</p>`]),
    section("Inputs", showProperties(resource.inputs)),
    section("Outputs", showProperties(resource.outputs)),
    section(
      "Neighbours",
      drawGraph(neighbours, (other) => resourceAddress(call.stack, other), urn),
    ),
  ]);
}

async function currentState({ instance, stack }: StackCall): Promise<StoredDeployment> {
  return maskedState(await instance.database.read((queries) => loadVersion(queries, stack)), stack);
}

function marksOf(resource: StoredResource): Html {
  return html`<span class="dim">${MARKS.filter((mark) => resource[mark]).join(", ")}</span>`;
}
