# Tests each pull request of an engine on your cluster, and posts the result under it.
# Copy this to .github/workflows/ beside an evobook.toml, and in the repository's settings add
#   the variables EVOBOOK_SERVER (the coordinator's address) and EVOBOOK_RELEASE (the download address of its release),
#   and the secret EVOBOOK_TOKEN. With a submitter's token, an author approves each test first.
# GitHub gives no secret to a pull request from a fork, so those are passed over.
name: Evobook

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: evobook-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  test:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    env:
      EVOBOOK_SERVER: ${{ vars.EVOBOOK_SERVER }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install Evobook
        env:
          EVOBOOK_RELEASE: ${{ vars.EVOBOOK_RELEASE }}
        run: |
          curl -fsSL "$EVOBOOK_RELEASE/install.sh" -o "$RUNNER_TEMP/install.sh"
          EVOBOOK_INSTALL_DIR=$RUNNER_TEMP/bin sh "$RUNNER_TEMP/install.sh"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - name: Start the test
        id: start
        env:
          EVOBOOK_TOKEN: ${{ secrets.EVOBOOK_TOKEN }}
          BRANCH: ${{ github.head_ref }}
          BASE: ${{ github.base_ref }}
        run: |
          id=$(evobook test --preset stc --detach -- "git:.@$BRANCH" "git:.@$BASE")
          echo "id=$id" >> "$GITHUB_OUTPUT"
      - name: Wait for it, and post its result
        env:
          EVOBOOK_TOKEN: ${{ secrets.EVOBOOK_TOKEN }}
          GH_TOKEN: ${{ github.token }}
          ID: ${{ steps.start.outputs.id }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          status=0
          # GitHub ends a job after six hours. A longer test goes on, and is posted as it stands before then.
          timeout 340m evobook campaign wait "$ID" || status=$?
          evobook campaign show "$ID" --json > result.json
          jq --raw-output '"```\n\(.block)\n```\nIts state is `\(.state)`: \(env.EVOBOOK_SERVER)/campaigns/\(.id)"' \
            result.json > comment.md
          gh pr comment "$NUMBER" --body-file comment.md
          exit "$status"
      - name: Stop a test that a newer push has replaced
        if: cancelled() && steps.start.outputs.id
        env:
          EVOBOOK_TOKEN: ${{ secrets.EVOBOOK_TOKEN }}
          ID: ${{ steps.start.outputs.id }}
        run: evobook campaign stop "$ID"
