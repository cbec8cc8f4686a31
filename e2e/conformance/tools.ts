import { join } from "node:path";
import { TOOLS } from "../support/tool-paths.js";

/** Of the suite, and of the SDKs that it runs on. */
export const VERSION = "3.260.0";

/** In the tools' folder. */
export const FOLDER = "conformance";

export const tool = (path: string): string => join(TOOLS, FOLDER, path);
