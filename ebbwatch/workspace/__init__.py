"""A project folder: its study files, the registry of kinds, and the stored stages."""
