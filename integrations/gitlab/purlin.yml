# Previews a set of stacks on a merge request, and applies exactly that plan when it is merged. docs/ci.md says how to use it.
.purlin:
  variables:
    PURLIN: npx --no-install purlin
    PURLIN_DIRECTORY: .
    GIT_DEPTH: "0"

.purlin-preview:
  extends: .purlin
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - cd "$PURLIN_DIRECTORY"
    - $PURLIN preview --all --stack "$PURLIN_STACK" --changed-since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --save-plan "$CI_PROJECT_DIR/purlin-plan.json" --comment
  artifacts:
    paths: [purlin-plan.json]

.purlin-apply:
  extends: .purlin
  resource_group: purlin-$PURLIN_STACK
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      api() { curl --fail --silent --show-error --location --header "Authorization: Bearer $GITLAB_TOKEN" "$CI_API_V4_URL/projects/$CI_PROJECT_ID/$1"; }
      request=$(api "repository/commits/$CI_COMMIT_SHA/merge_requests" | jq -er 'map(select(.state == "merged"))[0].iid')
      # The pipeline of a fork is not trusted.
      pipeline=$(api "merge_requests/$request" | jq -er '.head_pipeline | select((.project_id | tostring) == env.CI_PROJECT_ID) | .id')
      job=$(api "pipelines/$pipeline/jobs?scope=success&per_page=100" | jq -er 'map(select(.name == env.PURLIN_PREVIEW_JOB))[0].id')
      api "jobs/$job/artifacts/purlin-plan.json" >"$CI_PROJECT_DIR/purlin-plan.json"
    - cd "$PURLIN_DIRECTORY"
    - $PURLIN up --all --stack "$PURLIN_STACK" --plan "$CI_PROJECT_DIR/purlin-plan.json" --wait-for-lock 10m --yes
