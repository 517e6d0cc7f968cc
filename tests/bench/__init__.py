"""Times the daemon beside the tools that it replaces, and checks that the answers agree.

Each module in `rows` is one family of rows. To add a row, add a function with @benchmark there.
"""
