import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useGet } from "../client.js";
import { LIVE, useParam } from "../context.js";
import { Action, type Change, Field, type Fields, Select } from "../parts/action.js";
import { Badge, Card, Table, Time } from "../parts/basics.js";
import { Limited, Loaded } from "../parts/lists.js";
import { LongText } from "../parts/values.js";
import { OrganizationPage } from "./access.js";

interface Webhook {
  /** Its ID. */
  readonly name: string;
  readonly displayName: string;
  /** Without its path, which may be a credential. */
  readonly payloadUrl: string;
  readonly active: boolean;
  readonly format: string;
  readonly filters?: readonly string[];
  readonly groups?: readonly string[];
  readonly hasSecret: boolean;
}

interface Delivery {
  readonly id: string;
  readonly timestamp: number;
  readonly payload: string;
  readonly responseCode: number;
  readonly responseBody: string;
  readonly purlin: { readonly event: string; readonly attempts: number; readonly nextAttempt?: number };
}

const FORMATS = { raw: "JSON", slack: "Slack", ms_teams: "Microsoft Teams" };
const GROUPS = { stacks: "Stacks and updates", deployments: "Runs and drift", policies: "Policy violations" };

export function WebhooksPage(): ReactNode {
  return (
    <OrganizationPage title="Webhooks" about="They hear of every stack of the organization.">
      {(name) => <Webhooks path={`orgs/${name}/hooks`} />}
    </OrganizationPage>
  );
}

export function Webhooks({ path }: { path: string }): ReactNode {
  const query = useGet<Webhook[]>(path);
  const [chosen, choose] = useParam("webhook");
  const shown = query.data?.find(({ name }) => name === chosen);
  function row(hook: Webhook): [string, ...ReactNode[]] {
    const { name, displayName, payloadUrl, active, filters = [], groups = [] } = hook;
    const own = `${path}/${encodeURIComponent(name)}`;
    return [
      name,
      <>
        <b>{displayName}</b> {!active && <Badge tone="warn">Off</Badge>}
      </>,
      <code>{payloadUrl}</code>,
      [...groups, ...filters].join(", ") || "All",
      <>
        <button type="button" aria-label={`Deliveries of ${displayName}`} onClick={() => choose(name)}>
          Deliveries
        </button>
        <Action
          label="Test"
          title={`Test ${displayName}`}
          confirm="Send"
          change={() => ["POST", `${own}/ping`]}
          onDone={() => choose(name)}
        >
          <p>It gets a ping event.</p>
        </Action>
        <EditWebhook path={own} hook={hook} />
        <Action label="Remove" title={`Remove ${displayName}`} kind="danger" change={() => ["DELETE", own]} />
      </>,
    ];
  }
  return (
    <>
      <Card title="Webhooks" tools={<EditWebhook path={path} />}>
        <Loaded query={query}>
          {(hooks) => (
            <Table columns={["Name", "URL", "Events", ""]} rows={hooks.map(row)} empty="There are no webhooks." />
          )}
        </Loaded>
      </Card>
      {shown && (
        <Deliveries
          title={`Deliveries of ${shown.displayName}`}
          path={`${path}/${encodeURIComponent(shown.name)}/deliveries`}
        />
      )}
    </>
  );
}

function EditWebhook({ path, hook }: { path: string; hook?: Webhook }): ReactNode {
  const kept = hook && "Leave it empty to keep the present one.";
  function change({ text, all, has }: Fields): Change {
    const filters = text("filters")
      .split(/[\s,]+/)
      .filter(Boolean);
    const secret = has("unsigned") ? "__remove-secret" : text("secret") || undefined;
    return [
      hook ? "PATCH" : "POST",
      path,
      {
        displayName: text("name"),
        payloadUrl: text("url") || undefined,
        format: text("format"),
        active: has("active"),
        groups: all("groups"),
        filters,
        secret,
      },
    ];
  }
  return (
    <Action
      label={hook ? "Edit" : "Add a webhook"}
      title={hook && `Edit ${hook.displayName}`}
      confirm="Save"
      icon={hook ? undefined : Plus}
      change={change}
    >
      <Field label="Name" name="name" required defaultValue={hook?.displayName} />
      <Field label="URL" name="url" type="url" required={!hook} hint={kept} />
      <Select label="Format" name="format" value={hook?.format} options={FORMATS} />
      <Field
        label="Signing secret"
        name="secret"
        type="password"
        autoComplete="new-password"
        hint={hook?.hasSecret ? kept : "Optional."}
      />
      {hook?.hasSecret && <Field label="Stop signing" name="unsigned" type="checkbox" />}
      <fieldset>
        <legend>Events. With none chosen, it gets all</legend>
        {Object.entries(GROUPS).map(([group, label]) => (
          <Field
            key={group}
            label={label}
            name="groups"
            value={group}
            type="checkbox"
            defaultChecked={hook?.groups?.includes(group)}
          />
        ))}
        <Field
          label="Single events"
          name="filters"
          hint="Such as update_failed, drift_detected."
          defaultValue={hook?.filters?.join(", ")}
        />
      </fieldset>
      <Field label="Active" name="active" type="checkbox" defaultChecked={hook?.active ?? true} />
    </Action>
  );
}

function Deliveries({ title, path }: { title: string; path: string }): ReactNode {
  const query = useGet<Delivery[]>(path, { every: 2 * LIVE });
  const row = ({
    id,
    timestamp,
    payload,
    responseCode: code,
    responseBody,
    purlin: { event, attempts, nextAttempt },
  }: Delivery): [string, ...ReactNode[]] => [
    id,
    <details>
      <summary>{event}</summary>
      <pre>
        <LongText text={payload} />
      </pre>
      <pre>
        <LongText text={responseBody} />
      </pre>
    </details>,
    <Badge tone={code >= 200 && code < 300 ? "good" : attempts > 0 ? "bad" : "plain"}>
      {code || (attempts > 0 ? "No answer" : "Queued")}
    </Badge>,
    <>
      {attempts}
      {nextAttempt !== undefined && (
        <>
          , next <Time at={nextAttempt * 1000} />
        </>
      )}
    </>,
    <Time at={timestamp * 1000} />,
    <Action label="Send again" change={() => ["POST", `${path}/${id}/redeliver`]} />,
  ];
  return (
    <Card title={title}>
      <Loaded query={query}>
        {(all) => (
          <Limited items={all} first={20}>
            {(shown) => (
              <Table
                columns={["Event", "Answer", "Attempts", "When", ""]}
                rows={shown.map(row)}
                empty="Nothing has been sent yet."
              />
            )}
          </Limited>
        )}
      </Loaded>
    </Card>
  );
}
