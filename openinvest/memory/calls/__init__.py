"""Judgments and the committee's transcripts."""
