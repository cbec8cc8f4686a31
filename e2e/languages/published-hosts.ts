import { join } from "node:path";
import { TOOLS } from "../support/tool-paths.js";

/** The versions that are built for the tests. Java's is the newest that the Go module proxy serves. */
export const HOSTS = { yaml: "1.38.3", java: "1.30.0" } as const;
export const MAVEN_REPOSITORY: string = join(TOOLS, "caches/maven");
