import type { AccessTable } from "../access-table.js";

const C = "/:organization/:project/:name";

export const table: AccessTable = {
  rows: [
    ["GET /console.css", "nothing", 200],
    ["GET /console.js", "nothing", 200],
    ["POST /sign-in", "nothing", 303, "token=root-token"],
    ["GET /", "user", 200],
    ["GET /audit", "user", 200],
    ["POST /sign-out", "user", 303],
    [`GET ${C}`, "stack read", 200],
    [`GET ${C}/graph`, "stack read", 200],
    [`GET ${C}/resource`, "stack read", 404],
    [`GET ${C}/updates`, "stack read", 200],
    [`GET ${C}/updates/:version`, "stack read", 200],
    [`GET ${C}/previews/:update`, "stack read", 404],
  ],
};
