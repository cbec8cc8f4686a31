import { PurlinError } from "@purlin/model";
import { type Handlers, stackOf, wantsJson } from "../command.js";
import { printableOutput } from "../display/values.js";
import { readUserFile, writeUserFile } from "../files.js";
import { withTools } from "./tools.js";
import { parseImportFile } from "../import-file.js";
import { usageError } from "../syntax/usage-error.js";
import { deploy } from "./deploying.js";

const BY_HAND =
  "Now declare these in the program, or the next `up` will want to delete them. `purlin state get NAME` shows their inputs.";

export const IMPORT = {
  async import(session, flags, [type, name = "", id]) {
    const { file, protect = true } = flags;
    const isAskedFor = flags.generateCode === true || flags.out !== undefined;
    if (isAskedFor && (flags.previewOnly || flags.generateCode === false))
      throw usageError("code is written only for an import that is carried out, and not with --generate-code=false");
    if (flags.generateCode && wantsJson(flags) && flags.out === undefined)
      throw usageError("with JSON output, --generate-code needs --out");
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
    if (flags.previewOnly || (wantsJson(flags) && !isAskedFor)) return;
    const { terminal, automation } = session;
    // The import has succeeded, so code that nobody asked for cannot fail it.
    const written =
      flags.generateCode === false
        ? undefined
        : await withTools(session, (tools) => automation.codeForImports(stack, imports, tools)).catch(
            (error: unknown) => {
              if (!(error instanceof PurlinError) || error.code === "CANCELLED") throw error;
              if (isAskedFor)
                throw new PurlinError(error.code, `the import has succeeded, but ${error.message}`, { hint: BY_HAND });
              terminal.note(printableOutput(`No code was written: ${error.message}`));
              return undefined;
            },
          );
    if (!written) return terminal.print(BY_HAND);
    if (flags.out !== undefined) await writeUserFile(session, flags.out, written.code, { mayHoldSecrets: false });
    terminal.note(
      `Add ${flags.out === undefined ? "this" : `the code in ${flags.out}`} to the program, or the next \`up\` will want to delete what was imported.`,
    );
    for (const { key, urn, path } of written.secrets)
      terminal.note(
        printableOutput(
          `The input ${path} of ${urn} is a secret. Give it to the program with \`purlin config set --secret ${key}\`.`,
        ),
      );
    if (flags.out === undefined) terminal.print(`\n${written.code.trimEnd()}`);
  },
} satisfies Partial<Handlers>;

/** Pulumi takes `name=urn`, where the name is for the code that it prints. */
function withoutName(reference: string | undefined): string | undefined {
  return reference?.replace(/^[^=:]*=(?=urn:)/, "");
}
