"""All that is known of a particular pair of model and estimator."""
