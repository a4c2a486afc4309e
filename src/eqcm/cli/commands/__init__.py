"""One module a command, holding a function of its name. Heavy imports go inside it, to keep `--help` quick."""
