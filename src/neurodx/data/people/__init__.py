"""Whose each file and row is, and what is known of each subject and recording.

Every reader asks `manifest.manifest_of`, by the settings in `settings.People`.
"""
