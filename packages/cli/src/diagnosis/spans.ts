// A trace as a tree, with its critical path.
import { isJsonObject, isList, PurlinError } from "@purlin/model";
import type { ZipkinSpan } from "@purlin/telemetry";

export interface Node {
  readonly span: ZipkinSpan;
  readonly end: number;
  children: Node[];
  /** The URN or the key that the span is about. Some spans take it from their parent or a child. */
  subject: string | undefined;
  /** Microseconds of the critical path that were spent in this span, and not in its children. */
  criticalTime: number;
  isCritical: boolean;
}

/** Real traces are about ten levels deep. */
const DEEPEST = 200;
/**
 * A span may end a little after the one that waited for it has begun, since an answer is sent before its span is closed
 * and processes read their clocks apart. Up to this many microseconds, and a tenth of its time, it still counts as before.
 */
const LONGEST_OVERLAP = 50_000;

export function parseTrace(json: string, path: string): Node[] {
  const isSpan = (span: unknown): boolean =>
    isJsonObject(span) &&
    typeof span.id === "string" &&
    typeof span.name === "string" &&
    Number.isFinite(span.timestamp) &&
    Number.isFinite(span.duration ?? 0);
  const invalid = (problem: string): PurlinError =>
    new PurlinError("FILE_INVALID", `${path} ${problem}`, { hint: "Give the file of --tracing=file:PATH." });
  let spans: unknown;
  try {
    spans = JSON.parse(json);
  } catch {
    throw invalid("is not JSON");
  }
  if (!isList(spans) || (spans as unknown[]).length === 0 || !(spans as unknown[]).every(isSpan))
    throw invalid("is not a list of Zipkin spans");
  const nodes = (spans as ZipkinSpan[])
    .map((span): Node => ({
      span,
      end: span.timestamp + (span.duration ?? 0),
      children: [],
      subject: span.tags?.subject,
      criticalTime: 0,
      isCritical: false,
    }))
    .sort((a, b) => a.span.timestamp - b.span.timestamp);
  const byId = new Map(nodes.map((node) => [node.span.id, node]));
  const roots: Node[] = [];
  for (const node of nodes) (byId.get(node.span.parentId ?? "")?.children ?? roots).push(node);
  if (roots.length === 0) throw invalid("has no span without a parent");
  for (let [level, depth] = [roots, 0]; level.length > 0; level = level.flatMap(({ children }) => children)) {
    if (++depth > DEEPEST) throw invalid(`nests more than ${DEEPEST} levels deep`);
    for (const node of level) {
      nestProgramCalls(node);
      if (node.span.name.endsWith("/RegisterResource"))
        node.subject ??= node.children.find(({ subject }) => String(subject).startsWith("urn:"))?.subject;
      for (const child of node.children) if (child.span.name === node.span.name) child.subject ??= node.subject;
    }
  }
  const longest = roots.reduce((a, b) => (b.end - b.span.timestamp > a.end - a.span.timestamp ? b : a));
  markCriticalPath(longest, longest.end);
  return roots;
}

/**
 * Moves a program's calls under its `Run` span. The SDKs do not propagate the trace, so they arrive as its siblings.
 */
function nestProgramCalls(parent: Node): void {
  const run = parent.children.find(({ span }) => span.kind === "CLIENT" && span.name.endsWith("LanguageRuntime/Run"));
  if (!run) return;
  const isFromProgram = ({ span }: Node): boolean => span.name.includes(".ResourceMonitor/");
  run.children = [
    ...run.children.filter(({ span }) => span.kind !== "SERVER"),
    ...parent.children.filter(isFromProgram),
  ];
  parent.children = parent.children.filter((child) => !isFromProgram(child));
}

/** Walks back from the end. At each moment the span was waiting for whichever child ended last. */
function markCriticalPath(node: Node, until: number): void {
  const start = node.span.timestamp;
  const limit = Math.min(node.end, until);
  let cursor = limit;
  node.isCritical = true;
  node.criticalTime = cursor - start;
  const endOf = (child: Node): number => Math.min(child.end, limit);
  // Of the children that end with their parent, or after it, the one that started first explains the most.
  const children = node.children.toSorted((a, b) => endOf(b) - endOf(a) || a.span.timestamp - b.span.timestamp);
  for (const child of children) {
    const { timestamp } = child.span;
    const end = Math.min(child.end, cursor);
    if (timestamp >= end || endOf(child) - end > Math.min(LONGEST_OVERLAP, (end - timestamp) / 10)) continue;
    markCriticalPath(child, end);
    cursor = Math.max(timestamp, start);
    node.criticalTime -= Math.max(end - cursor, 0);
  }
}
