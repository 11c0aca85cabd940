"""The command line: its commands, and the options and printing that they share."""
