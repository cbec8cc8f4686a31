// A stack's resources: as a tree, as a graph, and one by one.
import { Box, Boxes, ChevronRight, Plug } from "lucide-react";
import { type ReactNode, use, useEffect, useMemo, useState } from "react";
import { Link } from "wouter";
import type { OutlineEntry, ResourceDetails } from "../../src/api.js";
import { matcher } from "../../src/layout/matching.js";
import { plural } from "../../src/layout/text.js";
import { rowsOf, treeOf, withAncestors } from "../../src/layout/tree.js";
import { StackContext, stackPath, updatePath, usePagedView, useParam, useView } from "../context.js";
import { Badge, Card, CopyButton, Empty, Facts, Notice, SearchBox, Time, type Tone } from "../parts/basics.js";
import { Graph } from "../parts/graph.js";
import { Loaded, Windowed } from "../parts/lists.js";
import { titleOf } from "../parts/updates.js";
import { Change, LongText, Properties, ResourceLink, ResourceList } from "../parts/values.js";

const NO_RESOURCES = "This stack has no resources.";
/** Deeper levels are not indented further, so that names stay on the screen. */
const DEEPEST = 8;
/** How many pages of a resource's history are read before the user has to ask. */
const PAGES_UNASKED = 4;

export function ResourcesPage(): ReactNode {
  return <Loaded query={useView("outline")}>{(outline) => <ResourceTree outline={outline} />}</Loaded>;
}

function ResourceTree({ outline }: { outline: readonly OutlineEntry[] }): ReactNode {
  const [find] = useParam("find");
  const [folding, setFolding] = useParam("folded");
  const [toggled, setToggled] = useState<ReadonlySet<string>>(new Set());
  const tree = useMemo(() => treeOf(outline), [outline]);
  const found = useMemo(() => {
    const matches = matcher(find);
    return find
      ? outline.map(({ urn, name, type, id, marks = [] }) => matches(name, type, id, ...marks) || find === urn)
      : undefined;
  }, [outline, find]);
  const rows = useMemo(() => {
    const isOpen = (node: number): boolean =>
      (!folding || found !== undefined || tree.roots.includes(node)) !== toggled.has(outline[node]?.urn ?? "");
    return rowsOf(tree, isOpen, found && withAncestors(tree, (node) => found[node] === true));
  }, [tree, found, folding, toggled]);
  function toggle(urn: string): void {
    const next = new Set(toggled);
    setToggled(next.delete(urn) ? next : next.add(urn));
  }
  return (
    <>
      <div className="toolbar">
        <SearchBox label="Search by name, type or ID" />
        <span role="status" className="dim">
          {found ? `${found.filter(Boolean).length.toLocaleString("en")} of ` : ""}
          {plural(outline.length, "resource")}
        </span>
        <button
          type="button"
          disabled={found !== undefined}
          onClick={() => (setToggled(new Set()), setFolding(folding ? "" : "all"))}
        >
          {folding ? "Unfold all" : "Fold all"}
        </button>
      </div>
      <div className="card">
        {rows.length === 0 ? (
          <Empty>{find ? "No resource matches." : NO_RESOURCES}</Empty>
        ) : (
          <Windowed label="Resources" items={rows} height={50} keyOf={({ node }) => node}>
            {({ node, depth, isOpen }) => {
              const entry = outline[node] as OutlineEntry;
              const size = tree.sizes[node] ?? 0;
              const Icon = entry.isComponent ? Boxes : entry.type.startsWith("pulumi:providers:") ? Plug : Box;
              return (
                <div className="branch" style={{ "--depth": Math.min(depth, DEEPEST) } as object}>
                  {size > 0 ? (
                    <button
                      type="button"
                      className="icon twist"
                      aria-expanded={isOpen}
                      aria-label={`${size} inside ${entry.name}`}
                      onClick={() => toggle(entry.urn)}
                    >
                      <ChevronRight />
                    </button>
                  ) : (
                    <span className="twist" />
                  )}
                  <Icon className={entry.isComponent ? "kind component" : "kind"} />
                  <ResourceLink resource={entry} />
                  <span className="row end">
                    {entry.marks?.map((mark) => (
                      <Badge key={mark} tone={toneOfMark(mark)}>
                        {mark}
                      </Badge>
                    ))}
                    {size > 0 && <span className="count">{size.toLocaleString("en")}</span>}
                  </span>
                  <code className="id" title={entry.id}>
                    {entry.id}
                  </code>
                </div>
              );
            }}
          </Windowed>
        )}
      </div>
    </>
  );
}

function toneOfMark(mark: string): Tone {
  return ["protected", "read only", "retained"].includes(mark) ? "info" : "warn";
}

