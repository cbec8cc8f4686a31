// The entry point for what needs the network, which is heavy to load.
export { discover } from "./discovery.js";
export { Server } from "./server.js";
