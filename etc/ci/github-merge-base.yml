# Gates a pull request against the branch that it would be merged into. It builds both, so it needs
# no server, no secret and no stored baseline, and it works for pull requests from forks.
#
# Put your own build in place of the two lines of CMake. The repository variable IRSTAT_BUNDLE is
# the address of the archive that `make bundle` gives. The hosted runner has the rest.
name: Optimization gate
on: pull_request
permissions:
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
      # This is the trial merge, whose first parent is the base branch.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - name: Install irstat
        env:
          BUNDLE: ${{ vars.IRSTAT_BUNDLE }}
        run: |
          curl --fail --silent --show-error --location "$BUNDLE" -o "$RUNNER_TEMP/irstat.tar.gz"
          tar -C "$RUNNER_TEMP" -xf "$RUNNER_TEMP/irstat.tar.gz"
          echo "$RUNNER_TEMP"/irstat-*/bin >>"$GITHUB_PATH"
      - name: Build both sides
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          for side in "$RUNNER_TEMP/base" .; do
            cmake -S "$side" -B "$side/out" -DCMAKE_BUILD_TYPE=Release
            cmake --build "$side/out" --parallel "$(nproc)"
          done
      - name: Gate
        run: irstat gate "$RUNNER_TEMP/base/out" out --report gate.md
      - name: Show the report
        if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        run: cat gate.md >>"$GITHUB_STEP_SUMMARY"
