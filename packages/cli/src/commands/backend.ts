import type { About } from "@purlin/automation";
import { withoutCredentials } from "@purlin/plugin-host";
import type { FlagsOf } from "@purlin/spec";
import { type Handlers, type Session, stackOf, wantsJson } from "../command.js";
import { printable, table } from "../display/values.js";
import { usageError } from "../syntax/usage-error.js";

export const BACKEND = {
  async login(session, flags, [url]) {
    const { automation, workspace, terminal } = session;
    const chosen = urlFrom(session, flags, url) ?? (flags.interactive ? await chooseLogin(session) : undefined);
    async function askToken(server: string): Promise<string> {
      const question = "Press Enter to log in through the browser, or paste your access token:";
      const typed = flags.browser ? "" : await terminal.ask(question, { hidden: true });
      return typed.trim() || (await import("../browser-login.js")).tokenFromBrowser(session, server);
    }
    const asking = flags.browser || terminal.interactive ? { askToken, asksAnew: flags.browser } : {};
    terminal.print(`Logged in to ${await automation.logIn(workspace, chosen, { ...flags, ...asking })}`);
  },

  async logout(session, flags, [url]) {
    await session.automation.logOut(session.workspace, { url: urlFrom(session, flags, url), all: flags.all });
    session.terminal.print("Logged out");
  },

  async whoami({ automation, workspace, terminal }, flags) {
    const identity = await automation.whoAmI(workspace);
    if (wantsJson(flags)) return terminal.printJson(identity);
    const { user, organizations, url } = identity;
    const memberships = organizations ? `Organizations: ${organizations.join(", ")}\n` : "";
    terminal.print(printable(flags.details ? `User: ${user}\n${memberships}Backend URL: ${url}` : user));
  },

  async about({ automation, workspace, terminal, self }, flags) {
    const facts = await automation.about(workspace, flags);
    if (wantsJson(flags)) return terminal.printJson(facts);
    terminal.print(describeAbout(facts, self.version));
    for (const error of facts.errors) terminal.warn(error);
  },

  async doctor({ automation, workspace, terminal }, flags) {
    const findings = await automation.doctor(workspace, flags);
    if (flags.json) terminal.printJson(findings);
    for (const { subject, ok, detail, hint, code } of flags.json ? [] : findings) {
      const text = [detail, ...(hint ? [`${hint} [${code}]`] : [])].join("\n").replaceAll("\n", `\n${" ".repeat(15)}`);
      terminal.print(
        `${ok ? terminal.paint("green", "ok  ") : terminal.paint("alarm", "FAIL")}  ${subject.padEnd(8)} ${printable(text)}`,
      );
    }
    return findings.every(({ ok }) => ok) ? 0 : 1;
  },

  async "project ls"({ automation, workspace, terminal }, flags) {
    const projects = await automation.listProjects(workspace, flags);
    if (wantsJson(flags)) terminal.printJson(projects);
    else
      terminal.print(
        table([["NAME", "STACKS"], ...projects.map(({ name, stackCount }) => [name, String(stackCount)])]),
      );
  },

  async cancel(session, flags, [name]) {
    const { terminal } = session;
    const stack = await stackOf(session, { stack: name ?? flags.stack });
    const holders = await session.automation.cancel(stack, async (found) => {
      terminal.print(
        printable(`The stack '${stack.name.stack}' is locked:${found.map((holder) => `\n  ${holder}`).join("")}`),
      );
      if (terminal.needsConfirmation(flags.yes)) await terminal.confirm("Take the lock away?");
    });
    terminal.print(
      holders.length > 0
        ? "The lock is gone. A Purlin that held it can write nothing more. A Pulumi on self-managed state has to be stopped by hand."
        : "The stack is not locked.",
    );
  },
} satisfies Partial<Handlers>;

function urlFrom(
  { automation }: Session,
  { local, cloudUrl, all, interactive }: FlagsOf<"login"> & FlagsOf<"logout">,
  argument: string | undefined,
): string | undefined {
  if (argument !== undefined && (local || cloudUrl || all || interactive))
    throw usageError("give a URL or a flag, and not both");
  return local ? automation.LOCAL_BACKEND : (argument ?? cloudUrl);
}

async function chooseLogin({ terminal, workspace, automation }: Session): Promise<string> {
  const urls = [...new Set([...(await workspace.home.logins()), automation.LOCAL_BACKEND])];
  const shown = urls.map(withoutCredentials);
  return urls[await terminal.choose("The backend", shown)] ?? "";
}

function describeAbout(
  { cliAbout, host, backend, currentStack, plugins, runtime, dependencies }: About,
  version: string,
): string {
  const rows = (title: string, lines: readonly string[] | undefined): string[][] =>
    (lines ?? []).map((line, index) => [index === 0 ? title : "", line]);
  return table([
    ["CLI", `Purlin ${version} on Node ${cliAbout.nodeVersion}, for Pulumi ${cliAbout.version}`],
    ["Host", `${host.os} ${host.version} ${host.arch}`],
    ...rows("Backend", backend ? [`${backend.url}, as ${backend.user}`] : []),
    ...rows(
      "Stack",
      currentStack
        ? [
            `${currentStack.fullyQualifiedName}: ${currentStack.resources.length} resources, ${currentStack.pendingOps.length} pending operations`,
          ]
        : [],
    ),
    ...rows(
      "Runtime",
      Object.entries(runtime ?? {}).map(([name, value]) => `${name}: ${value}`),
    ),
    ...rows(
      "Plugins",
      plugins?.map(({ kind, name, version }) => `${kind} ${name} ${version}`),
    ),
    ...rows(
      "Dependencies",
      dependencies?.map(({ name, version }) => `${name} ${version}`),
    ),
  ]);
}
