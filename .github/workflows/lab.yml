# Runs the newest Claude Code against the mock API, to notice a release that tipwatch does not understand.
# This workflow passes actionlint, and has not yet been run on GitHub.
name: Lab

on:
  schedule:
    - cron: "17 5 * * 1,4"
  workflow_dispatch:
    inputs:
      version:
        description: The Claude Code release
        default: latest

permissions:
  contents: read

jobs:
  lab:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install outside /home, which the lab hides
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy tmux libfaketime python3-venv
          sudo cp -r . /opt/tipwatch
          sudo /usr/bin/python3 -m venv /opt/venv
          sudo /opt/venv/bin/pip install -q -c requirements.lock -e '/opt/tipwatch[dev]'
      - name: Check the release
        working-directory: /opt/tipwatch
        env:
          WANTED: ${{ inputs.version || 'latest' }}
        run: |
          version=$(npm view "@anthropic-ai/claude-code@$WANTED" version)
          sudo env "PATH=$PATH" LAB_OUT=/opt/lab-out /opt/venv/bin/python -m tests.lab check "$version"
      - if: failure()
        run: sudo tar -czf lab-out.tar.gz -C /opt lab-out
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: lab-out
          path: lab-out.tar.gz
