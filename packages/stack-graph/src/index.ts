export { affectedBy, type Repository } from "./changes.js";
export { drawMermaid, drawText } from "./draw.js";
export { type Candidate, parseFilter, select } from "./filter.js";
export { Graph } from "./graph.js";
export { type Ending, schedule, type Turn } from "./scheduler.js";
