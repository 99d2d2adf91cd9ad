name: jail
description: Run the later steps of a job in a sandbox, and list what was blocked in the job's summary.
branding:
  icon: lock
  color: gray-dark

inputs:
  profiles:
    description: Built-in profiles, such as "node github".
  allowed-domains:
    description: The hosts that steps may reach, with spaces, commas or line breaks between.
  settings:
    description: Further settings, as JSON.
  mention:
    description: Run only if someone with write access has just posted this word, such as "@agent".
  failed-logs:
    description: Add the logs of failed jobs to the context file. Needs the permission "actions" to read.
    default: "false"
  auto-merge:
    description: Merge the pull request if it is approved, by "merge", "squash" or "rebase".
  token:
    description: The token for GitHub's API. No later step gets it.
    default: ${{ github.token }}
  binary:
    description: The path of an installed jail. Without it, jail is built with the runner's Go.

outputs:
  triggered:
    description: '"true" if later steps may run.'
    value: ${{ steps.setup.outputs.triggered }}
  read-only:
    description: '"true" if the code may come from a fork.'
    value: ${{ steps.setup.outputs.read-only }}
  head-sha:
    description: The commit of the pull request or workflow run, if there is one.
    value: ${{ steps.setup.outputs.head-sha }}
  context:
    description: The path of a JSON file with the event's text, scanned for prompt injection.
    value: ${{ steps.setup.outputs.context }}
  session:
    description: The job's session in the audit log.
    value: ${{ steps.setup.outputs.session }}
  merged:
    description: '"true" if auto-merge merged the pull request.'
    value: ${{ steps.setup.outputs.merged }}

# The shell has its full path, since "bash" is the confined one once this has run.
runs:
  using: composite
  steps:
    - name: Install jail
      shell: /bin/bash --noprofile --norc -euo pipefail {0}
      env:
        INPUT_BINARY: ${{ inputs.binary }}
      run: |
        bin=$RUNNER_TEMP/jail/bin
        mkdir -p "$bin"
        if [ -n "$INPUT_BINARY" ]; then
          install -m 755 -- "$INPUT_BINARY" "$bin/jail"
        elif command -v go >/dev/null; then
          CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off GOFLAGS='' GOOS='' GOARCH='' \
            go -C "$GITHUB_ACTION_PATH" build -trimpath -buildvcs=false -o "$bin/jail" ./cmd/jail
        else
          echo 'jail: this runner has no Go; use actions/setup-go first, or give the input "binary"' >&2
          exit 125
        fi
        echo "$bin" >>"$GITHUB_PATH"

    - name: Confine the later steps
      id: setup
      shell: /bin/bash --noprofile --norc -euo pipefail {0}
      env:
        INPUT_PROFILES: ${{ inputs.profiles }}
        INPUT_ALLOWED_DOMAINS: ${{ inputs.allowed-domains }}
        INPUT_SETTINGS: ${{ inputs.settings }}
        INPUT_MENTION: ${{ inputs.mention }}
        INPUT_FAILED_LOGS: ${{ inputs.failed-logs }}
        INPUT_AUTO_MERGE: ${{ inputs.auto-merge }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: |
        "$RUNNER_TEMP/jail/bin/jail" action setup
