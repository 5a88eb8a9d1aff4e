"""Running replications on joblib, and storing them so that none is lost."""
