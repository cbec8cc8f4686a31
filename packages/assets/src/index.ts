export { type AssetContext, type Content, openAsset } from "./content.js";
export { hashAssets } from "./hash.js";
