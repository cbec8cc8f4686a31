import { relative } from "node:path";
import type { PackageInfo } from "@purlin/automation";
import type { Handlers } from "../command.js";
import { printable } from "../display/values.js";
import { writeUserFile } from "../files.js";
import { usageError } from "../syntax/usage-error.js";
import { withTools } from "./tools.js";

export const PACKAGES = {
  async "package add"(session, flags, [source = "", ...parameters]) {
    const { name, version, directory, importInstructions } = await withTools(session, (tools) =>
      session.automation.addPackage(session.workspace, source, { ...flags, ...tools, parameters }),
    );
    const added = `Added ${name}${version ? ` ${version}` : ""}. Its SDK is in ${relative(session.cwd, directory)}.`;
    session.terminal.print(printable([added, importInstructions.trimEnd()].filter(Boolean).join("\n\n")));
  },

  async "package gen-sdk"(session, flags, [source = "", ...parameters]) {
    const folders = await withTools(session, (tools) =>
      session.automation.generateSdk(session.workspace, source, { ...flags, ...tools, parameters }),
    );
    for (const folder of folders) session.terminal.note(`Wrote ${relative(session.cwd, folder)}.`);
  },

  async "package gen-docs"(session, flags, [source = "", ...parameters]) {
    const folder = await withTools(session, (tools) =>
      session.automation.generateDocs(session.workspace, source, { ...flags, ...tools, parameters }),
    );
    session.terminal.note(`Open ${relative(session.cwd, `${folder}/index.html`)}.`);
  },

  async "package get-schema"(session, flags, [source = "", ...parameters]) {
    session.terminal.printJson(
      await withTools(session, (tools) =>
        session.automation.getSchema(session.workspace, source, { ...flags, ...tools, parameters }),
      ),
    );
  },

  async "package get-mapping"(session, flags, [key = "", source = "", provider, ...parameters]) {
    const data = await withTools(session, (tools) =>
      session.automation.getMapping(session.workspace, key, source, { ...flags, ...tools, provider, parameters }),
    );
    if (flags.out === undefined) session.terminal.printJsonFile(data);
    else await writeUserFile(session, flags.out, Buffer.from(data), { mayHoldSecrets: false });
  },

  async "package info"(session, flags, [source = "", ...parameters]) {
    const info = await withTools(session, (tools) =>
      session.automation.describePackage(session.workspace, source, { ...flags, ...tools, parameters }),
    );
    session.terminal.print(printable(drawInfo(info)));
  },

  async "package pack-sdk"(session, _, [language = "", path = ""]) {
    session.terminal.print(
      await withTools(session, (tools) => session.automation.packSdk(session.workspace, language, path, tools)),
    );
  },

  async "schema check"(session, flags, [source = "", ...parameters]) {
    if (source === "-" && (parameters.length > 0 || flags.server))
      throw usageError("a schema takes no parameters or --server");
    const text = source === "-" ? await session.terminal.readInput("the schema", { raw: true }) : undefined;
    await withTools(session, (tools) =>
      session.automation.checkSchema(session.workspace, source, { ...flags, ...tools, parameters, text }),
    );
    session.terminal.note("The schema is valid.");
  },
} satisfies Partial<Handlers>;

function drawInfo({ title, description, sections }: PackageInfo): string {
  const drawn = sections
    .filter(({ entries }) => entries.length > 0)
    .map(({ heading, entries }) =>
      [
        `${heading}:`,
        ...entries.map(
          (entry) =>
            `  ${entry.name}${entry.detail && ` (${entry.detail})`}${entry.description && `: ${entry.description}`}`,
        ),
      ].join("\n"),
    );
  return [title, description, ...drawn].filter(Boolean).join("\n\n");
}
