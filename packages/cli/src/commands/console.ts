import { type Handlers, stackOf } from "../command.js";
import { usageError } from "../syntax/usage-error.js";

export const CONSOLE = {
  async console(session, flags) {
    const { terminal, workspace } = session;
    const { backendSource, pageName } = await import("../console-source.js");
    const stack = flags.stack === undefined ? undefined : await stackOf(session, flags);
    const backend = stack?.backend ?? (await workspace.backend());
    const path = stack ? `/${pageName(stack.name)}` : "/";
    if (/^https?:/.test(backend.info.url)) {
      if (flags.port !== undefined)
        throw usageError("--port is for a self-managed backend. A server has its own console");
      return terminal.print(
        `The server's console is at ${backend.info.url.replace(/^https:\/\/api\.pulumi\.com$/, "https://app.pulumi.com")}${path}`,
      );
    }
    const source = backendSource(session.automation, stack?.workspace ?? workspace, backend);
    // A backend that cannot be read fails here, and not in the browser.
    await source.list();
    const { serveLocally } = await import("@purlin/console");
    const server = await serveLocally(source, flags.port ?? 0, (line) => terminal.note(line));
    const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
    terminal.print(`Open ${server.url}${path}#token=${server.token}\nThe token lasts until you press Ctrl-C.`);
    await stopped;
    await server.close();
  },
} satisfies Handlers<"console">;
