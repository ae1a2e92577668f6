"""The explorer: a server on this machine that solves whatever the page has in view."""
