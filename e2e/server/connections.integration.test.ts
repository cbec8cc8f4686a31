// The server's connections to PostgreSQL, when they break or go silent.
import { Database } from "../../packages/server/src/database/database.js";
import { type Proxy, type TcpFault, tcpProxy } from "../support/proxies.js";
import { eventually } from "../support/sandbox.js";
import { serveOn, startPostgres, stopProcesses } from "./support/processes.js";

let proxy: Proxy;
let url: string;
let decide: () => TcpFault;

beforeAll(async () => {
  const direct = new URL(await (await startPostgres()).createDatabase());
  proxy = await tcpProxy(Number(direct.port), () => decide());
  direct.port = String(proxy.port);
  url = direct.href;
});
beforeEach(() => void (decide = () => undefined));
afterAll(() => proxy.close());
afterAll(stopProcesses);

const readStacks = (database: Database) => database.write(({ db }) => db.selectFrom("stacks").select("id").execute());

test("a connection that breaks, at any point from its start to a commit, does not keep its place in the pool", async () => {
  const database = await Database.open({ url });
  let failures = 0;
  /** Gives whether the transaction was over before that piece. */
  async function breakAt(piece: number): Promise<boolean> {
    // This breaks the idle connections, so that the next transaction starts a new one.
    decide = () => "cut";
    await expect(readStacks(database)).rejects.toThrow();
    let left = piece;
    decide = () => (left-- === 0 ? "cut" : undefined);
    await readStacks(database).catch(() => failures++);
    return left >= 0;
  }
  // The pool has ten places, so one that is lost in each pass would use it up.
  for (let pass = 0; pass < 10; pass++) for (let piece = 0; !(await breakAt(piece)); piece++);
  expect(failures).toBeGreaterThan(50);

  decide = () => undefined;
  expect(await readStacks(database)).toEqual([]);
  await database.close();
});

test("SIGTERM stops a server whose database has gone silent", async () => {
  const server = await serveOn(url);
  let isWaiting = false;
  decide = () => ((isWaiting = true), "silence");
  await eventually(() => isWaiting, "a query waits for its answer");
  expect(await server.stop()).toBe(0);
});
