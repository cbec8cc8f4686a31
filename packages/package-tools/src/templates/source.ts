// Where a template comes from.
import { existsSync } from "node:fs";
import { mkdtemp, readdir, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, PurlinError } from "@purlin/model";
import { withoutCredentials } from "@purlin/plugin-host";
import { readTemplateFile, type TemplateFile } from "@purlin/workspace";
import type { ToolWorkspace } from "../workspace.js";

export type TemplateKind = "project" | "policy" | "package";

export interface Template extends TemplateFile {
  readonly folder: string;
  readonly isBuiltIn: boolean;
}

const FILE_NAMES = { project: "Pulumi", policy: "PulumiPolicy", package: "PulumiPlugin" } as const;
/** For each kind: the variables for a folder, a repository and a branch of templates, and then Pulumi's repository. */
const COLLECTIONS = {
  project: [
    "PULUMI_TEMPLATE_PATH",
    "PULUMI_TEMPLATE_GIT_REPOSITORY",
    "PULUMI_TEMPLATE_BRANCH",
    "https://github.com/pulumi/templates.git",
  ],
  policy: [
    "PULUMI_POLICY_TEMPLATE_PATH",
    "PULUMI_POLICY_TEMPLATE_GIT_REPOSITORY",
    "PULUMI_POLICY_TEMPLATE_BRANCH",
    "https://github.com/pulumi/templates-policy.git",
  ],
  package: [
    "PULUMI_PACKAGE_TEMPLATE_PATH",
    "PULUMI_PACKAGE_TEMPLATE_GIT_REPOSITORY",
    "PULUMI_PACKAGE_TEMPLATE_BRANCH",
    "https://github.com/pulumi/templates-packages.git",
  ],
} as const;
const GIT_URL = /^((https?|ssh|git|file):\/\/|[\w.-]+@[\w.-]+:)/;

/**
 * Searches upwards for the package's root, because this module is at different depths in the bundle and in the source.
 */
function builtInFolder(kind: TemplateKind): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, "package.json"))) folder = dirname(folder);
  return join(folder, "templates", kind);
}

export async function listTemplates(kind: TemplateKind = "project"): Promise<{ name: string; description: string }[]> {
  return templatesIn(builtInFolder(kind), kind);
}

async function templatesIn(folder: string, kind: TemplateKind): Promise<{ name: string; description: string }[]> {
  const templates = (await readdir(folder).catch(() => [])).map(async (name) => {
    const file = await readTemplateFile(join(folder, name), FILE_NAMES[kind]);
    return file ? [{ name, description: file.description }] : [];
  });
  return (await Promise.all(templates)).flat();
}

/** Finds a template, and calls `use` with it. A checkout from git is removed afterwards. */
export async function withTemplate<T>(
  workspace: ToolWorkspace,
  kind: TemplateKind,
  name: string,
  { offline, signal }: { offline?: boolean | undefined; signal?: AbortSignal | undefined },
  use: (template: Template) => Promise<T>,
): Promise<T> {
  const { env } = workspace.options;
  const [pathVariable, repositoryVariable, branchVariable, pulumis] = COLLECTIONS[kind];
  const isName = /^[\w-]+$/.test(name);
  if (!GIT_URL.test(name)) {
    const builtIn = join(builtInFolder(kind), name);
    const own = env[pathVariable];
    const candidates = [
      ...(isName && own ? [join(own, name)] : []),
      ...(isName && !env[repositoryVariable] ? [builtIn] : []),
      workspace.resolve(name),
    ];
    const folder = candidates.find((candidate) => existsSync(candidate));
    if (folder || offline || !isName)
      return use(await readTemplate(folder ?? workspace.resolve(name), kind, name, folder === builtIn));
  }
  if (offline) throw new PurlinError("USAGE", "a template from git cannot be fetched with --offline");
  const [, url = name, revision = "HEAD", subfolder = ""] = isName
    ? [name, env[repositoryVariable] || pulumis, env[branchVariable] || undefined, name]
    : (/^(.+?)\/(?:-\/)?tree\/([^/]+)\/?(.*)$/.exec(name) ?? /^(.+?\.git)(?:@([^/]+))?(?:\/(.*))?$/.exec(name) ?? []);
  const checkout = await realpath(await mkdtemp(join(tmpdir(), "purlin-template-")));
  try {
    const { checkOut } = await import("@purlin/plugin-host/download");
    await checkOut(url, revision, checkout, { ...workspace.context, signal }).catch(async (error: unknown) => {
      const hint = `Check the name and the network. These need none: ${namesOf(await listTemplates(kind))}.`;
      throw new PurlinError(
        "TEMPLATE_NOT_FOUND",
        `the template cannot be fetched from ${withoutCredentials(url)}: ${messageOf(error).replaceAll(url, withoutCredentials(url))}`,
        { hint },
      );
    });
    const folder = await realpath(join(checkout, subfolder)).catch(() => join(checkout, ".git"));
    if (!`${folder}/`.startsWith(`${checkout}/`))
      throw new PurlinError("TEMPLATE_INVALID", `${subfolder} leads out of the repository`);
    return await use(await readTemplate(folder, kind, withoutCredentials(name), false));
  } finally {
    await rm(checkout, { recursive: true, force: true });
  }
}

async function readTemplate(folder: string, kind: TemplateKind, name: string, isBuiltIn: boolean): Promise<Template> {
  const file = await readTemplateFile(folder, FILE_NAMES[kind]);
  if (file) return { ...file, folder, isBuiltIn };
  const inside = await templatesIn(folder, kind);
  throw new PurlinError("TEMPLATE_NOT_FOUND", `"${name}" is not a template`, {
    hint:
      inside.length > 0
        ? `Add one of its folders to that: ${namesOf(inside)}.`
        : `Name ${namesOf(await listTemplates(kind))}, or a folder or a git URL with a ${FILE_NAMES[kind]}.yaml.`,
  });
}

function namesOf(templates: readonly { name: string }[]): string {
  return templates.map(({ name }) => name).join(", ");
}
