import { basename } from "node:path";
import { type JsonObject, messageOf, PurlinError } from "@purlin/model";
import type { Ask, Placeholders, Template, TemplateKind, ToolOptions } from "@purlin/package-tools";
import { editFile, parseConfigKey, PROJECT_NAME } from "@purlin/workspace";
import type { ConfigEntry } from "./config/entries.js";
import { setAllConfig, splitAssignment } from "./config/write.js";
import type { OptionsOf } from "@purlin/spec";
import { createStack, removeStack, selectStack, stackExists } from "./stacks/life-cycle.js";
import { parseStackName } from "./stack.js";
import { Workspace } from "./workspace.js";

export interface NewPolicyPackOptions extends OptionsOf<"policy new">, ToolOptions {
  /** Without this, each question gets its default. */
  readonly ask?: Ask | undefined;
}

export type NewProjectOptions = OptionsOf<"new"> & NewPolicyPackOptions;

export type NewPackageOptions = OptionsOf<"package new"> & NewPolicyPackOptions;

export interface Created {
  readonly directory: string;
  readonly name: string;
  readonly stack?: string | undefined;
  readonly isInstalled: boolean;
  /** The template's own instructions for the user. */
  readonly quickstart: string | undefined;
}

const PACKAGE_NAME = /^(?!pulumi(-|$))[a-z][a-z\d_-]{0,99}$/;

const takeDefault: Ask = ({ fallback }) => Promise.resolve(fallback);

/** Writes a project, creates and selects its first stack, and installs what it needs. */
export function createProject(
  workspace: Workspace,
  template: string,
  options: NewProjectOptions = {},
): Promise<Created> {
  const { ask = takeDefault } = options;
  const given = (options.config ?? []).map(splitAssignment);
  return create(workspace, "project", template, options, async (found, directory) => {
    const name = options.name ?? (await ask({ text: "The project's name", fallback: nameFor(directory) })) ?? "";
    if (!PROJECT_NAME.test(name) || /^(\.+|pulumi)$/.test(name))
      throw new PurlinError("USAGE", `"${name}" cannot be the name of a project`, {
        hint: "Use letters, digits, dashes, underscores and dots.",
      });
    const description = await askDescription(found, options);
    if (options.generateOnly) return { name, description };

    const stackName = options.stack ?? (await ask({ text: "Its first stack", fallback: "dev" })) ?? "";
    await assertFree(workspace, name, stackName);
    const answers = await answerQuestions(found, name, given, options);
    const withStack = async (inside: Workspace, rest: () => Promise<void>): Promise<void> => {
      const stack = await createStack(inside, stackName, options);
      try {
        await setAllConfig(stack, answers, { path: options.configPath });
        await rest();
        await selectStack(inside, stack);
      } catch (error) {
        await removeStack(stack, { preserveConfig: true }).catch((cause: unknown) =>
          workspace.notify(`the empty stack ${name}/${stackName} is left in the backend: ${messageOf(cause)}`),
        );
        throw error;
      }
    };
    return { name, description, stack: stackName, withStack };
  });
}

export function createPolicyPack(
  workspace: Workspace,
  template: string,
  options: NewPolicyPackOptions = {},
): Promise<Created> {
  return create(workspace, "policy", template, options, ({ description }, directory) =>
    Promise.resolve({ name: nameFor(directory), description }),
  );
}

/** Writes a package of components, or a provider that runs from its source. */
export function createPackage(
  workspace: Workspace,
  template: string,
  options: NewPackageOptions = {},
): Promise<Created> {
  const { ask = takeDefault } = options;
  return create(workspace, "package", template, options, async (found, directory) => {
    const own = nameFor(directory).toLowerCase().replaceAll(".", "-");
    const fallback = PACKAGE_NAME.test(own) ? own : "components";
    const name = options.name ?? (await ask({ text: "The package's name", fallback })) ?? "";
    if (!PACKAGE_NAME.test(name))
      throw new PurlinError("USAGE", `"${name}" cannot be the name of a package`, {
        hint: "Use up to 100 lower-case letters, digits, dashes and underscores. Start with a letter, and not with the word pulumi.",
      });
    return { name, description: await askDescription(found, options) };
  });
}

async function askDescription(
  template: Template,
  { description: given, ask = takeDefault }: Pick<NewProjectOptions, "description" | "ask">,
): Promise<string> {
  const description = given ?? (await ask({ text: "Its description", fallback: template.description })) ?? "";
  if (/\p{Cc}/u.test(description)) throw new PurlinError("USAGE", "the description has to be one line of text");
  return description;
}

