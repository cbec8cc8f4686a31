export type * from "./api.js";
export { escapeHtml } from "./html.js";
export { type LocalSource, serveLocally } from "./local-server.js";
export { isPage } from "./layout/pages.js";
export { asset, ASSETS, jsonReply, type Reply, SECURITY_HEADERS, shell } from "./shell.js";
export { type Note, notesOf } from "./views/notes.js";
export * from "./views/source.js";
export { indexOf, resolveReferences } from "./views/stack-index.js";
export { Viewer } from "./views/viewer.js";
