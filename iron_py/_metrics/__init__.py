"""Scores of predictions. `definition.py` holds the definitions of SER and SERA."""
