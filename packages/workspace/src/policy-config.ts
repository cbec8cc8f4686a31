import { isJsonObject, type JsonObject, mapValues, PurlinError } from "@purlin/model";
import { readText } from "./text-file.js";
import { YamlFile } from "./yaml-file.js";

const LEVELS = ["advisory", "mandatory", "disabled", "remediate"];

/** Reads the file of `--policy-pack-config`. Each policy comes back as a map, with its level under `enforcementLevel`. */
export async function readPolicyConfig(path: string): Promise<Record<string, JsonObject>> {
  const source = await readText(path);
  if (!source) throw new PurlinError("FILE_UNREADABLE", `the policy config ${path} does not exist`);
  const file = new YamlFile(path, source.text);
  return mapValues(file.value, (entry, policy) => {
    if (policy === "environments") {
      const hint = "Put its values in this file, and remove the key.";
      throw file.error(
        [policy],
        "`environments` needs Pulumi ESC, which is part of Pulumi Cloud",
        hint,
        "CONFIG_UNSUPPORTED",
      );
    }
    const settings = isJsonObject(entry) ? entry : { enforcementLevel: entry };
    const { enforcementLevel: level } = settings;
    if (level === undefined || (typeof level === "string" && LEVELS.includes(level))) return settings;
    throw file.error([policy], `the level of "${policy}" has to be one of ${LEVELS.join(", ")}`);
  });
}
