"""A run as the tables of a study, and as annotations for ELAN and BORIS."""
