// Each fixture is converted and compared with its golden file. PURLIN_UPDATE_GOLDEN=1 rewrites those.
import { expectGolden } from "../../codegen-core/test/support/golden.js";
import { convert, readFixture, removeFolders } from "./support.js";

afterAll(removeFolders);

test.each(["resources", "modules", "variables", "expressions"])("%s", async (name) => {
  const { files, messages } = await convert(readFixture(name));
  const project = `${files["Pulumi.yaml"]}\n`;
  const diagnostics = messages.map((message) => `${message}\n`).join("");
  expectGolden(import.meta.url, name, { ...files, "Pulumi.yaml": project, ...(diagnostics && { diagnostics }) });
});
