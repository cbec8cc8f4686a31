// The top-level fields with which a stack file or an environment's file names the key of its secrets.
import type { SecretsProvider } from "@purlin/model";
import { textAt } from "./fields.js";
import { editYaml } from "./yaml-edit.js";
import type { YamlFile } from "./yaml-file.js";

export const KEY_FIELDS: readonly string[] = [
  "secretsprovider",
  "encryptedkey",
  "encryptionsalt",
  "recoveryprovider",
  "recoverykey",
];

/** The kind of key that the file names, even if it has no key of that kind yet. */
export function readKeyUrl(file: YamlFile): string | undefined {
  return textAt(file, ["secretsprovider"]);
}

export function readKey(file: YamlFile): SecretsProvider | undefined {
  const [url, encryptedkey, salt, recoveryurl, recoverykey] = KEY_FIELDS.map((field) => textAt(file, [field]));
  const recovery = recoveryurl && recoverykey ? { recoveryurl, recoverykey } : undefined;
  if (url && url !== "passphrase" && url !== "default")
    return encryptedkey ? { type: "cloud", state: { url, encryptedkey, ...recovery } } : undefined;
  return salt ? { type: "passphrase", state: { salt, ...recovery } } : undefined;
}

export function withKey(file: YamlFile, { state = {} }: SecretsProvider): YamlFile {
  const fields = Object.entries({
    encryptionsalt: state.salt,
    secretsprovider: state.url,
    encryptedkey: state.encryptedkey,
    recoveryprovider: state.recoveryurl,
    recoverykey: state.recoverykey,
  });
  // The new fields come first, so that the file is never left with none.
  const ordered = [
    ...fields.filter(([, value]) => value !== undefined),
    ...fields.filter(([, value]) => value === undefined),
  ];
  return ordered.reduce((edited, [field, value]) => editYaml(edited, [field], value), file);
}
