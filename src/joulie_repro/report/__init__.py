"""Statistics, comparisons with the published figures, tables and figures."""
