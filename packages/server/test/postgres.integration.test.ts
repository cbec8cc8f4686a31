import { type Postgres, startPostgres, stopProcesses } from "../../../e2e/server/support/processes.js";
import { describeAccess } from "./support/access-suite.js";
import { describeInput } from "./support/input-suite.js";
import { describeUpkeep } from "./support/upkeep-suite.js";

let postgres: Postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(stopProcesses);
const newDatabase = async () => ({ database: await postgres.createDatabase() });

describe("access", () => describeAccess(newDatabase));
describe("bad input", () => describeInput(newDatabase));
describe("upkeep", () => describeUpkeep(newDatabase));
