"""Both papers as study files, with the claims that are checked against their results."""
