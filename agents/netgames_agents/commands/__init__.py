"""The work behind each subcommand of `netgames`."""
