import type { AccessTable } from "../access-table.js";

const NAME = ":organization/:project/:name";
const DOCUMENT = `/api/console/environments/${NAME}`;

export const table: AccessTable = {
  rows: [
    ["GET /console.css", "nothing", 200],
    ["GET /console.js", "nothing", 200],
    ["GET /console.svg", "nothing", 200],
    ["GET /console.woff2", "nothing", 200],
    ["POST /sign-in", "nothing", 303, "token=root-token"],
    ["POST /sign-out", "user", 303],
    ["GET /api/console/sign-on", "nothing", 200],
    ["GET /api/console/:view", "user", 200],
    [`GET /api/console/stacks/${NAME}/:stackView`, "stack view", 200],
    [`GET ${DOCUMENT}`, "environment view", 200],
    [`PUT ${DOCUMENT}`, "environment write", 409, { text: "", revision: 0 }],
    [`POST ${DOCUMENT}/reveal`, "environment read", 404, { placeholder: "none" }],
  ],
  prepare: async () => ({ view: "stacks", stackView: "outline" }),
};
