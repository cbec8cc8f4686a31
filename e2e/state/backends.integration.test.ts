import { tmpdir } from "node:os";
import { Workspace } from "@purlin/automation";
import { describeBackend } from "../../packages/protocol/test/support/backend-suite.js";
import { type Front, front } from "../server/support/front.js";
import { ADMIN_TOKEN, serveOn, startPostgres, stopProcesses } from "../server/support/processes.js";
import { OFFLINE } from "../support/sandbox.js";
import { startStore, stopServers, type StoreServer } from "../support/servers.js";

const workspaces: Workspace[] = [];

async function open(settings: Record<string, string>) {
  const env = { ...(OFFLINE as Record<string, string>), PULUMI_HOME: "/nonexistent", ...settings };
  const workspace = await Workspace.open({ cwd: tmpdir(), project: { name: "p" }, env });
  workspaces.push(workspace);
  return workspace.backend();
}

afterAll(() => Promise.all(workspaces.map((workspace) => workspace.close())));
afterAll(stopProcesses);
afterAll(stopServers);

describe("S3", () => {
  let store: StoreServer;
  beforeAll(async () => void (store = await startStore("s3")));
  describeBackend(() => open(store.backend("suite")));
});

describe("two instances of our server on PostgreSQL, which take the calls in turn", () => {
  let server: Front;
  beforeAll(async () => {
    const database = await (await startPostgres()).createDatabase();
    const instances = await Promise.all([serveOn(database), serveOn(database)]);
    server = await front(instances.map(({ port }) => port));
  });
  afterAll(() => server.close());
  describeBackend(() =>
    // So that states and entries go in parts, each of which comes to another instance than the one before.
    open({ PULUMI_BACKEND_URL: server.url, PULUMI_ACCESS_TOKEN: ADMIN_TOKEN, PURLIN_MAX_REQUEST_MIB: "0.0002" }),
  );
});
