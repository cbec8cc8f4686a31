import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createUrn } from "@purlin/model";
import { Database } from "../../src/database/database.js";
import { PRIMARY_KEYS, type Tables } from "../../src/database/tables.js";
import { type Server, startServer } from "../../src/server.js";
import type { Settings } from "../../src/settings.js";

/** Gives an empty database. */
export type NewDatabase = () => Promise<Pick<Settings, "data" | "database">>;

export const ROOT = "token root-token";
export const S = "/api/stacks/acme/p/dev";
export const folder = mkdtempSync(join(tmpdir(), "purlin-server-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

export const newSqlite: NewDatabase = async () => ({ data: mkdtempSync(join(folder, "data-")) });
export const keyOf = (byte: number) => Buffer.alloc(32, byte).toString("base64");

export function thing(id: string, fields: object = {}) {
  const type = "test:index:Thing";
  return { urn: createUrn({ stack: "dev", project: "p", type, name: id }), type, custom: true, id, ...fields };
}

export const stateOf = (...resources: object[]) => ({ version: 3, deployment: { resources } });
export const adding = (sequenceID: number, id: string, fields = {}) => ({
  version: 1,
  kind: 1,
  sequenceID,
  operationID: sequenceID,
  state: thing(id),
  ...fields,
});

export class Harness {
  readonly logged: string[] = [];
  server!: Server;
  database!: Database;

  constructor(readonly settings: Settings) {}

  static settingsFor(location: Awaited<ReturnType<NewDatabase>>, keys = keyOf(1)): Settings {
    return {
      ...location,
      cwd: folder,
      env: { PURLIN_SERVER_ADMIN_TOKEN: "root-token", PURLIN_SERVER_MASTER_KEY: keys },
    };
  }

  /** With the organization `acme`. */
  static async create(newDatabase: NewDatabase, extra: Partial<Settings> = {}): Promise<Harness> {
    const settings = Harness.settingsFor(await newDatabase());
    const harness = await new Harness({ ...settings, ...extra, env: { ...settings.env, ...extra.env } }).start();
    await harness.ok("POST /api/admin/organizations", { name: "acme" });
    return harness;
  }

  async start(): Promise<this> {
    const { data = "", database: url } = this.settings;
    this.server = await startServer({ ...this.settings, port: 0, log: (line) => this.logged.push(line) });
    this.database = await Database.open(url ? { url } : { file: join(data, "purlin.db") });
    return this;
  }

  async close(): Promise<void> {
    await this.server.close();
    await this.database.close();
  }

  /** A body of text or bytes is sent as it is. */
  async send(call: string, body?: unknown, authorization: string | null = ROOT, headers: Record<string, string> = {}) {
    const [method, path] = call.split(" ");
    const response = await fetch(this.server.url + path, {
      method,
      redirect: "manual",
      body: body === undefined || typeof body === "string" || body instanceof Buffer ? body : JSON.stringify(body),
      headers: { ...(authorization && { authorization }), ...headers },
    });
    return { status: response.status, text: await response.text(), headers: response.headers };
  }

  async ok(call: string, body?: unknown, authorization?: string) {
    const { status, text } = await this.send(call, body, authorization);
    if (status >= 300) throw new Error(`${call}: ${status} ${text}`);
    return JSON.parse(text || "{}");
  }

  async status(call: string, body?: unknown, authorization?: string): Promise<number> {
    return (await this.send(call, body, authorization)).status;
  }

  async newStack(name: string, organization = "acme"): Promise<string> {
    await this.ok(`POST /api/stacks/${organization}/p`, { stackName: name });
    return `/api/stacks/${organization}/p/${name}`;
  }

  /** Gives the header that the user sends. */
  async newUser(name: string, role?: string, scope = "/api/admin/organizations/acme"): Promise<string> {
    const { token } = await this.ok("POST /api/admin/users", { name });
    if (role) await this.ok(`PUT ${scope}/roles/${name}`, { role });
    return `token ${token}`;
  }

  async begin(stack: string, { kind = "update", as = ROOT, program = {} } = {}) {
    const { updateID: id } = await this.ok(`POST ${stack}/${kind}`, program, as);
    const path = `${stack}/update/${id}`;
    const { token } = await this.ok(`POST ${path}`, { journalVersion: 1 }, as);
    return { id, path, token, lease: `update-token ${token}` };
  }

  /** The cookie of a session in the console. */
  async signIn(authorization: string): Promise<string> {
    const { headers } = await this.send("POST /sign-in", `token=${authorization.split(" ")[1]}`, null);
    return headers.get("set-cookie")?.split(";")[0] ?? "";
  }

  async ids(stack: string): Promise<string[]> {
    return ((await this.ok(`GET ${stack}/export`)).deployment.resources ?? []).map(({ id }: { id: string }) => id);
  }

  async expire(updateId: string): Promise<void> {
    await this.database.db.updateTable("updates").set({ lease_expires: 1 }).where("id", "=", updateId).execute();
  }

  /** Every row of the database. */
  async dump(): Promise<string[]> {
    const rows = [];
    for (const table of Object.keys(PRIMARY_KEYS) as (keyof Tables)[])
      rows.push(...(await this.database.db.selectFrom(table).selectAll().execute()));
    return rows
      .map(({ data, ...row }: { data?: Uint8Array }) =>
        JSON.stringify([Object.entries(row).sort(), data && Buffer.from(data).toString("base64")]),
      )
      .sort();
  }
}
