import { readdir } from "node:fs/promises";
import { isPurlinError, PurlinError } from "@purlin/model";
import { withEmitter, writeGenerated } from "@purlin/plugin-host";
import type { PackageDescription } from "@purlin/protocol/purlin/v1/codegen";
import { withPlugins } from "../plugins/host.js";
import type { ToolWorkspace } from "../workspace.js";
import { assertValid, type PackageOptions } from "./inspect.js";
import { replaceFolder, SDK_LANGUAGES } from "./sdk.js";
import { resolvePackage, sourceFrom } from "./source.js";

/** Every reference has this file, so a folder without it is somebody's own. */
const MARKER = "search-index.js";

/** Gives the folder. It takes the place of an earlier reference, and of nothing else. */
export function generateDocs(
  workspace: ToolWorkspace,
  source: string,
  options: PackageOptions<"package gen-docs"> = {},
): Promise<string> {
  return withPlugins(workspace, options, async (plugins) => {
    const target = workspace.resolve(options.out ?? "reference");
    const entries = await readdir(target).catch((): string[] => []);
    if (entries.length > 0 && !entries.includes(MARKER))
      throw new PurlinError("DIRECTORY_NOT_EMPTY", `${target} is not empty`, { hint: "Name another with --out." });
    const { document, spec } = await resolvePackage(plugins, sourceFrom(source, options));
    await assertValid(plugins, document);
    const request = { schema: JSON.stringify(spec), loaderAddress: plugins.call.engineAddress };
    const descriptions: Record<string, PackageDescription> = {};
    for (const language of SDK_LANGUAGES) {
      try {
        descriptions[language] = await withEmitter(language, workspace.context, (emitter) =>
          emitter.describePackage(request, options),
        );
      } catch (error) {
        if (!isPurlinError(error, "COMPONENT_NOT_INSTALLED")) throw error;
        workspace.notify(`the reference has no signatures for ${language}, since ${error.message}`);
      }
    }
    await replaceFolder(target, (directory) =>
      withEmitter("docs", workspace.context, (emitter) =>
        writeGenerated(directory, emitter.generatePackage({ ...request, descriptions }, options)),
      ),
    );
    return target;
  });
}
