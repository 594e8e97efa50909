"""The `trendloom` command line.

`app` lists the commands. Each is a function in `commands/`, whose signature and docstring are its
options and its help. `parameters` holds the shared options, and `output` prints the results.
"""
