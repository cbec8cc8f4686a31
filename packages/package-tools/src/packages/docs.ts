import { isPurlinError } from "@purlin/model";
import { withEmitter, writeGenerated } from "@purlin/plugin-host";
import type { PackageDescription } from "@purlin/protocol/purlin/v1/codegen";
import { withPlugins } from "../session/with-plugins.js";
import type { ToolWorkspace } from "../workspace.js";
import { updateGeneratedFolder } from "./generated-folder.js";
import { assertValid, type PackageOptions } from "./inspect.js";
import { SDK_LANGUAGES } from "./sdk.js";
import { resolvePackage, sourceFrom } from "../session/source.js";

/** Generates a package's reference, and returns its folder. Files that it did not generate stay. */
export function generateDocs(
  workspace: ToolWorkspace,
  source: string,
  options: PackageOptions<"package gen-docs"> = {},
): Promise<string> {
  return withPlugins(workspace, options, async (plugins) => {
    const target = workspace.resolve(options.out ?? "reference");
    const { document, spec } = await resolvePackage(plugins, await sourceFrom(source, options, workspace.project));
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
    await updateGeneratedFolder(target, (directory) =>
      withEmitter("docs", workspace.context, (emitter) =>
        writeGenerated(directory, emitter.generatePackage({ ...request, descriptions }, options)),
      ),
    );
    return target;
  });
}
