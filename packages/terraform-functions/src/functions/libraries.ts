// Libraries that are loaded on first use. Functions are synchronous, so this uses `require`.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

export const bcrypt = (): typeof import("bcryptjs") => require("bcryptjs") as typeof import("bcryptjs");
export const iconv = (): typeof import("iconv-lite") => require("iconv-lite") as typeof import("iconv-lite");
export const re2 = (): typeof import("re2js") => require("re2js") as typeof import("re2js");
export const yaml = (): typeof import("yaml") => require("yaml") as typeof import("yaml");
