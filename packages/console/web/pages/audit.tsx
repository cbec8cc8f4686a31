import type { AdminListings, AuditEntry } from "@purlin/model";
import { type ReactNode, use } from "react";
import { useLocation, useSearch } from "wouter";
import { PAGES } from "../../src/layout/pages.js";
import { escaped, type Params, usePages, withParams } from "../client.js";
import { allows, SessionContext } from "../context.js";
import { Field, optionsOf, Select } from "../parts/action.js";
import { Badge, Heading, Table, Time } from "../parts/basics.js";
import { Paged } from "../parts/lists.js";
import { LongText } from "../parts/values.js";

export function AuditPage(): ReactNode {
  const { isAdmin, organizations, user: self } = use(SessionContext);
  const administered = organizations.filter(({ role }) => allows(role, "admin")).map(({ name }) => name);
  const search = useSearch();
  const [, navigate] = useLocation();
  const {
    organization = isAdmin ? "" : (administered[0] ?? self),
    stack,
    user,
    action,
    since,
    until,
  } = Object.fromEntries(new URLSearchParams(search));
  const path = organization ? `admin/organizations/${escaped(organization)}/audit` : "admin/audit";
  const filters = { stack, user, action, since: instantOf(since), until: instantOf(until) };
  const query = usePages<AdminListings["audit"]>(path, filters, ({ continuationToken }) =>
    continuationToken ? { continuationToken } : undefined,
  );
  const row = (
    { time, actor, address, action: name, organization: owner, details }: AuditEntry,
    at: number,
  ): [string, ...ReactNode[]] => [
    `${at}`,
    <Time at={time} isExact />,
    <>
      <b>{actor}</b> <small>{address}</small>
    </>,
    <Badge>{name}</Badge>,
    owner,
    <span className="details">
      {Object.entries(details).map(([key, value]) => (
        <span key={key}>
          <span className="dim">{key}</span>{" "}
          <LongText text={typeof value === "string" ? value : JSON.stringify(value)} />
        </span>
      ))}
    </span>,
  ];
  return (
    <>
      <Heading title="Audit log" about="Who did what, newest first." />
      <form
        key={search}
        className="toolbar fields"
        action={(data) => navigate(withParams(PAGES.audit, Object.fromEntries(data) as Params))}
      >
        <Select
          label="Organization"
          name="organization"
          value={organization}
          options={{
            ...(isAdmin && { "": "The whole server" }),
            ...optionsOf([...administered, organization].filter(Boolean)),
          }}
        />
        <Field label="Stack" name="stack" placeholder="acme/shop/prod" defaultValue={stack} />
        <Field label="User" name="user" defaultValue={user} />
        <Field label="Action" name="action" placeholder="update.start" defaultValue={action} />
        <Field label="From" name="since" type="datetime-local" defaultValue={since} />
        <Field label="Until" name="until" type="datetime-local" defaultValue={until} />
        <button className="primary">Filter</button>
      </form>
      <div className="card">
        <Paged query={query} read={({ entries }) => ({ items: entries })}>
          {(entries) => (
            <Table
              columns={["Time", "Who", "Action", "Organization", "Details"]}
              rows={entries.map(row)}
              empty="No entry matches."
            />
          )}
        </Paged>
      </div>
    </>
  );
}

/** The server explains a text that is no time. */
function instantOf(local: string | undefined): string | undefined {
  return local && Date.parse(local) ? new Date(local).toISOString() : local;
}
