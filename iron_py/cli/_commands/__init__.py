"""One file for each command. Read `score.py` first.

Each file has a `SUMMARY` for the help, a dataclass `Options`, `add_arguments` to declare them, and
`run`, which takes the options and returns the exit status. `_parser.py` lists the files.

To add an option to one command, work in that command's file:

1. Declare it in `add_arguments`, say as `--max-rows`.
2. Give `Options` a field of the same name, `max_rows`. The parser fills it.
3. Use `options.max_rows` in `run`, and describe it in docs/command-line.md.

An option for several commands takes the same steps in its group in `_options.py`.
"""
