// Commands that encrypt a stack's state, or change who can open it.
import type { Stack } from "@purlin/automation";
import { type Handlers, type Session, stackOf, wantsJson } from "../command.js";
import { readUserFile, writeUserFile } from "../files.js";

const STORE_COPIES = "old versions that the bucket keeps, and the store's own backups";

export const STACK_KEYS = {
  async "stack encrypt"(session, flags) {
    const { automation, terminal } = session;
    const stack = await stackOf(session, flags);
    const plans = await Promise.all(
      (flags.plan ?? []).map(async (path) => [path, await readUserFile(session, path)] as const),
    );
    const { converted } = await automation.encryptStack(stack, flags);
    terminal.print(
      `The state of '${stack.name.stack}' is encrypted, with its history and backups (objects written: ${converted}). Pulumi cannot read it until you run \`purlin stack decrypt\`.`,
    );
    for (const [path, text] of plans) await writeUserFile(session, path, await automation.encryptPlan(stack, text));
    terminal.print(
      `Beyond reach, and still in plaintext: ${STORE_COPIES}, exports, and plans that --plan did not name.`,
    );
  },

  async "stack decrypt"(session, flags) {
    const stack = await stackOf(session, flags);
    const { converted } = await session.automation.decryptStack(stack, flags);
    session.terminal.print(
      `The state of '${stack.name.stack}' is in plaintext, with its history and backups (objects written: ${converted}). Its secrets stay encrypted.`,
    );
  },

  async "stack change-secrets-provider"(session, flags, [provider = ""]) {
    const { terminal, automation } = session;
    const newPassphrase = (): Promise<string> =>
      terminal.interactive ? terminal.askPassphrase("new") : terminal.readPassphrase();
    const stack = await stackOf(session, flags);
    const count = await automation.changeSecretsProvider(stack, provider, newPassphrase, flags);
    terminal.print(`The state, and the secrets in the config file (${count}), are now under ${provider}.`);
    printReach(session, stack, flags);
  },

  async "stack recipient ls"(session, flags) {
    printRecipients(session, await session.automation.listRecipients(await stackOf(session, flags)), flags);
  },

  async "stack recipient add"(session, flags, recipients) {
    await session.automation.addRecipients(await stackOf(session, flags), recipients, flags);
    session.terminal.print(`${recipients.join(", ")} can open the stack. Commit its config file.`);
  },

  async "stack recipient rm"(session, flags, recipients) {
    const stack = await stackOf(session, flags);
    await session.automation.removeRecipients(stack, recipients, flags);
    session.terminal.print("The stack is under a new key for the remaining recipients. Commit its config file.");
    printReach(session, stack, flags);
  },

  async "stack recovery-key get"(session, flags) {
    const url = await session.automation.getRecoveryKey(await stackOf(session, flags));
    if (url !== undefined) session.terminal.print(url);
  },

  async "stack recovery-key set"(session, flags, [url = ""]) {
    const stack = await stackOf(session, flags);
    const before = await session.automation.getRecoveryKey(stack);
    await session.automation.setRecoveryKey(stack, url, flags);
    session.terminal.print(`${url} opens the stack whenever its own key fails. Commit its config file.`);
    if (before !== undefined && before !== url) printReach(session, stack, flags);
  },

  async "stack recovery-key rm"(session, flags) {
    const stack = await stackOf(session, flags);
    await session.automation.removeRecoveryKey(stack, flags);
    session.terminal.print("The stack is under a new key, with no recovery key. Commit its config file.");
    printReach(session, stack, flags);
  },

  async "env recipient ls"(session, flags, [name = ""]) {
    printRecipients(session, await session.automation.listEnvironmentRecipients(session.workspace, name), flags);
  },

  async "env recipient add"({ automation, workspace, terminal }, _, [name = "", ...recipients]) {
    await automation.addEnvironmentRecipients(workspace, name, recipients);
    terminal.print(`${recipients.join(", ")} can open ${name}.`);
  },

  async "env recipient rm"({ automation, workspace, terminal }, _, [name = "", ...recipients]) {
    await automation.removeEnvironmentRecipients(workspace, name, recipients);
    terminal.print(`${name} is under a new key for the remaining recipients.`);
    terminal.print("The old key still opens the file in git's history, so change the secrets themselves too.");
  },
} satisfies Partial<Handlers>;

function printRecipients({ terminal }: Session, recipients: string[], flags: Parameters<typeof wantsJson>[0]): void {
  if (wantsJson(flags)) terminal.printJson(recipients);
  else terminal.print(recipients.join("\n"));
}

/** Says what a retired key still opens. */
function printReach({ terminal }: Session, stack: Stack, { keepHistory }: { keepHistory?: boolean | undefined }): void {
  const isConverted = stack.backend.info.encryptsState && !keepHistory;
  terminal.print(
    isConverted ? "History and backups have been encrypted again." : "History and backups stay under the old key.",
  );
  terminal.print(
    `Beyond reach, and still under the old key: the config file in git's history, ${STORE_COPIES}, exports and saved plans. If that key has leaked, change the secrets themselves too.`,
  );
}
