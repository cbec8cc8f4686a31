import { newSqlite } from "./support/harness.js";
import { describePolicies } from "./support/policies-suite.js";

describe("on SQLite", () => describePolicies(newSqlite));
