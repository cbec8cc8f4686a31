import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isPurlinError, PurlinError, type StoredDeployment, verifyIntegrity, versionOf } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import type { Session } from "./command.js";
import { formatStateFile } from "./state-file.js";

/** Returns a function that opens a file in the user's editor, and waits for it to close. */
export function editorOf(env: Environment, chosen?: string): (file: string) => Promise<void> {
  const editor = chosen || env.VISUAL || env.EDITOR;
  if (!editor)
    throw new PurlinError("NO_EDITOR", "neither VISUAL nor EDITOR is set", {
      hint: "Set one, as in EDITOR='code --wait'.",
    });
  return async (file) => {
    // The variable is a shell command by convention. The path is passed beside it, and never inside it.
    const child = spawn("/bin/sh", ["-c", `${editor} "$1"`, "sh", file], { stdio: "inherit", env });
    const [code] = (await once(child, "exit")) as [number | null];
    if (code !== 0) throw new PurlinError("EDITOR_FAILED", `the editor exited with code ${code}`);
  };
}

/** Opens the state in the user's editor, with its secrets encrypted. If the edit is invalid, the file is kept. */
export async function editInEditor(
  { workspace, automation }: Session,
  deployment: StoredDeployment,
): Promise<StoredDeployment> {
  const edit = editorOf(workspace.options.env);
  const folder = await mkdtemp(join(tmpdir(), "purlin-state-"));
  const file = join(folder, "state.json");
  await writeFile(file, formatStateFile({ ...versionOf(deployment), deployment }));
  try {
    await edit(file);
    const edited = automation.parseExport(await readFile(file), file);
    verifyIntegrity(edited);
    await rm(folder, { recursive: true });
    return edited;
  } catch (error) {
    if (!isPurlinError(error)) throw error;
    throw new PurlinError(error.code, error.message, {
      hint: `The state is unchanged. Correct ${file}, and pass it to \`purlin stack import --file\`.`,
    });
  }
}
