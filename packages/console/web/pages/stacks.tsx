// The pages about all stacks.
import type { UseQueryResult } from "@tanstack/react-query";
import { Folder } from "lucide-react";
import { type ReactNode, use, useMemo } from "react";
import { Link } from "wouter";
import type { ListedStack, SearchResults } from "../../src/api.js";
import { matcher } from "../../src/layout/matching.js";
import { lastResult, plural } from "../../src/layout/text.js";
import { useGet, usePages } from "../client.js";
import { allows, IDLE, nextSkip, SessionContext, stackPath, useParam } from "../context.js";
import { Card, Choice, Empty, Heading, Notice, SearchBox, Table, Time, toneOf } from "../parts/basics.js";
import { type DrawnNode, Graph } from "../parts/graph.js";
import { Loaded, Paged, Windowed } from "../parts/lists.js";
import { Condition, titleOf } from "../parts/updates.js";
import { ResourceLink } from "../parts/values.js";

const FILTERS: Readonly<Record<string, readonly [string, (stack: ListedStack) => boolean]>> = {
  "": ["All", () => true],
  failed: ["Failed", (stack) => toneOf(lastResult(stack)?.result ?? "succeeded") === "bad"],
  drifted: ["Drifted", ({ hasDrifted }) => hasDrifted === true],
  active: ["Active", ({ isRunning, awaitsApproval, queuedRuns }) => Boolean(isRunning || awaitsApproval || queuedRuns)],
};

export function useStacks(isLive = true): UseQueryResult<readonly ListedStack[]> {
  // Listing a self-managed backend reads every state, which a cloud may charge for.
  const every = use(SessionContext).backend ? 12 * IDLE : IDLE;
  return useGet("console/stacks", { every: isLive && every });
}

export function StacksPage(): ReactNode {
  const query = useStacks();
  const [find] = useParam("find");
  const [only] = useParam("only");
  const matches = matcher(find);
  const found = (query.data ?? []).filter(({ name, tags }) =>
    matches(name, ...Object.entries(tags).map((tag) => tag.join("="))),
  );
  const projects = new Map<string, ListedStack[]>();
  for (const stack of found.filter(Object.hasOwn(FILTERS, only) ? (FILTERS[only]?.[1] ?? Boolean) : Boolean)) {
    const project = stack.name.slice(0, stack.name.lastIndexOf("/"));
    projects.set(project, [...(projects.get(project) ?? []), stack]);
  }
  const rows = [...projects].flatMap(([name, stacks]) => [{ name, count: stacks.length }, ...stacks]);
  const options = Object.entries(FILTERS).map(
    ([key, [label, test]]) =>
      [
        key,
        <>
          {label} <span className="count">{found.filter(test).length}</span>
        </>,
      ] as const,
  );
  const resources = query.data?.reduce((sum, { resourceCount }) => sum + resourceCount, 0) ?? 0;
  return (
    <>
      <Heading
        title="Stacks"
        about={query.data && `${plural(query.data.length, "stack")} with ${plural(resources, "resource")}`}
      />
      <div className="toolbar">
        <SearchBox label="Search by name or tag" />
        <Choice label="Condition" param="only" options={Object.fromEntries(options)} />
      </div>
      <div className="card">
        <Loaded query={query}>
          {(all) =>
            rows.length === 0 ? (
              <Empty>
                {all.length > 0 ? (
                  "No stack matches."
                ) : (
                  <>
                    There are no stacks yet. <code>purlin stack init</code> makes one.
                  </>
                )}
              </Empty>
            ) : (
              <Windowed label="Stacks" items={rows} height={48} keyOf={({ name }) => name}>
                {(row) =>
                  "count" in row ? (
                    <h2 className="project">
                      <Folder />
                      <span>{row.name.replace("/", " / ")}</span>
                      <span className="count">{row.count}</span>
                    </h2>
                  ) : (
                    <StackRow stack={row} />
                  )
                }
              </Windowed>
            )
          }
        </Loaded>
      </div>
    </>
  );
}

