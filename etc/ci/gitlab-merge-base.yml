# Gates a merge request against its merge base. It builds both, so it needs no server, no secret and
# no stored baseline. The findings appear among the merge request's tests.
#
# Put your own build in place of the two lines of CMake. The CI/CD variable BUILD_IMAGE names a
# container image that has git, curl, CMake and clang. IRSTAT_BUNDLE is the address of the archive
# that `make bundle` gives.
optimization-gate:
  image: $BUILD_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    CC: clang
    CXX: clang++
    CFLAGS: -gline-tables-only -fsave-optimization-record
    CXXFLAGS: -gline-tables-only -fsave-optimization-record
  script:
    - tools=$(mktemp -d)
    - curl --fail --silent --show-error --location "$IRSTAT_BUNDLE" -o "$tools/irstat.tar.gz"
    - tar -C "$tools" --strip-components=1 -xf "$tools/irstat.tar.gz"
    - export PATH="$tools/bin:$PATH"
    - base=$(mktemp -d)
    - git worktree add --detach "$base" "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - |
      for side in "$base" .; do
        cmake -S "$side" -B "$side/out" -DCMAKE_BUILD_TYPE=Release
        cmake --build "$side/out" --parallel "$(nproc)"
      done
    - irstat gate "$base/out" out --report gate.xml
  artifacts:
    when: always
    reports:
      junit: gate.xml
