import type { ImportSpec, Stack } from "@purlin/automation";
import { PurlinError } from "@purlin/model";
import { type Handlers, type Session, stackOf, wantsJson } from "../command.js";
import { printableOutput } from "../display/values.js";
import { assertReplaceable, readUserFile, writeUserFile } from "../files.js";
import { parseImportFile } from "../import-file.js";
import { usageError } from "../syntax/usage-error.js";
import { withDisplay } from "./engine-run.js";
import { withTools } from "./tools.js";

type Flags = Parameters<Handlers["import"]>[1];

const BY_HAND =
  "Now declare these in the program, or the next `up` will want to delete them. `purlin state get NAME` shows their inputs.";

export const IMPORT = {
  async import(session, flags, args) {
    const { from, file, protect = true } = flags;
    if (asksForCode(flags) && (flags.previewOnly || flags.generateCode === false || flags.runProgram))
      throw usageError(
        "code is written only for an import that is carried out, and not with --generate-code=false or --run-program",
      );
    if (flags.generateCode && wantsJson(flags) && flags.out === undefined)
      throw usageError("with JSON output, --generate-code needs --out");
    if (from === undefined && (file === undefined ? args.length !== 3 || !args[2] : args.length > 0))
      throw usageError("give either a type, a name and an ID, or --file, or --from");
    // An existing file may be the program, or an earlier import's code, without which `up` would delete those
    // resources.
    if (flags.out !== undefined) await assertReplaceable(session, flags.out);
    const stack = await stackOf(session, flags);
    const imports = (await specsOf(session, stack, flags, args)).map((spec) => ({ ...spec, protect }));
    // A program that was converted from Terraform declares them already.
    const hasProgram = /^(terraform|tf)$/i.test(from ?? "") && Boolean(session.workspace.project?.runtime);
    const runProgram = flags.runProgram ?? (hasProgram && !asksForCode(flags));
    await withDisplay(session, flags, stack, "import", (run) =>
      session.automation.importResources(stack, imports, { ...flags, ...run, runProgram }),
    );
    if (flags.previewOnly || runProgram || (wantsJson(flags) && !asksForCode(flags))) return;
    await printCode(session, stack, imports, flags);
  },
} satisfies Partial<Handlers>;

function asksForCode({ generateCode, out }: Flags): boolean {
  return generateCode === true || out !== undefined;
}

async function specsOf(session: Session, stack: Stack, flags: Flags, args: readonly string[]): Promise<ImportSpec[]> {
  const { from, file } = flags;
  if (from !== undefined) {
    const { convertState } = await import("@purlin/package-tools");
    return withTools(session, (tools) => convertState(stack.workspace, stack.name, from, args, tools));
  }
  if (file !== undefined) return parseImportFile(await readUserFile(session, file), file, stack.name);
  const [type = "", name = "", id] = args;
  const properties = flags.properties?.flatMap((names) => names.split(","));
  return [{ type, name, id, parent: withoutName(flags.parent), provider: withoutName(flags.provider), properties }];
}

async function printCode(session: Session, stack: Stack, imports: readonly ImportSpec[], flags: Flags): Promise<void> {
  const { terminal, automation } = session;
  // The import has succeeded, so code that nobody asked for cannot fail it.
  function giveUp(error: unknown): undefined {
    if (!(error instanceof PurlinError) || error.code === "CANCELLED") throw error;
    if (asksForCode(flags))
      throw new PurlinError(error.code, `the import has succeeded, but ${error.message}`, { hint: BY_HAND });
    return void terminal.note(printableOutput(`No code was written: ${error.message}`));
  }
  const written =
    flags.generateCode === false
      ? undefined
      : await withTools(session, (tools) => automation.codeForImports(stack, imports, tools)).catch(giveUp);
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
  if (flags.out === undefined) terminal.printValue(`\n${written.code.trimEnd()}`);
}

/** Pulumi takes `name=urn`, where the name is for the code that it prints. */
function withoutName(reference: string | undefined): string | undefined {
  return reference?.replace(/^[^=:]*=(?=urn:)/, "");
}
