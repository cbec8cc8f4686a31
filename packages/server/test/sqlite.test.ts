import { describeAccess } from "./support/access-suite.js";
import { describeConsole } from "./support/console-suite.js";
import { describeEnvironments } from "./support/environments-suite.js";
import { newSqlite } from "./support/harness.js";
import { describeIdentity } from "./support/identity-suite.js";
import { describeInput } from "./support/input-suite.js";
import { describeUploads } from "./support/large-suite.js";
import { describePrivileges } from "./support/privilege-suite.js";
import { describeUpkeep } from "./support/upkeep-suite.js";

describe("access", () => describeAccess(newSqlite));
describe("identity", () => describeIdentity(newSqlite));
describe("privileges", () => describePrivileges(newSqlite));
describe("the console", () => describeConsole(newSqlite));
describe("bad input", () => describeInput(newSqlite));
describe("upkeep", () => describeUpkeep(newSqlite));
describe("uploads", () => describeUploads(newSqlite));
describe("environments", () => describeEnvironments(newSqlite));
