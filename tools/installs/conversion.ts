// What converted programs need besides the SDKs. One in Python counts the characters of a string with `regex`.
import { WHEELS } from "../../e2e/support/tool-paths.js";
import type { Install } from "./commands.js";

export const INSTALLS: Readonly<Record<string, Install>> = {
  conversion: { commands: [["python3", "-m", "pip", "download", "--quiet", "--dest", WHEELS, "regex"]] },
};
