// What the pages of one stack have around them, and its overview.
import { type ReactNode, use } from "react";
import { Link, Redirect, useLocation, useParams } from "wouter";
import type { StackFacts } from "../../src/api.js";
import { lastResult } from "../../src/layout/text.js";
import { escaped, useGet } from "../client.js";
import {
  allows,
  IDLE,
  LIVE,
  SessionContext,
  StackContext,
  stackPath,
  updatePath,
  useParam,
  useTitle,
  useView,
} from "../context.js";
import { Card, Empty, Heading, Notice, toneOf } from "../parts/basics.js";
import { Limited, Loaded } from "../parts/lists.js";
import { Condition, titleOf, UpdateList } from "../parts/updates.js";
import { Properties, ResourceLink } from "../parts/values.js";
import { StartRun } from "./runs.js";
import { useStacks } from "./stacks.js";

const UPDATES_SHOWN = 5;

export function StackFrame({ children }: { children: ReactNode }): ReactNode {
  const { organization, project, stack } = useParams();
  const name = `${organization}/${project}/${stack}`;
  const { backend } = use(SessionContext);
  const query = useGet<StackFacts>(`console/stacks/${escaped(name)}/facts`, { every: backend ? 2 * IDLE : 2 * LIVE });
  const [path] = useLocation();
  const part = path.split("/")[4] ?? "";
  useTitle(`${project}/${stack}`);
  const tabs: [string, ...string[]][] = [
    ["Overview", ""],
    ["Resources", "resources", "resource"],
    ["Graph", "graph"],
    ["Updates", "updates", "previews", "compare"],
  ];
  if (!backend) tabs.push(["Runs", "deployments"], ["Schedules", "schedules"]);
  if (allows(query.data?.role, "admin")) tabs.push(["Settings", "settings"]);
  return (
    <>
      {query.error && !query.data && <Heading title={name} about={<Link href="/">Back to all stacks</Link>} />}
      <Loaded query={query}>
        {(facts) => (
          <StackContext key={name} value={facts}>
            <header className="heading">
              <div>
                <nav aria-label="Breadcrumb" className="crumbs">
                  <Link href="/">Stacks</Link> /{" "}
                  <Link href={`/?find=${encodeURIComponent(`${organization}/${project}/`)}`}>
                    {organization} / {project}
                  </Link>
                </nav>
                <div className="row">
                  <h1>{stack}</h1>
                  <Condition stack={facts} />
                </div>
              </div>
              {allows(facts.role, "write") && <StartRun />}
            </header>
            <nav className="tabs" aria-label="Stack">
              {tabs.map(([label, ...parts]) => (
                <Link
                  key={label}
                  href={stackPath(name, parts[0] && `/${parts[0]}`)}
                  aria-current={parts.includes(part) ? "page" : undefined}
                >
                  {label}
                  {label === "Resources" && (
                    <>
                      {" "}
                      <span className="count">{facts.resourceCount.toLocaleString("en")}</span>
                    </>
                  )}
                </Link>
              ))}
            </nav>
            {children}
          </StackContext>
        )}
      </Loaded>
    </>
  );
}

export function OverviewPage(): ReactNode {
  const stack = use(StackContext);
  const [find] = useParam("find");
  const overview = useView("overview");
  const updates = useView("updates");
  const stacks = useStacks(false);
  if (find) return <Redirect replace to={stackPath(stack.name, "/resources", { find })} />;
  const last = lastResult(stack);
  const pending = overview.data?.pending ?? [];
  return (
    <>
      {last && toneOf(last.result) === "bad" && (
        <Notice tone="bad" title={`${titleOf(last)} did not succeed`}>
          <p>
            <Link href={updatePath(stack.name, last.id)}>See why</Link>
          </p>
        </Notice>
      )}
      {pending.length > 0 && !stack.isRunning && (
        <Notice tone="warn" title="Operations with no recorded outcome">
          <p>
            They began, and their objects may or may not exist. <code>purlin refresh</code> settles them.
          </p>
          <Limited items={pending} first={10}>
            {(shown) =>
              shown.map((each, at) => (
                <p key={at}>
                  {each.operation} <ResourceLink resource={each} />
                </p>
              ))
            }
          </Limited>
        </Notice>
      )}
      <div className="columns">
        <div>
          <Card title="Latest updates" tools={<Link href={stackPath(stack.name, "/updates")}>All updates</Link>}>
            <Loaded query={updates}>
              {({ items }) => (
                <UpdateList updates={items.slice(0, UPDATES_SHOWN)} empty="This stack has not been updated yet." />
              )}
            </Loaded>
          </Card>
          <Card title="Outputs">
            <Loaded query={overview}>
              {({ outputs }) => <Properties entries={outputs} empty="The program exports nothing." />}
            </Loaded>
          </Card>
        </div>
        <div>
          <Card title="Reads the outputs of">
            <Loaded query={stacks}>
              {(all) => <StackLinks names={all.find(({ name }) => name === stack.name)?.references ?? []} />}
            </Loaded>
          </Card>
          <Card title="Is read by">
            <Loaded query={stacks}>
              {(all) => (
                <StackLinks
                  names={all.filter(({ references }) => references.includes(stack.name)).map(({ name }) => name)}
                />
              )}
            </Loaded>
          </Card>
          <Card title="Tags">
            <Properties entries={Object.entries(stack.tags)} />
          </Card>
        </div>
      </div>
    </>
  );
}

function StackLinks({ names }: { names: readonly string[] }): ReactNode {
  if (names.length === 0) return <Empty>No stack.</Empty>;
  return (
    <Limited items={names} first={10}>
      {(shown) => (
        <ul className="rows">
          {shown.map((name) => (
            <li key={name}>
              <Link href={stackPath(name)}>{name}</Link>
            </li>
          ))}
        </ul>
      )}
    </Limited>
  );
}
