import { type AccessTable, T } from "../access-table.js";

export const table: AccessTable = {
  rows: [[`POST ${T}/previews`, "stack read", 204, { status: "succeeded", events: [] }]],
  forRuns: [`POST ${T}/previews`],
};
