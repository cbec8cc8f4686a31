import { relative } from "node:path";
import type { Handlers } from "../command.js";
import { withTools } from "./tools.js";

export const CONVERT = {
  async convert(session, flags, args) {
    const folder = await withTools(session, (tools) =>
      session.automation.convert(session.workspace, { ...flags, ...tools, args }),
    );
    const next = flags.generateOnly ? " Run `purlin install` there before `purlin up`." : "";
    session.terminal.note(`Wrote ${relative(session.cwd, folder)}.${next}`);
  },
} satisfies Partial<Handlers>;
