"""Robust statistics: hinges, the medcouple and boxplots."""
