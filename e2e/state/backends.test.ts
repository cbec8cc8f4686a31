import { asAnotherServer, type Front, front } from "../server/support/front.js";
import { ADMIN_TOKEN, type Instance, newFolder, serve, stopProcesses } from "../server/support/processes.js";
import { describeBackend } from "./backend-suite.js";

afterAll(stopProcesses);

describe("files", () => {
  const url = `file://${newFolder()}`;
  describeBackend(() => ({ PULUMI_BACKEND_URL: url }));
});

describe("our server", () => {
  let server: Instance;
  beforeAll(async () => void (server = await serve()));
  describeBackend(() => ({ PULUMI_BACKEND_URL: server.url, PULUMI_ACCESS_TOKEN: ADMIN_TOKEN }));
});

describe("a server with only Pulumi's routes", () => {
  let server: Front;
  beforeAll(async () => void (server = await front([(await serve()).port], { rewrite: asAnotherServer })));
  afterAll(() => server.close());
  describeBackend(() => ({ PULUMI_BACKEND_URL: server.url, PULUMI_ACCESS_TOKEN: ADMIN_TOKEN }), true);

  test("it got checkpoints, and no journal", () => {
    const written = server.calls.filter((call) => /^PATCH .*\/update\//.test(call));
    expect([...new Set(written.map((call) => call.split("/").at(-1)))]).toEqual(["checkpoint"]);
  });
});
