"""From users' files to models and back. Each command is a thin layer over one function here."""
