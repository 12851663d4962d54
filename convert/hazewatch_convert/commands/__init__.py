"""One module a subcommand. Heavy imports wait until `run`, so that `--help` is instant."""
