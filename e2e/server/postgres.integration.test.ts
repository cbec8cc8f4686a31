import { type Postgres, startPostgres, stopProcesses } from "./support/processes.js";
import { describeAccess } from "../../packages/server/test/support/access-suite.js";
import { describeConsole } from "../../packages/server/test/support/console-suite.js";
import { describeEnvironments } from "../../packages/server/test/support/environments-suite.js";
import { describeIdentity } from "../../packages/server/test/support/identity-suite.js";
import { describeInput } from "../../packages/server/test/support/input-suite.js";
import { describeLargeRows, describeUploads } from "../../packages/server/test/support/large-suite.js";
import { describeRuns } from "../../packages/server/test/support/runs-suite.js";
import { describePrivileges } from "../../packages/server/test/support/privilege-suite.js";
import { describeUpkeep } from "../../packages/server/test/support/upkeep-suite.js";

let postgres: Postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(stopProcesses);
const newDatabase = async () => ({ database: await postgres.createDatabase() });

describe("access", () => describeAccess(newDatabase));
describe("environments", () => describeEnvironments(newDatabase));
describe("identity", () => describeIdentity(newDatabase));
describe("privileges", () => describePrivileges(newDatabase));
describe("the console", () => describeConsole(newDatabase));
describe("bad input", () => describeInput(newDatabase));
describe("upkeep", () => describeUpkeep(newDatabase));
describe("managed runs", () => describeRuns(newDatabase));
describe("uploads", () => describeUploads(newDatabase));
describe("large rows", () => describeLargeRows(newDatabase));
