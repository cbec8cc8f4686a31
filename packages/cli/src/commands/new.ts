import type { Ask, Created } from "@purlin/automation";
import type { TemplateKind } from "@purlin/package-tools";
import type { Handlers, Session } from "../command.js";
import { printable, table } from "../display/values.js";
import { usageError } from "../syntax/usage-error.js";
import { withTools } from "./tools.js";

const newProject: Handlers["new"] = async (session, flags, [given]) => {
  const { automation, workspace, terminal } = session;
  if (flags.listTemplates) {
    const templates = await listTemplates();
    return terminal.print(
      table([["TEMPLATE", "DESCRIPTION"], ...templates.map(({ name, description }) => [name, description])]),
    );
  }
  const ask = terminal.needsConfirmation(flags.yes) ? askOn(session) : undefined;
  const template = given ?? (await chooseTemplate("project", ask));
  const created = await withTools(session, (tools) =>
    automation.createProject(workspace, template, { ...flags, ...tools, ask }),
  );
  report(session, `the project ${created.name}`, created, [
    ...(created.stack ? [] : ["purlin stack init dev"]),
    "purlin up",
  ]);
};

export const NEW = {
  new: newProject,
  "project new": newProject,

  async "policy new"(session, flags, [given]) {
    const { automation, workspace, terminal } = session;
    const ask = terminal.interactive ? askOn(session) : undefined;
    const template = given ?? (await chooseTemplate("policy", ask));
    const created = await withTools(session, (tools) =>
      automation.createPolicyPack(workspace, template, { ...flags, ...tools, ask }),
    );
    report(session, "a policy pack", created, [`purlin preview --policy-pack ${created.directory}, in a project`]);
  },

  async "package new"(session, flags, [given]) {
    const { automation, workspace, terminal } = session;
    const ask = terminal.needsConfirmation(flags.yes) ? askOn(session) : undefined;
    const template = given ?? (await chooseTemplate("package", ask));
    const created = await withTools(session, (tools) =>
      automation.createPackage(workspace, template, { ...flags, ...tools, ask }),
    );
    report(session, `the package ${created.name}`, created, [`purlin package add ${created.directory}, in a project`]);
  },
} satisfies Partial<Handlers>;

function askOn({ terminal }: Session): Ask {
  return async ({ text, fallback, choices, secret }) => {
    if (choices) return choices[await terminal.choose(printable(text), choices, fallback)];
    const answer = await terminal.ask(printable(`${text}${fallback && !secret ? ` (${fallback})` : ""}:`), {
      hidden: secret,
    });
    return (secret ? answer : answer.trim()) || fallback;
  };
}

async function chooseTemplate(kind: TemplateKind, ask: Ask | undefined): Promise<string> {
  const choices = (await listTemplates(kind)).map(({ name }) => name);
  const chosen = await ask?.({
    text: "The template",
    choices,
    fallback: kind === "package" ? choices[0] : "typescript",
  });
  if (chosen) return chosen;
  throw usageError(`the template is missing: ${choices.join(", ")}, a folder or a git URL`);
}

function report(
  { terminal, cwd }: Session,
  what: string,
  { directory, isInstalled, quickstart }: Created,
  last: readonly string[],
): void {
  const steps = [
    ...(directory === cwd ? [] : [`cd ${directory}`]),
    ...(isInstalled ? [] : ["purlin install"]),
    ...last,
  ];
  terminal.print(`Created ${what} in ${directory}. Next:${steps.map((step) => `\n  ${step}`).join("")}`);
  if (quickstart) terminal.print(`\n${printable(quickstart)}`);
}

async function listTemplates(kind?: TemplateKind): Promise<{ name: string; description: string }[]> {
  return (await import("@purlin/package-tools")).listTemplates(kind);
}
