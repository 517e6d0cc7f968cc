# Keeps a baseline of each commit on main as an artifact, and gates a pull request against the one
# that it would be merged into. It builds once, and needs no server and no secret: the token that
# GitHub gives every run, a fork's too, may read artifacts.
#
# Put your own build in place of the two lines of CMake. The repository variable IRSTAT_BUNDLE is
# the address of the archive that `make bundle` gives. The hosted runner has the rest.
name: Optimization gate
on:
  push:
    branches: [main]
  pull_request:
permissions:
  actions: read
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
    env:
      CC: clang
      CXX: clang++
      CFLAGS: -gline-tables-only -fsave-optimization-record
      CXXFLAGS: -gline-tables-only -fsave-optimization-record
    steps:
      - uses: actions/checkout@v4
      - name: Install irstat
        env:
          BUNDLE: ${{ vars.IRSTAT_BUNDLE }}
        run: |
          curl --fail --silent --show-error --location "$BUNDLE" -o "$RUNNER_TEMP/irstat.tar.gz"
          tar -C "$RUNNER_TEMP" -xf "$RUNNER_TEMP/irstat.tar.gz"
          echo "$RUNNER_TEMP"/irstat-*/bin >>"$GITHUB_PATH"
      - name: Build
        run: |
          cmake -S . -B out -DCMAKE_BUILD_TYPE=Release
          cmake --build out --parallel "$(nproc)"
      - name: Pack the baseline
        if: github.event_name == 'push'
        run: irstat pack out -o baseline.tar.zst
      - uses: actions/upload-artifact@v4
        if: github.event_name == 'push'
        with:
          name: baseline-${{ github.sha }}
          path: baseline.tar.zst
      - name: Gate
        if: github.event_name == 'pull_request'
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          # A pull request could upload an artifact of any name, so only a push's is taken.
          run=$(gh run list --workflow "$GITHUB_WORKFLOW" --event push --commit "$BASE" \
            --status success --limit 1 --json databaseId --jq '.[].databaseId')
          gh run download "${run:?main has no baseline for $BASE yet}" --name "baseline-$BASE"
          irstat gate baseline.tar.zst out --report gate.md
      - name: Show the report
        if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        run: cat gate.md >>"$GITHUB_STEP_SUMMARY"
