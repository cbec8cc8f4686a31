// Reading and editing YAML text, with no I/O.
export { editYaml } from "./yaml-edit.js";
export { YamlFile } from "./yaml-file.js";
export { resolveScalar, resolveTagged } from "./yaml-scalars.js";
export { KEY_FIELDS, readKey, readKeyUrl, withKey } from "./key-fields.js";
