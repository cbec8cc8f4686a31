// Publishes each version that the registry lacks, after all that it depends on. `changeset publish` keeps no order, so
// a failure there could leave a package that cannot be installed. Arguments go to npm.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { publishedWorkspaces, type Workspace } from "./workspaces.js";

const workspaces = new Map(publishedWorkspaces().map((workspace) => [workspace.manifest.name, workspace]));
const limit = pLimit(4);
const started = new Map<string, Promise<void>>();

function npm(...args: string[]): Promise<{ stdout: string }> {
  return limit(() => promisify(execFile)("npm", [...args, ...process.argv.slice(2)]));
}

async function isPublished({ manifest: { name, version } }: Workspace): Promise<boolean> {
  try {
    const { stdout } = await npm("view", name, "versions", "--json", "--prefer-online");
    return [JSON.parse(stdout) as string | string[]].flat().includes(version);
  } catch (error) {
    if (String((error as { stdout?: string }).stdout).includes('"E404"')) return false;
    throw error;
  }
}

async function publish(workspace: Workspace): Promise<void> {
  const { name, version, dependencies = {} } = workspace.manifest;
  const [isThere] = await Promise.all([isPublished(workspace), ...Object.keys(dependencies).map(publishOnce)]);
  // A package is at 0.0.0 until its first changeset is applied.
  if (isThere || version === "0.0.0") return;
  await npm("publish", "--workspace", workspace.folder, "--access", "public");
  console.log(`Published ${name}@${version}`);
}

async function publishOnce(name: string): Promise<void> {
  const workspace = workspaces.get(name);
  if (workspace && !started.has(name)) started.set(name, publish(workspace));
  await started.get(name);
}

await Promise.all([...workspaces.keys()].map(publishOnce));
