// The entry point for what needs the network, which is heavy to load.
export { type Answer, getBytes, getFile, getJson, type HttpContext, jsonOf, type Link } from "./install/http.js";
export { type DownloadOptions, withDownload } from "./install/install.js";
export { type InstallLock, withInstallLock } from "./install/lock.js";
export { isRefusal, Refusal } from "./install/refusal.js";
export { archiveName } from "./install/source.js";
export { assertLinksStayInside, unpack } from "./install/unpack.js";
export { checkOut } from "./install/tool-sources.js";
