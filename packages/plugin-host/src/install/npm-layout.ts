import { existsSync } from "node:fs";
import { chmod, readFile, symlink } from "node:fs/promises";
import { join, normalize } from "node:path";
import { getOwn, isJsonObject, type Json } from "@purlin/model";
import { runTool } from "@purlin/plugin-kit";
import { executableName, type PluginRequest } from "../request.js";
import type { SourceContext } from "./source.js";

/** Makes the `bin` of an npm package the plugin's executable, and installs what that needs. */
export async function adoptNpmPackage(
  folder: string,
  request: PluginRequest,
  { env, signal }: SourceContext,
): Promise<void> {
  const { bin, dependencies, optionalDependencies } = JSON.parse(
    await readFile(join(folder, "package.json"), "utf8"),
  ) as Record<string, Json>;
  const name = executableName(request);
  const script = isJsonObject(bin) ? getOwn(bin, name) : bin;
  if (typeof script !== "string") return;
  if (/^(\/|\.\.)/.test(normalize(script))) throw new Error("its `bin` leads out of the plugin's folder");
  await chmod(join(folder, script), 0o755);
  if (!existsSync(join(folder, name))) await symlink(normalize(script), join(folder, name));
  if (dependencies || optionalDependencies)
    await runTool({
      label: "npm install",
      command: "npm",
      args: ["install", "--omit=dev", "--prefix", folder],
      cwd: folder,
      env,
      signal,
    });
}
