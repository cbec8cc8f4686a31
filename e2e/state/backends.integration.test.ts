import { type Front, front } from "../server/support/front.js";
import { ADMIN_TOKEN, serveOn, startPostgres, stopProcesses } from "../server/support/processes.js";
import { startStore, stopServers, type StoreServer } from "../support/servers.js";
import { describeBackend } from "./backend-suite.js";

afterAll(stopProcesses);
afterAll(stopServers);

describe("S3", () => {
  let store: StoreServer;
  beforeAll(async () => void (store = await startStore("s3")));
  describeBackend(() => store.backend("suite"));
});

describe("two instances of our server on PostgreSQL, which take the calls in turn", () => {
  let server: Front;
  beforeAll(async () => {
    const database = await (await startPostgres()).createDatabase();
    const instances = await Promise.all([serveOn(database), serveOn(database)]);
    server = await front(instances.map(({ port }) => port));
  });
  afterAll(() => server.close());
  describeBackend(() => ({ PULUMI_BACKEND_URL: server.url, PULUMI_ACCESS_TOKEN: ADMIN_TOKEN }));
});
