// Users, tokens, roles and teams.
import type { AdminListings, NewToken } from "@purlin/model";
import { Plus, X } from "lucide-react";
import { type ReactNode, use } from "react";
import { Link } from "wouter";
import { PAGES } from "../../src/layout/pages.js";
import { escaped, useGet, withParams } from "../client.js";
import { allows, SessionContext, useParam } from "../context.js";
import { Action, Field, type Fields, optionsOf, Select } from "../parts/action.js";
import { Badge, Card, Empty, Heading, Table, Time } from "../parts/basics.js";
import { Loaded } from "../parts/lists.js";
import { Shown } from "../parts/values.js";

interface Team {
  readonly name: string;
  readonly groups: readonly string[];
  readonly members: readonly string[];
  readonly groupMembers: readonly string[];
}

const ROLES = {
  outputs: "outputs: only a stack's outputs",
  view: "view: state and history, without secrets",
  read: "read: secrets too, and previews",
  write: "write: updates too",
  admin: "admin: roles and settings too",
};
const DAY_SECONDS = 86_400;

function showToken({ token }: NewToken): ReactNode {
  return (
    <>
      <p>Copy the token now. It cannot be shown again.</p>
      <Shown text={token} label="the token" />
    </>
  );
}

/** A page about one of the organizations that the user administers. */
export function OrganizationPage({
  title,
  about,
  children,
}: {
  title: string;
  about: string;
  children: (organization: string) => ReactNode;
}): ReactNode {
  const { organizations, isAdmin } = use(SessionContext);
  const names = organizations.filter(({ role }) => allows(role, "admin")).map(({ name }) => name);
  const [chosen, choose] = useParam("organization");
  const organization = chosen || names[0];
  return (
    <>
      <Heading title={title} about={about}>
        {isAdmin && (
          <Action
            label="New organization"
            confirm="Create"
            icon={Plus}
            change={({ text }) => ["POST", "admin/organizations", { name: text("name") }]}
            onDone={(_, { text }) => choose(text("name"))}
          >
            <Field label="Name" name="name" required />
          </Action>
        )}
      </Heading>
      {organization ? (
        <div key={organization}>
          <div className="toolbar fields">
            <Select
              label="Organization"
              value={organization}
              onChange={choose}
              options={optionsOf([...names, organization])}
            />
          </div>
          {children(escaped(organization))}
        </div>
      ) : (
        <Empty>You administer no organization.</Empty>
      )}
    </>
  );
}

export function UsersPage(): ReactNode {
  const query = useGet<AdminListings["users"]>("admin/users");
  const row = ({ name, admin }: { name: string; admin: boolean }): [string, ...ReactNode[]] => [
    name,
    <>
      <b>{name}</b> {admin && <Badge tone="info">Administrator</Badge>}
    </>,
    <>
      <Link className="button" href={withParams(PAGES.tokens, { user: name })} aria-label={`Tokens of ${name}`}>
        Tokens
      </Link>
      <Action
        label="Remove"
        title={`Remove ${name}`}
        kind="danger"
        change={() => ["DELETE", `admin/users/${escaped(name)}`]}
      >
        <p>All tokens and roles of this user go too.</p>
      </Action>
    </>,
  ];
  return (
    <>
      <Heading title="Users" about="Everybody who can sign in to this server.">
        <Action<NewToken>
          label="Add a user"
          confirm="Add"
          kind="primary"
          icon={Plus}
          change={({ text, has }) => ["POST", "admin/users", { name: text("name"), admin: has("admin") }]}
          show={showToken}
        >
          <Field label="Name" name="name" required />
          <Field label="Administers the whole server" name="admin" type="checkbox" />
        </Action>
      </Heading>
      <div className="card">
        <Loaded query={query}>
          {({ users }) => <Table columns={["User", ""]} rows={users.map(row)} empty="There are no users." />}
        </Loaded>
      </div>
    </>
  );
}

export function TokensPage(): ReactNode {
  const self = use(SessionContext).user;
  const user = useParam("user")[0] || self;
  const path = `admin/users/${escaped(user)}/tokens`;
  const query = useGet<AdminListings["tokens"]>(path);
  const body = ({ text }: Fields): object => ({
    description: text("description"),
    expiresInSeconds: Number(text("days")) * DAY_SECONDS || undefined,
  });
  return (
    <>
      <Heading
        title={user === self ? "Your tokens" : `Tokens of ${user}`}
        about="For purlin login, and for PULUMI_ACCESS_TOKEN."
      >
        <Action<NewToken>
          label="New token"
          confirm="Create"
          kind="primary"
          icon={Plus}
          change={(fields) => ["POST", path, body(fields)]}
          show={showToken}
        >
          <Field label="What it is for" name="description" required maxLength={1000} />
          <Field
            label="Days until it expires"
            name="days"
            type="number"
            min={1}
            defaultValue={90}
            hint="Leave it empty for a token that does not expire."
          />
        </Action>
      </Heading>
      <div className="card">
        <Loaded query={query}>
          {({ tokens }) => (
            <Table
              columns={["Description", "Created", "Expires", ""]}
              empty="There are no tokens."
              rows={tokens.map(({ id, description, created, expires }) => [
                id,
                description || <code>{id}</code>,
                <Time at={created} />,
                expires ? <Time at={expires} /> : "Never",
                <Action
                  label="Revoke"
                  title={`Revoke ${description || id}`}
                  kind="danger"
                  change={() => ["DELETE", `${path}/${id}`]}
                >
                  <p>It stops working at once, and so does each session that was opened with it.</p>
                </Action>,
              ])}
            />
          )}
        </Loaded>
      </div>
    </>
  );
}