interface Decisions extends Placeholders {
  readonly stack?: string;
  /** Creates the stack and runs the rest of the set-up. It removes the stack if that fails. */
  readonly withStack?: (inside: Workspace, rest: () => Promise<void>) => Promise<void>;
}

/** Sets a template up in a folder. If any step fails, the folder is put back, so that the command can be repeated. */
async function create(
  workspace: Workspace,
  kind: TemplateKind,
  source: string,
  options: NewPolicyPackOptions,
  decide: (template: Template, directory: string) => Promise<Decisions>,
): Promise<Created> {
  const { ask = takeDefault } = options;
  const { assertEmpty, copyTemplate, FolderSnapshot, install, settleRuntime, withPlugins, withTemplate } =
    await import("@purlin/package-tools");
  const directory = workspace.resolve(options.dir ?? ".");
  const given = parseRuntimeOptions(options.runtimeOptions);
  if (!options.force) await assertEmpty(directory);
  return withTemplate(workspace, kind, source, options, async (template) => {
    const { name, description, stack, withStack } = await decide(template, directory);
    const isInstalled = !options.generateOnly && !options.offline;
    const inside = { ...workspace.options, cwd: directory, project: undefined };
    const snapshot = await FolderSnapshot.take(directory);
    try {
      const file = await copyTemplate(template, directory, { name, description }, { force: options.force, snapshot });
      await editFile(file, [
        ...(kind === "project" ? [[["name"], name] as const] : []),
        ...(kind === "package" ? [] : [[["description"], description] as const]),
        [["template"], undefined],
      ]);
      await Workspace.use(inside, (fresh) =>
        withPlugins(fresh, options, (plugins) => {
          const fetchesHost = isInstalled || (!options.offline && plugins.host.mayDownload);
          return settleRuntime(plugins, template, { file, directory, name, given, ask, fetchesHost });
        }),
      );
      await Workspace.use(inside, (fresh) => {
        const rest = (): Promise<void> => (isInstalled ? install(fresh, options) : Promise.resolve());
        return withStack ? withStack(fresh, rest) : rest();
      });
    } catch (error) {
      await snapshot.restore().then(
        () =>
          workspace.notify(
            `nothing is created in ${directory}${isInstalled ? ". With --generate-only, only the files are written" : ""}`,
          ),
        (cause: unknown) => workspace.notify(`${directory} could not be put back as it was: ${messageOf(cause)}`),
      );
      throw error;
    }
    return { directory, name, stack, isInstalled, quickstart: template.quickstart };
  });
}

function nameFor(directory: string): string {
  return (
    basename(directory)
      .replace(/[^\w.-]+/g, "-")
      .slice(0, 100) || "project"
  );
}

/** Fails if the stack exists. It may belong to another program, whose resources the new one would delete. */
async function assertFree(workspace: Workspace, project: string, stack: string): Promise<void> {
  await Workspace.use({ ...workspace.options, project: { name: project } }, async (probe) => {
    const backend = await probe.backend();
    if (!(await stackExists({ workspace: probe, backend, name: parseStackName(probe, backend, stack) }))) return;
    throw new PurlinError("STACK_EXISTS", `stack '${project}/${stack}' already exists in ${backend.info.url}`, {
      hint: "Choose another name with --name or --stack.",
    });
  });
}

async function answerQuestions(
  { config }: Template,
  project: string,
  given: readonly [string, string][],
  { ask = takeDefault, configPath }: NewProjectOptions,
): Promise<[string, ConfigEntry][]> {
  const keyOf = (text: string, isPath?: boolean): string => parseConfigKey(text, project, isPath).key;
  const isSecret = (text: string): boolean =>
    config.some(({ key, secret }) => secret && keyOf(key) === keyOf(text, configPath));
  const answers = given.map(([key, value]): [string, ConfigEntry] => [key, { value, secret: isSecret(key) }]);
  for (const { key, description, fallback, secret } of config) {
    if (given.some(([text]) => keyOf(text, configPath) === keyOf(key))) continue;
    const value = await ask({ text: description ? `${description} (${key})` : key, fallback, secret });
    if (value) answers.push([configPath ? `[${JSON.stringify(key)}]` : key, { value, secret }]);
  }
  return answers;
}

function parseRuntimeOptions(assignments: readonly string[] = []): JsonObject {
  const pairs = assignments.flatMap((list) => list.split(/,(?=\w+=)/)).map(splitAssignment);
  return Object.fromEntries(pairs.map(([key, value]) => [key, value === "true" || (value !== "false" && value)]));
}
