"""Splits, metrics, tuning and reports."""
