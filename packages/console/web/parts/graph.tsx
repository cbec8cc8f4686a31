// A graph that folds, pans and zooms. Its boxes are ordinary elements, so their links and buttons take the keyboard.
import dagre from "@dagrejs/dagre";
import { select } from "d3-selection";
import { zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { Maximize, Minus, Plus } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useLayoutEffect, useMemo, useRef, useState } from "react";
import { Link } from "wouter";
import { type Box, boxesOf, fold, type Folded, type GraphNode, openAtFirst } from "../../src/layout/folding.js";
import { shorten } from "../../src/layout/text.js";
import { useParam } from "../context.js";
import type { Tone } from "./basics.js";

export interface DrawnNode extends GraphNode {
  readonly name: string;
  readonly tone?: Tone | undefined;
}

interface Placed {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** These follow the style sheet's sizes of a box and its text. */
const [CHARACTER, LINE, LONGEST_LINE, MOST_LINES] = [7.25, 16, 34, 4];
const PAN_KEYS: Readonly<Record<string, readonly [number, number]>> = {
  ArrowLeft: [1, 0],
  ArrowRight: [-1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};
/** The smallest scale at which the first picture is still readable. */
const READABLE = 0.85;

export function Graph<Node extends DrawnNode>({
  hrefOf,
  nodes,
  label,
  legend,
}: {
  nodes: readonly Node[];
  hrefOf: (node: Node) => string | undefined;
  label: string;
  legend: string;
}): ReactNode {
  const [toggled, setToggled] = useParam("toggled");
  const roots = useMemo(() => boxesOf(nodes), [nodes]);
  const open = useMemo(() => flip(openAtFirst(roots), toggled.split(".")), [roots, toggled]);
  const folded = useMemo(() => fold(nodes, roots, open), [nodes, roots, open]);
  const drawing = useMemo(() => layOut(nodes, folded), [nodes, folded]);
  const frame = useRef<HTMLDivElement>(null);
  const plane = useRef<HTMLDivElement>(null);
  /** The box that has just been toggled, which stays where it is on the screen. */
  const anchor = useRef<{ key: string; place: Placed }>(undefined);
  const [behaviour] = useState(() => zoom<HTMLDivElement, unknown>().scaleExtent([0.05, 2.5]).clickDistance(4));
  const surface = (): ReturnType<typeof select<HTMLDivElement, unknown>> => select(frame.current as HTMLDivElement);

  function fit(least: number): void {
    const { clientWidth: width, clientHeight: height } = frame.current as HTMLDivElement;
    const scale = Math.max(least, Math.min(1, width / drawing.width, height / drawing.height));
    const left = Math.max(0, (width - drawing.width * scale) / 2);
    const latest = folded.boxes.findIndex(({ key }) => key === toggled.split(".").at(-1));
    const middle = drawing.height * scale > height ? (drawing.places[Math.max(0, latest)]?.y ?? 0) : drawing.height / 2;
    surface().call(behaviour.transform, zoomIdentity.translate(left, height / 2 - middle * scale).scale(scale));
  }
  const latestFit = useRef(fit);
  latestFit.current = fit;
  useLayoutEffect(() => {
    behaviour.on("zoom", ({ transform: { x, y, k } }: { transform: typeof zoomIdentity }) =>
      plane.current?.style.setProperty("transform", `translate(${x}px, ${y}px) scale(${k})`),
    );
    surface().call(behaviour).on("dblclick.zoom", null);
    let width = 0;
    const observer = new ResizeObserver(() => {
      if (frame.current && frame.current.clientWidth !== width) latestFit.current(READABLE);
      width = frame.current?.clientWidth ?? 0;
    });
    observer.observe(frame.current as HTMLDivElement);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const { key, place: old } = anchor.current ?? {};
    const place = drawing.places[folded.boxes.findIndex((box) => box.key === key)];
    if (old && place) surface().call(behaviour.translateBy, old.x - place.x, old.y - place.y);
    anchor.current = undefined;
  }, [drawing]);

  function pan(event: KeyboardEvent): void {
    const [x, y] = PAN_KEYS[event.key] ?? [];
    const step = 80 / zoomTransform(frame.current as HTMLDivElement).k;
    if (x !== undefined && y !== undefined) surface().call(behaviour.translateBy, x * step, y * step);
    else if (/^[-+=]$/.test(event.key) && !event.ctrlKey && !event.metaKey)
      surface().call(behaviour.scaleBy, event.key === "-" ? 0.8 : 1.25);
    else return;
    event.preventDefault();
  }
  return (
    <div className="graph">
      <div
        ref={frame}
        className="frame"
        role="group"
        aria-label={`${label}. The arrow keys pan, and plus and minus zoom`}
        tabIndex={0}
        onKeyDown={pan}
      >
        <div ref={plane} className="plane">
          <svg width={drawing.width} height={drawing.height} aria-hidden>
            <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
              <path d="M0 0 8 4 0 8z" />
            </marker>
            {drawing.frames.map(({ x, y, width, height }, at) => (
              <rect key={at} x={x - width / 2} y={y - height / 2} width={width} height={height} rx={14} />
            ))}
            {drawing.paths.map(({ path, isNeed }, at) => (
              <path
                key={at}
                d={path}
                className={isNeed ? "need" : "inside"}
                markerEnd={isNeed ? "url(#arrow)" : undefined}
              />
            ))}
          </svg>
          {folded.boxes.map((box, at) => {
            const place = drawing.places[at] as Placed;
            const { name, type, tone = "" } = describe(nodes, box);
            const node = nodes[box.node ?? -1];
            const href = node && hrefOf(node);
            const isOpen = open.has(box.key);
            const text = shorten(name, LONGEST_LINE * MOST_LINES);
            return (
              <div
                key={box.key}
                className={`box ${tone} ${box.inside.length > 0 && !isOpen ? "closed" : ""} ${box.node === undefined ? "group" : ""}`}
                style={{
                  left: place.x - place.width / 2,
                  top: place.y - place.height / 2,
                  width: place.width,
                  height: place.height,
                }}
                onFocus={({ target }) =>
                  target.matches(":focus-visible") && surface().call(behaviour.translateTo, place.x, place.y)
                }
              >
                <div>
                  {href ? (
                    <Link href={href} title={name} draggable={false}>
                      {text}
                    </Link>
                  ) : (
                    <b>{text}</b>
                  )}
                  <span className="type" title={type}>
                    {type}
                  </span>
                </div>
                {box.inside.length > 0 && (
                  <button
                    type="button"
                    aria-expanded={isOpen}
                    aria-label={`${box.size} inside ${name}`}
                    onClick={() => (
                      (anchor.current = { key: box.key, place }),
                      setToggled([...flip(new Set(toggled.split(".")), [box.key])].filter(Boolean).join("."))
                    )}
                  >
                    {isOpen ? <Minus /> : <Plus />}
                    {box.size}
                  </button>
                )}
              </div>
            );
          })}
        </div>
      </div>
      <footer>
        <span className="dim">{legend}</span>
        <div className="row">
          <button type="button" aria-label="Zoom out" onClick={() => surface().call(behaviour.scaleBy, 0.8)}>
            <Minus />
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => surface().call(behaviour.scaleBy, 1.25)}>
            <Plus />
          </button>
          <button type="button" onClick={() => fit(0.05)}>
            <Maximize />
            Fit
          </button>
        </div>
      </footer>
    </div>
  );
}

function flip(set: Set<string>, keys: readonly string[]): Set<string> {
  for (const key of keys) if (!set.delete(key)) set.add(key);
  return set;
}

function describe(nodes: readonly DrawnNode[], { node, label }: Box): DrawnNode {
  return nodes[node ?? -1] ?? { name: label, type: "a group" };
}

function layOut(
  nodes: readonly DrawnNode[],
  { boxes, outers, edges }: Folded,
): { width: number; height: number; places: Placed[]; frames: Placed[]; paths: { path: string; isNeed: boolean }[] } {
  const graph = new dagre.graphlib.Graph({ compound: true }).setGraph({
    rankdir: "LR",
    nodesep: 14,
    edgesep: 6,
    ranksep: 56,
    marginx: 24,
    marginy: 24,
  });
  boxes.forEach((box, at) => {
    const { name, type } = describe(nodes, box);
    const characters = Math.min(LONGEST_LINE, Math.max(name.length, type.length * 0.85, 10));
    const lines = Math.min(MOST_LINES, Math.ceil(name.length / LONGEST_LINE) || 1);
    graph.setNode(`${at}`, {
      width: Math.ceil(characters * CHARACTER) + 26 + (box.inside.length > 0 ? 66 : 0),
      height: (lines + 1) * LINE + 18,
    });
  });
  // An open box and what is inside it are kept together, in a frame. A single root needs none.
  const hasOneRoot = outers.lastIndexOf(-1) === 0;
  const framed = new Set(outers.filter((outer) => outer > (hasOneRoot ? 0 : -1)));
  for (const at of framed) graph.setNode(`frame ${at}`, {});
  outers.forEach((outer, at) => {
    if (framed.has(at)) graph.setParent(`${at}`, `frame ${at}`);
    if (framed.has(outer)) graph.setParent(framed.has(at) ? `frame ${at}` : `${at}`, `frame ${outer}`);
  });
  // dagre stacks siblings in the reverse order of their edges.
  for (const { from, to } of edges.toReversed()) graph.setEdge(`${from}`, `${to}`, {});
  dagre.layout(graph);
  const places = boxes.map((_, at) => graph.node(`${at}`) as Placed);
  const columns = new Set(places.map(({ x }) => x));
  const paths = edges.map(({ from, to, isNeed }) => {
    const [start, end] = [places[from], places[to]] as [Placed, Placed];
    const side = Math.sign(end.x - start.x) / 2;
    // Of dagre's points, those beside the boxes in between are enough to steer the curve around them.
    const { points: all } = graph.edge(`${from}`, `${to}`) as { points: { x: number; y: number }[] };
    const through = all.slice(1, -1).filter(({ x }) => columns.has(x) && x !== start.x && x !== end.x);
    const points = [
      { x: start.x + side * start.width, y: start.y },
      ...through,
      { x: end.x - side * end.width, y: end.y },
    ];
    const path = points.map(({ x, y }, at) => {
      const last = points[at - 1];
      return last ? `C${(last.x + x) / 2} ${last.y} ${(last.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
    });
    return { path: path.join(""), isNeed };
  });
  const { width = 1, height = 1 } = graph.graph() as Partial<Placed>;
  return { width, height, places, paths, frames: [...framed].map((at) => graph.node(`frame ${at}`) as Placed) };
}
