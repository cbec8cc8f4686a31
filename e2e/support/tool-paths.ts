import { tmpdir } from "node:os";
import { join } from "node:path";

/** Outside the clone, so that clones share it, and so that PostgreSQL can reach it as another user than root. */
export const TOOLS: string = process.env.PURLIN_TEST_TOOLS ?? join(tmpdir(), "purlin-test-tools");
