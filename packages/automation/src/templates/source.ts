// Where a template comes from.
import { existsSync } from "node:fs";
import { mkdtemp, readdir, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { PurlinError } from "@purlin/model";
import { withoutCredentials } from "@purlin/plugin-kit";
import { readTemplateFile, type TemplateFile } from "@purlin/workspace";
import type { Workspace } from "../workspace.js";

export type TemplateKind = "project" | "policy";

export interface Template extends TemplateFile {
  readonly folder: string;
  readonly isBuiltIn: boolean;
}

const FILE_NAMES = { project: "Pulumi", policy: "PulumiPolicy" } as const;
const GIT_URL = /^((https?|ssh|git|file):\/\/|[\w.-]+@[\w.-]+:)/;

/** This module is one level deep in the bundle, and two in the source. */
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

/** A checkout is gone when `use` returns. */
export async function withTemplate<T>(
  workspace: Workspace,
  kind: TemplateKind,
  name: string,
  { offline, signal }: { offline?: boolean | undefined; signal?: AbortSignal | undefined },
  use: (template: Template) => Promise<T>,
): Promise<T> {
  const { env } = workspace.options;
  const own = env[kind === "project" ? "PULUMI_TEMPLATE_PATH" : "PULUMI_POLICY_TEMPLATE_PATH"];
  if (!GIT_URL.test(name)) {
    const builtIn = join(builtInFolder(kind), name);
    const candidates = /^[\w-]+$/.test(name) ? [...(own ? [join(own, name)] : []), builtIn] : [];
    const folder = candidates.find((candidate) => existsSync(candidate)) ?? workspace.resolve(name);
    return use(await readTemplate(folder, kind, name, folder === builtIn));
  }
  if (offline) throw new PurlinError("USAGE", "a template from git cannot be fetched with --offline");
  const [, url = name, revision = "HEAD", subfolder = ""] =
    /^(.+?)\/(?:-\/)?tree\/([^/]+)\/?(.*)$/.exec(name) ?? /^(.+?\.git)(?:@([^/]+))?(?:\/(.*))?$/.exec(name) ?? [];
  const checkout = await realpath(await mkdtemp(join(tmpdir(), "purlin-template-")));
  try {
    await (
      await import("@purlin/plugin-kit/download")
    ).checkOut(url, revision, checkout, { ...workspace.context, signal });
    const folder = await realpath(join(checkout, subfolder)).catch(() => "");
    if (!`${folder}/`.startsWith(`${checkout}/`))
      throw new PurlinError("TEMPLATE_NOT_FOUND", `${withoutCredentials(url)} has no folder ${subfolder}`);
    return await use(await readTemplate(folder, kind, withoutCredentials(name), false));
  } finally {
    await rm(checkout, { recursive: true, force: true });
  }
}

async function readTemplate(folder: string, kind: TemplateKind, name: string, isBuiltIn: boolean): Promise<Template> {
  const file = await readTemplateFile(folder, FILE_NAMES[kind]);
  if (file) return { ...file, folder, isBuiltIn };
  const names = (templates: readonly { name: string }[]): string =>
    templates.map((template) => template.name).join(", ");
  const inside = await templatesIn(folder, kind);
  throw new PurlinError("TEMPLATE_NOT_FOUND", `"${name}" is not a template`, {
    hint:
      inside.length > 0
        ? `Add one of its folders to that: ${names(inside)}.`
        : `Name ${names(await listTemplates(kind))}, or a folder or a git URL with a ${FILE_NAMES[kind]}.yaml.`,
  });
}
