import { join } from "node:path";
import { TOOLS } from "../support/tool-paths.js";

/** Of the suite. Its programs run on the newest SDKs that the other tests use. */
export const VERSION = "3.281.0";

/** In the tools' folder. */
export const FOLDER = "conformance";

export const tool = (path: string): string => join(TOOLS, FOLDER, path);
