"""Readers for the transcripts that coding assistants keep."""