export function GraphPage(): ReactNode {
  const stack = use(StackContext).name;
  const query = useView("outline", {}, { every: false });
  return (
    <div className="card">
      <Loaded query={query}>
        {(nodes) =>
          nodes.length === 0 ? (
            <Empty>{NO_RESOURCES}</Empty>
          ) : (
            <Graph
              nodes={nodes}
              hrefOf={({ urn }) => stackPath(stack, "/resource", { urn })}
              label="Resources"
              legend="An arrow leads to a dependent, and a dashed line to a child. A folded box has the arrows of all inside it."
            />
          )
        }
      </Loaded>
    </div>
  );
}

export function ResourcePage(): ReactNode {
  const [urn] = useParam("urn");
  const query = useView("resource", { urn });
  // A resource that has been deleted still has a history.
  const history = <History key={urn} urn={urn} />;
  if (query.error && !query.data)
    return (
      <>
        <Notice tone="warn" title={query.error.message}>
          <p>
            <code>{urn}</code>
          </p>
        </Notice>
        {history}
      </>
    );
  return <Loaded query={query}>{(resource) => <Resource key={urn} resource={resource} history={history} />}</Loaded>;
}

function Resource({ resource, history }: { resource: ResourceDetails; history: ReactNode }): ReactNode {
  const { name, type, urn, id, marks, created, modified, source, problems, replacedIds, relations } = resource;
  const copyable = (label: string, text?: string): ReactNode =>
    text && (
      <span className="copyable">
        <code>{text}</code>
        <CopyButton label={label} text={text} />
      </span>
    );
  return (
    <>
      <div className="card">
        <header>
          <h2 className="title">{name}</h2>
          <div className="row">
            {marks.map((mark) => (
              <Badge key={mark} tone={toneOfMark(mark)}>
                {mark}
              </Badge>
            ))}
          </div>
        </header>
        <Facts
          facts={{
            Type: <code>{type}</code>,
            Created: created && <Time at={created} isExact />,
            Modified: modified && <Time at={modified} isExact />,
            "Declared at": source && <code>{source}</code>,
          }}
        />
        <div className="wide">
          <Facts
            facts={{
              ID: copyable("ID", id),
              URN: copyable("URN", urn),
              "Replaced objects that wait to be deleted": replacedIds.join(", "),
            }}
          />
        </div>
      </div>
      {problems.length > 0 && (
        <Notice tone="warn" title="The object exists, and did not become ready">
          {problems.map((text, at) => (
            <pre key={at}>
              <LongText text={text} />
            </pre>
          ))}
        </Notice>
      )}
      <div className="columns">
        <div>
          <Card title="Inputs">
            <Properties entries={resource.inputs} />
          </Card>
          <Card title="Outputs">
            <Properties entries={resource.outputs} />
          </Card>
          {history}
        </div>
        <div>
          {Object.entries(relations).map(([relation, resources]) => (
            <Card
              key={relation}
              title={relation.replace(/^./, (letter) => letter.toUpperCase())}
              count={relation === "parent" || relation === "provider" ? undefined : resources.length}
            >
              {resources.length > 0 ? <ResourceList resources={resources} /> : <Empty>None.</Empty>}
            </Card>
          ))}
        </div>
      </div>
    </>
  );
}

function History({ urn }: { urn: string }): ReactNode {
  const stack = use(StackContext).name;
  const query = usePagedView("resource-history", { urn });
  const { data: pages = [], hasNextPage, isFetching, error } = query;
  const items = pages.flatMap((page) => page.items);
  useEffect(() => {
    if (hasNextPage && !isFetching && !error && pages.length < PAGES_UNASKED && items.length < 5) query.fetchNextPage();
  });
  return (
    <Card title="History">
      <Loaded query={query}>
        {() => (
          <>
            {items.length === 0 && (
              <Empty>
                {hasNextPage ? "It has not changed in the latest updates." : "No update in the history has changed it."}
              </Empty>
            )}
            <ul className="rows">
              {items.map(({ update, changes }) => (
                <li key={update.id}>
                  <p>
                    <Link href={updatePath(stack, update.id)}>{titleOf(update)}</Link>{" "}
                    <small>
                      {update.author && `${update.author} · `}
                      <Time at={update.started} />
                    </small>
                  </p>
                  {changes.map((change, at) => (
                    <Change key={at} change={change} />
                  ))}
                </li>
              ))}
            </ul>
            {hasNextPage && (
              <div className="more">
                <span className="dim">Back to version {pages.at(-1)?.reached}</span>
                <button type="button" aria-busy={isFetching} onClick={() => query.fetchNextPage()}>
                  Look further back
                </button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
