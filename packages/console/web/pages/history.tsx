// A stack's updates, and what differs between two versions.
import { GitCompareArrows } from "lucide-react";
import { type ReactNode, use } from "react";
import { Link, useLocation } from "wouter";
import type { Params } from "../client.js";
import { LIVE, IDLE, SessionContext, StackContext, stackPath, usePagedView, useParam } from "../context.js";
import { Field } from "../parts/action.js";
import { Badge, Card, Choice, Empty, Notice, SearchBox } from "../parts/basics.js";
import { Paged } from "../parts/lists.js";
import { UpdateList } from "../parts/updates.js";
import { Change } from "../parts/values.js";

export function UpdatesPage(): ReactNode {
  const { name, isRunning, updates } = use(StackContext);
  const { backend } = use(SessionContext);
  const [only] = useParam("only");
  const query = usePagedView("updates", { only }, { every: backend ? 6 * IDLE : isRunning ? LIVE : 2 * LIVE });
  return (
    <>
      <div className="toolbar">
        {!backend && <Choice label="Kind" param="only" options={{ "": "Updates", previews: "Previews" }} />}
        {updates.length > 1 && (
          <Link className="button" href={stackPath(name, "/compare")}>
            <GitCompareArrows />
            Compare versions
          </Link>
        )}
      </div>
      <div className="card">
        <Paged query={query} read={(page) => page}>
          {(items) => (
            <UpdateList
              updates={items}
              empty={only ? "No preview of the last week is recorded." : "This stack has not been updated yet."}
            />
          )}
        </Paged>
      </div>
    </>
  );
}

export function ComparePage(): ReactNode {
  const { name, updates } = use(StackContext);
  const [, navigate] = useLocation();
  const from = useParam("from")[0] || (updates[1]?.id ?? "1");
  const to = useParam("to")[0] || (updates[0]?.id ?? "1");
  const compare = (data: FormData): void => navigate(stackPath(name, "/compare", Object.fromEntries(data) as Params));
  return (
    <>
      <form key={`${from} ${to}`} className="toolbar fields" action={compare}>
        <Field
          label="From version"
          name="from"
          type="number"
          min={1}
          max={updates[0]?.id}
          required
          defaultValue={from}
        />
        <Field label="To version" name="to" type="number" min={1} max={updates[0]?.id} required defaultValue={to} />
        <button className="primary">Compare</button>
      </form>
      <Changes key={`${from}-${to}`} params={{ from, to }} />
    </>
  );
}

export function Changes({ params }: { params: Params }): ReactNode {
  const [find] = useParam("changed");
  const query = usePagedView("changes", { ...params, find });
  const { counts, renamed } = query.data?.[0] ?? {};
  const tools = counts && (
    <>
      <Badge tone="good">{counts.added} added</Badge>
      <Badge tone="warn">{counts.changed} changed</Badge>
      <Badge tone="bad">{counts.removed} removed</Badge>
      <SearchBox label="Search changes" param="changed" />
    </>
  );
  return (
    <>
      {renamed && (
        <Notice title="The stack was renamed">
          <p>
            From <code>{renamed[0]}</code> to <code>{renamed[1]}</code>. Its resources are compared under the new name.
          </p>
        </Notice>
      )}
      <Card title="State changes" tools={tools}>
        <Paged query={query} read={(page) => page}>
          {(changes) =>
            changes.length === 0 ? (
              <Empty>{find ? "No change matches." : "No resource differs."}</Empty>
            ) : (
              <ul className="rows">
                {changes.map((change, at) => (
                  <li key={`${change.urn} ${at}`}>
                    <Change change={change} />
                  </li>
                ))}
              </ul>
            )
          }
        </Paged>
      </Card>
    </>
  );
}
