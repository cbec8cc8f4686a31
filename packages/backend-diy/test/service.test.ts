import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describeBackend } from "../../protocol/test/support/backend-suite.js";
import { closeBackends, openBackend } from "../../protocol/test/support/open-backend.js";
import { component } from "../src/component.js";

const root = mkdtempSync(join(tmpdir(), "purlin-service-"));
afterAll(() => closeBackends().then(() => rmSync(root, { recursive: true })));

describeBackend(() => openBackend(component, { url: `file://${root}` }));
