// A state that is longer than the longest string. It takes minutes and gigabytes, so it needs PURLIN_LONG=1.
import { statSync } from "node:fs";
import { join } from "node:path";
import { newFolder, sandboxOn, serve, stopProcesses } from "../server/support/processes.js";
import { IS_LONG } from "../support/sample.js";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";

afterEach(removeSandboxes);
afterEach(stopProcesses);

const BACKENDS = {
  files: async () => new Sandbox(),
  "our server": async () => sandboxOn((await serve(["--data", newFolder()])).url),
};

(IS_LONG ? test : test.skip).each(Object.entries(BACKENDS))(
  "on %s, nine resources with 60 MB of output each can be exported, imported and destroyed",
  async (_, open) => {
    const box = await open();
    const nine = `for (let n = 0; n < 9; n++) new Thing("t" + n, { outputBytes: 60_000_000 });`;
    await box.ok("stack init dev");
    expect(await box.up(nine)).toHaveLength(9);
    expect(await box.program(`${nine} new Thing("more");`).fails("up --yes --skip-preview")).toContain(
      "STATE_TOO_LARGE",
    );
    await box.ok("stack export --file state.json");
    expect(statSync(join(box.project, "state.json")).size).toBeGreaterThan(540_000_000);
    await box.ok("stack import --file state.json");
    await box.ok("destroy --yes");
    expect(box.objects()).toEqual([]);
    await box.ok("stack rm --yes");
  },
  3_600_000,
);
