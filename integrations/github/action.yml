# Previews a set of stacks on a pull request, and applies exactly that plan when it is merged. docs/ci.md has a workflow.
name: Purlin
description: Preview stacks on a pull request, and apply that plan on merge.
inputs:
  stack:
    description: The name of each project's stack.
    required: true
  directory:
    description: The folder that has the projects.
    default: .
  command:
    description: How to run Purlin.
    default: npx --no-install purlin
  token:
    description: It has to write to pull requests, and read the artifacts of workflows.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Name the plan
      id: plan
      shell: bash
      env:
        STACK: ${{ inputs.stack }}
        DIRECTORY: ${{ inputs.directory }}
        HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        key=$(printf '%s\n' "$STACK" "$DIRECTORY" | git hash-object --stdin)
        echo "name=purlin-$HEAD-$key" >>"$GITHUB_OUTPUT"
        echo "folder=$(mktemp -d "$RUNNER_TEMP/purlin.XXXXXX")" >>"$GITHUB_OUTPUT"
    - name: Preview
      if: github.event.action != 'closed'
      shell: bash
      working-directory: ${{ inputs.directory }}
      env:
        PURLIN: ${{ inputs.command }}
        PURLIN_COMMENT_TOKEN: ${{ inputs.token }}
        STACK: ${{ inputs.stack }}
        BASE: ${{ github.event.pull_request.base.sha }}
        FOLDER: ${{ steps.plan.outputs.folder }}
      run: $PURLIN preview --all --stack "$STACK" --changed-since "$BASE" --save-plan "$FOLDER/plan.json" --comment
    - name: Keep the plan
      if: github.event.action != 'closed'
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.plan.outputs.name }}
        path: ${{ steps.plan.outputs.folder }}/plan.json
        overwrite: true
    - name: Apply
      if: github.event.pull_request.merged
      shell: bash
      working-directory: ${{ inputs.directory }}
      env:
        PURLIN: ${{ inputs.command }}
        TOKEN: ${{ inputs.token }}
        STACK: ${{ inputs.stack }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        NAME: ${{ steps.plan.outputs.name }}
        FOLDER: ${{ steps.plan.outputs.folder }}
      run: |
        # Any workflow can upload under that name, so it has to be one of this commit, and not of a fork.
        run=$(GH_TOKEN=$TOKEN gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=$NAME" | jq -r '
          [.artifacts[] | select(.expired | not)
            | select(.workflow_run | .head_sha == env.HEAD and .head_repository_id == .repository_id)]
          | max_by(.created_at).workflow_run.id // empty')
        if [ -z "$run" ]; then
          echo "::error::The pull request's last commit has no plan, so nothing is applied."
          exit 1
        fi
        GH_TOKEN=$TOKEN gh run download "$run" --repo "$GITHUB_REPOSITORY" --name "$NAME" --dir "$FOLDER"
        unset TOKEN
        $PURLIN up --all --stack "$STACK" --plan "$FOLDER/plan.json" --wait-for-lock 10m --yes
