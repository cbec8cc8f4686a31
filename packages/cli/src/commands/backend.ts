import { command, toggle } from "../command.js";
import { usageError } from "../values.js";
import { STACK, stackOf, YES } from "./flags.js";

const LOCAL_URL = "file://~";

export const login = command({
  usage: "login [url]",
  summary: "Choose where state is kept",
  flags: { local: toggle(`In your home folder: ${LOCAL_URL}`, "l") },
  examples: ["login file://./state", "login s3://team-state", "login postgres://user@db/state"],
  async run({ automation, workspace, terminal }, flags, [url]) {
    if (flags.local && url) throw usageError("give a URL or --local, and not both");
    terminal.print(
      `Logged in to ${await automation.logIn(workspace, url ?? (flags.local ? LOCAL_URL : await workspace.backendUrl()))}`,
    );
  },
});

export const logout = command({
  usage: "logout [url]",
  summary: "Forget a login: the current one, unless another is named",
  flags: { all: toggle("All of them") },
  async run({ automation, workspace, terminal }, { all }, [url]) {
    if (all && url) throw usageError("give a URL or --all, and not both");
    await automation.logOut(workspace, { url, all });
    terminal.print("Logged out");
  },
});

export const cancel = command({
  usage: "cancel [stack]",
  summary: "Take the stack's lock away from whoever has it",
  flags: { ...STACK, ...YES },
  async run(session, flags, [name]) {
    const { terminal } = session;
    const stack = await stackOf(session, { stack: name ?? flags.stack });
    const holders = await session.automation.cancel(stack, async (found) => {
      terminal.print(`The stack '${stack.name.stack}' is locked:${found.map((holder) => `\n  ${holder}`).join("")}`);
      if (terminal.needsConfirmation(flags.yes)) await terminal.confirm("Take the lock away?");
    });
    terminal.print(
      holders.length > 0
        ? "The lock is gone. A Purlin that held it can write nothing more. A Pulumi has to be stopped by hand."
        : "The stack is not locked.",
    );
  },
});