/** `scope` is the API's path of an organization, a stack or an environment. */
export function Roles({ scope, title, without }: { scope: string; title: string; without?: string }): ReactNode {
  const query = useGet<{ roles: { user: string; role: string }[]; teams?: { team: string; role: string }[] }>(
    `${scope}/roles`,
  );
  const options = Object.fromEntries(Object.entries(ROLES).filter(([role]) => role !== without));
  const pathOf = (kind: string, name: string): string =>
    `${scope}/${kind === "Team" ? "team-roles" : "roles"}/${encodeURIComponent(name)}`;
  const row = (kind: string, name: string, role: string): [string, ...ReactNode[]] => [
    `${kind} ${name}`,
    <b>{name}</b>,
    kind,
    <Badge tone={role === "admin" ? "info" : "plain"}>{role}</Badge>,
    <>
      <Action
        label="Change"
        title={`Change the role of ${name}`}
        change={({ text }) => ["PUT", pathOf(kind, name), { role: text("role") }]}
      >
        <Select label="Role" name="role" value={role} options={options} />
      </Action>
      <Action
        label="Remove"
        title={`Remove the role of ${name}`}
        kind="danger"
        change={() => ["DELETE", pathOf(kind, name)]}
      />
    </>,
  ];
  const give = (
    <Action
      label="Give a role"
      confirm="Give"
      icon={Plus}
      change={({ text }) => ["PUT", pathOf(text("kind"), text("name")), { role: text("role") }]}
    >
      <Select label="To" name="kind" options={optionsOf(["User", "Team"])} />
      <Field label="Name" name="name" required />
      <Select label="Role" name="role" value="view" options={options} />
    </Action>
  );
  return (
    <Card title={title} tools={give}>
      <Loaded query={query}>
        {({ roles, teams = [] }) => (
          <Table
            columns={["Name", "Kind", "Role", ""]}
            empty="Nobody has a role here of its own."
            rows={[
              ...teams.map(({ team, role }) => row("Team", team, role)),
              ...roles.map(({ user, role }) => row("User", user, role)),
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function MembersPage(): ReactNode {
  return (
    <OrganizationPage title="Members" about="A role on an organization holds for all its stacks and environments.">
      {(name) => <Roles scope={`admin/organizations/${name}`} title="Roles" />}
    </OrganizationPage>
  );
}

export function TeamsPage(): ReactNode {
  return (
    <OrganizationPage title="Teams" about="A team holds roles for its members, and for those in its sign-on groups.">
      {(name) => <Teams path={`admin/organizations/${name}/teams`} />}
    </OrganizationPage>
  );
}

function Teams({ path }: { path: string }): ReactNode {
  const query = useGet<{ teams: Team[] }>(path);
  const groupsIn = ({ text }: Fields): string[] =>
    text("groups")
      .split("\n")
      .map((group) => group.trim())
      .filter(Boolean);
  // A group's name may have commas, as one from LDAP does.
  const groupsField = (groups: readonly string[]): ReactNode => (
    <label className="field">
      Sign-on groups, one on each line
      <textarea name="groups" rows={3} defaultValue={groups.join("\n")} />
    </label>
  );
  function row({ name, groups, members, groupMembers }: Team): [string, ...ReactNode[]] {
    const team = `${path}/${encodeURIComponent(name)}`;
    return [
      name,
      <b>{name}</b>,
      <span className="row chips">
        {members.map((user) => (
          <Action
            key={user}
            label={user}
            title={`Remove ${user} from ${name}`}
            confirm="Remove"
            icon={X}
            change={() => ["DELETE", `${team}/members/${encodeURIComponent(user)}`]}
          />
        ))}
        {groupMembers.map((user) => (
          <Badge key={user}>{user}, by a group</Badge>
        ))}
      </span>,
      groups.join("; "),
      <>
        <Action
          label="Add a member"
          title={`Add a member to ${name}`}
          confirm="Add"
          change={({ text }) => ["PUT", `${team}/members/${encodeURIComponent(text("user"))}`]}
        >
          <Field label="User" name="user" required />
        </Action>
        <Action
          label="Groups"
          title={`Groups of ${name}`}
          confirm="Save"
          change={(fields) => ["PATCH", team, { groups: groupsIn(fields) }]}
        >
          {groupsField(groups)}
        </Action>
        <Action label="Remove" title={`Remove ${name}`} kind="danger" change={() => ["DELETE", team]}>
          <p>Its members lose the roles that it holds.</p>
        </Action>
      </>,
    ];
  }
  const add = (
    <Action
      label="New team"
      confirm="Create"
      icon={Plus}
      change={(fields) => ["POST", path, { name: fields.text("name"), groups: groupsIn(fields) }]}
    >
      <Field label="Name" name="name" required />
      {groupsField([])}
    </Action>
  );
  return (
    <Card title="Teams" tools={add}>
      <Loaded query={query}>
        {({ teams }) => (
          <Table columns={["Team", "Members", "Groups", ""]} rows={teams.map(row)} empty="There are no teams." />
        )}
      </Loaded>
    </Card>
  );
}
