"""Memory that travels: between one person's machines through a git remote, and to a team through `.slm/`."""
