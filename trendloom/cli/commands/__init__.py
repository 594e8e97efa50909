"""The commands, by feature.

Every module here is imported at startup, so it imports the rest of the project lazily. A command
returns its exit status, or None for 0.
"""
