export { postComment, roomFor } from "./comment.js";
export { findPullRequest, type PullRequest } from "./pull-request.js";
