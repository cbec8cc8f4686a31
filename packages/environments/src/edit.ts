// Changes to a document's text. Its comments and layout stay.
import { type ExactJson, isPurlinError, type PropertyPath, PurlinError, unicodeEscape } from "@purlin/model";
import { editYaml, YamlFile } from "@purlin/workspace/yaml";
import { parseDocument } from "./syntax/document.js";
import { DAMAGED, seal, unseal } from "./syntax/envelope.js";
import type { SecretExpression } from "./syntax/expression.js";
import type { Source } from "./syntax/source.js";
import { assertNoErrors } from "./values/diagnostics.js";

/** Returns the text with `value` at a path from the top of the document. Without a value, removes what is there. */
export function editDefinition({ name, file, text }: Source, path: PropertyPath, value: ExactJson | undefined): string {
  const yaml = new YamlFile(file ?? name, text);
  // Readers look for the imports above the values.
  const isFirstImport = path[0] === "imports" && value !== undefined && yaml.exact.imports === undefined;
  const prepared = isFirstImport ? new YamlFile(file ?? name, text.replace(/^values:/m, "imports: []\n$&")) : yaml;
  return editYaml(prepared, path, value).text;
}

/** Reads a value that is written in YAML, as on a command line. */
export function parseValue(text: string): ExactJson {
  try {
    return text.trim() === ""
      ? text
      : (new YamlFile("value", `value:\n${text.replace(/^/gm, "  ")}`).exact.value ?? null);
  } catch (error) {
    if (!isPurlinError(error)) throw error;
    throw new PurlinError("USAGE", "the value is not valid YAML", { hint: "Pass --string to take it as it is." });
  }
}

/** Encrypts each secret that is in plain. */
export function encryptDefinition(
  source: Source,
  encrypt: (plaintext: string) => Promise<Uint8Array>,
): Promise<string> {
  return replaceSecrets(source, async ({ isEncrypted, text }) =>
    isEncrypted ? undefined : `{ ciphertext: ${seal(await encrypt(text))} }`,
  );
}

export function decryptDefinition(source: Source, decrypt: (ciphertext: Buffer) => Promise<string>): Promise<string> {
  return replaceSecrets(source, async ({ isEncrypted, text, range }) => {
    if (!isEncrypted) return undefined;
    const ciphertext = unseal(text);
    if (!ciphertext) return void assertNoErrors([{ range, summary: DAMAGED, detail: "Set the secret again." }]);
    // YAML does not allow these characters as they are, and JSON does not escape them.
    return JSON.stringify(await decrypt(ciphertext)).replace(
      /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
      unicodeEscape,
    );
  });
}

/** Puts what `replace` gives in place of each secret. It refuses a document with errors, which could hide one. */
export async function replaceSecrets(
  source: Source,
  replace: (secret: SecretExpression) => Promise<string | undefined>,
): Promise<string> {
  const { secrets, diagnostics } = parseDocument(source);
  assertNoErrors(diagnostics);
  const { text } = source;
  let result = "";
  let done = 0;
  for (const secret of secrets) {
    const replacement = await replace(secret);
    if (replacement === undefined) continue;
    const [from, to] = secret.span;
    result += text.slice(done, from) + replacement;
    // A block scalar includes its last line break.
    done = text[to - 1] === "\n" ? to - 1 : to;
  }
  return result + text.slice(done);
}
