import { PurlinError } from "@purlin/model";
import { type Handlers, stackOf, wantsJson } from "../command.js";
import { readUserFile } from "../files.js";
import { parseImportFile } from "../import-file.js";
import { usageError } from "../syntax/usage-error.js";
import { deploy } from "./deploying.js";

export const IMPORT = {
  async import(session, flags, [type, name = "", id]) {
    const { file, protect = true } = flags;
    if (flags.generateCode)
      throw new PurlinError("COMMAND_UNSUPPORTED", "--generate-code needs code generation, which Purlin does not have");
    if (file === undefined ? !id : type !== undefined)
      throw usageError("give either a type, a name and an ID, or --file");
    const stack = await stackOf(session, flags);
    const properties = flags.properties?.flatMap((names) => names.split(","));
    const specs =
      file === undefined
        ? [
            {
              type: type ?? "",
              name,
              id,
              parent: withoutName(flags.parent),
              provider: withoutName(flags.provider),
              properties,
            },
          ]
        : parseImportFile(await readUserFile(session, file), file, stack.name);
    const imports = specs.map((spec) => ({ ...spec, protect }));
    await deploy(session, flags, {
      ...{ words: ["import", "Importing into"], stack },
      operate: (run) => session.automation.importResources(stack, imports, { ...flags, ...run }),
    });
    if (!wantsJson(flags) && !flags.previewOnly)
      session.terminal.print(
        "Now declare these in the program, or the next `up` will want to delete them. `purlin state get NAME` shows their inputs.",
      );
  },
} satisfies Partial<Handlers>;

/** Pulumi takes `name=urn`, where the name is for the code that it prints. */
function withoutName(reference: string | undefined): string | undefined {
  return reference?.replace(/^[^=:]*=(?=urn:)/, "");
}