function StackRow({ stack }: { stack: ListedStack }): ReactNode {
  const { name, updates, resourceCount, role } = stack;
  const short = name.slice(name.lastIndexOf("/") + 1);
  return (
    <div className="stack">
      {allows(role, "view") ? (
        <Link href={stackPath(name)} aria-label={name}>
          {short}
        </Link>
      ) : (
        <b>{short}</b>
      )}
      <Condition stack={stack} />
      <span
        className="trend"
        role="img"
        aria-label={`Latest results: ${updates.map(({ result }) => result).join(", ") || "none"}`}
      >
        {updates.toReversed().map((update) => (
          <i key={update.id} className={toneOf(update.result)} title={`${titleOf(update)}: ${update.result}`} />
        ))}
      </span>
      <span className="dim">{plural(resourceCount, "resource")}</span>
      <span className="dim">{updates[0] && <Time at={updates[0].started} />}</span>
    </div>
  );
}

export function ReferencesPage(): ReactNode {
  const query = useStacks(false);
  const [find] = useParam("find");
  const nodes = useMemo(() => referenceNodes(query.data ?? [], find), [query.data, find]);
  return (
    <>
      <Heading
        title="References"
        about="The stacks that read other stacks' outputs. Those without references are left out."
      />
      <div className="toolbar">
        <SearchBox label="Only these stacks and their neighbours" />
      </div>
      <div className="card">
        <Loaded query={query}>
          {() =>
            nodes.length === 0 ? (
              <Empty>No stack {find && "that matches "}has references.</Empty>
            ) : (
              <Graph
                key={find}
                nodes={nodes}
                hrefOf={({ href }) => href}
                label="References between stacks"
                legend="An arrow leads to the stack that reads the outputs."
              />
            )
          }
        </Loaded>
      </div>
    </>
  );
}

function referenceNodes(stacks: readonly ListedStack[], find: string): (DrawnNode & { href: string | undefined })[] {
  const matches = matcher(find);
  const known = new Map(stacks.map((stack) => [stack.name, stack]));
  const pairs = stacks
    .flatMap(({ name, references }) => references.map((other) => [name, other]))
    .filter((pair) => pair.some((name) => matches(name)));
  const positions = new Map([...new Set(pairs.flat())].sort().map((name, at) => [name, at]));
  return [...positions.keys()].map((name) => {
    const stack = known.get(name);
    const result = stack && lastResult(stack)?.result;
    return {
      name: `${name.slice(name.indexOf("/") + 1)}${!stack ? " (not found)" : result && result !== "succeeded" ? ` (${result})` : ""}`,
      type: name.slice(0, name.lastIndexOf("/")),
      href: allows(stack?.role, "view") ? stackPath(name) : undefined,
      tone: result && toneOf(result),
      needs: stack?.references.flatMap((other) => positions.get(other) ?? []),
    };
  });
}

export function SearchPage(): ReactNode {
  const [find] = useParam("find");
  const query = usePages<SearchResults>("console/search", { find }, nextSkip);
  const { total, unreadable = [] } = query.data?.[0] ?? {};
  return (
    <>
      <Heading title="Resources" about="Search all stacks that you may see." />
      <div className="toolbar">
        <SearchBox label="Search by name, type or ID" />
      </div>
      {unreadable.length > 0 && (
        <Notice tone="warn" title="Some stacks could not be searched">
          <p>{unreadable.join(", ")}</p>
        </Notice>
      )}
      <Card title="Results" count={find ? total : undefined}>
        <Paged query={query} read={(page) => page}>
          {(items) => (
            <Table
              columns={["Resource", "Stack", "ID"]}
              empty={find ? "No resource matches." : "Type a part of a name, a type or an ID. Each word has to match."}
              rows={items.map((item, at) => [
                `${at}`,
                <ResourceLink resource={item} stack={item.stack} />,
                <Link href={stackPath(item.stack)}>{item.stack}</Link>,
                <code>{item.id}</code>,
              ])}
            />
          )}
        </Paged>
      </Card>
    </>
  );
}
