import { Eye, Plus } from "lucide-react";
import { type ReactNode, use, useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import type { EnvironmentDocument } from "../../src/api.js";
import { matcher } from "../../src/layout/matching.js";
import { PAGES } from "../../src/layout/pages.js";
import { escaped, newKey, queryClient, request, useGet, withParams } from "../client.js";
import { allows, SessionContext, useParam } from "../context.js";
import { Action, Field, optionsOf, Select } from "../parts/action.js";
import { Badge, Card, Heading, SearchBox, Table } from "../parts/basics.js";
import { Limited, Loaded } from "../parts/lists.js";
import { Shown } from "../parts/values.js";
import { Roles } from "./access.js";

/** Unsaved text, by environment. It outlasts a visit to another page, and is never stored. */
const drafts = new Map<string, { text: string; revision: number; key: string }>();

export function EnvironmentsPage(): ReactNode {
  const query = useGet<{ environments: Record<"organization" | "project" | "name", string>[] }>("esc/environments");
  const writable = use(SessionContext)
    .organizations.filter(({ role }) => allows(role, "write"))
    .map(({ name }) => name);
  const matches = matcher(useParam("find")[0]);
  const [, navigate] = useLocation();
  const names =
    query.data?.environments.map(({ organization, project, name }) => `${organization}/${project}/${name}`) ?? [];
  return (
    <>
      <Heading title="Environments" about="Config and secrets that stacks share.">
        {writable.length > 0 && (
          <Action
            label="New environment"
            confirm="Create"
            kind="primary"
            icon={Plus}
            change={({ text }) => [
              "POST",
              `esc/environments/${escaped(text("organization"))}`,
              { project: text("project"), name: text("name") },
            ]}
            onDone={(_, { text }) =>
              navigate(withParams(PAGES.environment, { name: ["organization", "project", "name"].map(text).join("/") }))
            }
          >
            <Select label="Organization" name="organization" options={optionsOf(writable)} />
            <Field label="Project" name="project" required />
            <Field label="Name" name="name" required />
          </Action>
        )}
      </Heading>
      <div className="toolbar">
        <SearchBox label="Search by name" />
      </div>
      <div className="card">
        <Loaded query={query}>
          {() => (
            <Limited items={names.filter((name) => matches(name))} first={200}>
              {(shown) => (
                <Table
                  columns={["Environment"]}
                  empty="There is no such environment."
                  rows={shown.map((name) => [name, <Link href={withParams(PAGES.environment, { name })}>{name}</Link>])}
                />
              )}
            </Limited>
          )}
        </Loaded>
      </div>
    </>
  );
}

export function EnvironmentPage(): ReactNode {
  const [name] = useParam("name");
  const [, navigate] = useLocation();
  const path = `console/environments/${escaped(name)}`;
  const api = `esc/environments/${escaped(name)}`;
  const query = useGet<EnvironmentDocument>(path);
  return (
    <>
      <Heading title={name || "Environment"} about={<Link href={PAGES.environments}>All environments</Link>}>
        {allows(query.data?.role, "write") && (
          <Action
            label="Remove"
            title={`Remove ${name}`}
            kind="danger"
            change={() => ["DELETE", api]}
            onDone={() => navigate(PAGES.environments)}
          >
            <p>All its revisions and secrets are lost, and stacks that import it stop working.</p>
          </Action>
        )}
      </Heading>
      <Loaded query={query}>
        {(document) => (
          <>
            <Editor key={path} path={path} document={document} />
            <Card title="Secrets" count={document.secrets.length}>
              <Table
                columns={["Path", "Placeholder", ""]}
                empty="It has no secrets. Write one as fn::secret: VALUE."
                rows={document.secrets.map(({ path: where, placeholder }) => [
                  where + placeholder,
                  <code>{where}</code>,
                  <code>{placeholder}</code>,
                  allows(document.role, "read") && (
                    <Action<{ value: string }>
                      label="Reveal"
                      title={`Reveal ${where}`}
                      icon={Eye}
                      change={() => ["POST", `${path}/reveal`, { placeholder }]}
                      show={({ value }) => <Shown text={value} label="the secret" />}
                    >
                      <p>The audit log records that you have seen this value.</p>
                    </Action>
                  ),
                ])}
              />
            </Card>
            {allows(document.role, "admin") && (
              <Roles scope={api} title="Roles on this environment" without="outputs" />
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Editor({ path, document }: { path: string; document: EnvironmentDocument }): ReactNode {
  const [draft, setDraft] = useState(drafts.get(path));
  const [outcome, setOutcome] = useState<{ problem?: string; isSaved?: boolean; isBusy?: boolean }>({});
  const mayEdit = allows(document.role, "write");
  useEffect(() => {
    if (!draft) return void drafts.delete(path);
    drafts.set(path, draft);
    const warn = (event: Event): void => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [draft, path]);
  async function save(): Promise<void> {
    if (!draft || outcome.isBusy) return;
    setOutcome({ isBusy: true });
    try {
      await request("PUT", path, { text: draft.text, revision: draft.revision }, draft.key);
      await queryClient.invalidateQueries();
      setDraft(undefined);
      setOutcome({ isSaved: true });
    } catch (error) {
      setOutcome({ problem: (error as Error).message });
    }
  }
  const text = draft?.text ?? document.text;
  const tools = (
    <>
      <span role="status">{outcome.isSaved && <Badge tone="good">Saved</Badge>}</span>
      <Badge>Revision {document.revision}</Badge>
      {mayEdit && (
        <>
          <button type="button" disabled={!draft} onClick={() => (setDraft(undefined), setOutcome({}))}>
            Discard
          </button>
          <button
            type="button"
            className="primary"
            disabled={!draft}
            aria-busy={outcome.isBusy}
            onClick={() => void save()}
          >
            Save
          </button>
        </>
      )}
    </>
  );
  return (
    <Card title="Definition" tools={tools}>
      {outcome.problem && (
        <p role="alert" className="problem lines">
          {outcome.problem}
        </p>
      )}
      <textarea
        className="editor"
        aria-label="Definition in YAML"
        spellCheck={false}
        autoComplete="off"
        wrap="off"
        readOnly={!mayEdit || outcome.isBusy}
        rows={Math.min(40, Math.max(12, text.split("\n").length + 1))}
        value={text}
        onChange={({ target }) => (
          setDraft({ text: target.value, revision: draft?.revision ?? document.revision, key: newKey() }),
          outcome.isSaved && setOutcome({})
        )}
      />
      <p className="more dim">A placeholder keeps its secret. Write a value in its place to change the secret.</p>
    </Card>
  );
}
