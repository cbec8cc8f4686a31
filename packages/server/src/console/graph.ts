import { edgesOf, referencedUrns, type StoredResource, type Urn } from "@purlin/model";
import { type Html, html } from "./html.js";
import { partsOf } from "./values.js";

interface Box {
  readonly resource: StoredResource;
  readonly column: number;
  readonly x: number;
  readonly y: number;
}

const MAX_BOXES = 300;
const WIDTH = 200;
const HEIGHT = 42;
const COLUMN_STEP = 270;
const ROW_STEP = 54;

/** A resource stands to the right of all that it refers to. State is in such an order already. */
export function drawGraph(resources: readonly StoredResource[], addressOf: (urn: Urn) => string, focus?: string): Html {
  const live = resources.filter((resource) => !resource.delete);
  const boxes = new Map<Urn, Box>();
  const heights: number[] = [];
  for (const resource of live.slice(0, MAX_BOXES)) {
    let column = 0;
    for (const urn of referencedUrns(resource)) column = Math.max(column, (boxes.get(urn)?.column ?? -1) + 1);
    const row = heights[column] ?? 0;
    heights[column] = row + 1;
    boxes.set(resource.urn, { resource, column, x: 1 + column * COLUMN_STEP, y: 1 + row * ROW_STEP });
  }
  const cut = live.length > MAX_BOXES && `These are the first ${MAX_BOXES} of ${live.length} resources.`;
  return html`<p class="dim">
      A dashed line leads from a parent, and a solid one from a dependency or a provider. ${cut}
      ${cut && !focus && "The page of each resource shows its neighbours."}
    </p>
    <div class="graph">
      <svg width="${heights.length * COLUMN_STEP}" height="${Math.max(0, ...heights) * ROW_STEP}">
        ${[...boxes.values()].map((box) => drawEdges(box, boxes))}
        ${[...boxes.values()].map((box) => drawBox(box, addressOf(box.resource.urn), box.resource.urn === focus))}
      </svg>
    </div>`;
}

function drawEdges(to: Box, boxes: ReadonlyMap<Urn, Box>): Html[] {
  const dependencies = new Set(edgesOf(to.resource).flatMap(({ kind, urn }) => (kind === "parent" ? [] : urn)));
  return [...referencedUrns(to.resource)].flatMap((urn) => {
    const from = boxes.get(urn);
    if (!from) return [];
    const startX = from.x + WIDTH;
    const startY = from.y + HEIGHT / 2;
    const endY = to.y + HEIGHT / 2;
    const bend = (startX + to.x) / 2;
    const kind = urn === to.resource.parent && !dependencies.has(urn) ? "parent" : "dependency";
    return html`<path class="${kind}" d="M${startX} ${startY}C${bend} ${startY} ${bend} ${endY} ${to.x} ${endY}" />`;
  });
}

function drawBox({ resource: { urn, type }, x, y }: Box, address: string, isFocus: boolean): Html {
  return html`<a href="${address}" class="${isFocus && "focus"}">
    <title>${urn}</title>
    <rect x="${x}" y="${y}" width="${WIDTH}" height="${HEIGHT}" rx="5" />
    <text x="${x + 8}" y="${y + 18}">${shortened(partsOf(urn).name, 25)}</text>
    <text x="${x + 8}" y="${y + 34}" class="dim">${shortened(type, 30)}</text>
  </a>`;
}

function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
