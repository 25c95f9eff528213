"""Findings and profiles: collected, and written as text, JSON, SARIF or HTML."""
