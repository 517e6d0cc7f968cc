"""What the tests and the benchmarks share.

    client     requests, jobs and tables over HTTP
    daemon     a running irstatd, with its log and its sanitizer reports
    inputs     builders of bitcode, remarks and archives
    oracles    the answers of LLVM's own tools
    tools      where the programs are, and how to run them
    workloads  inputs that keep the daemon busy
"""
